// Copying a box out of a file whose layout keeps neighbours together, but not in long runs: a
// curve, or small tiles.
#pragma once

#include "access/gather.hpp"
#include "fast/arrays.hpp"

namespace hurray {

/// Where the elements of `box` lie in a `dense` tensor, if gather_by_windows() suits them.
std::optional<kernels::Array> winding_elements(const Descriptor& dense, const Box& box);

/// As gather(), for the `box` that `elements` describes. Each read is of at most 2 KiB more than
/// twice the bytes that are wanted of it. With steps, an element counts for up to 64 bytes.
Status gather_by_windows(const StoredArray& array, const kernels::Array& elements, const Box& box,
                         const Destination& destination);

}  // namespace hurray
