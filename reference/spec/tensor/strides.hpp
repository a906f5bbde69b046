// What strides say about the storage behind a tensor.
#pragma once

#include <optional>

#include "hurray/descriptor/descriptor.hpp"
#include "hurray/tensor/slice.hpp"

namespace hurray {

/// The strides of a row-major, column-major or strided tensor. Nothing for any other.
std::optional<Strides> strides_of(const Descriptor& descriptor);

/// Fails unless `range`, which is that of dimension `k`, lies inside `extent`.
Status check_range(const Range& range, std::uint64_t extent, std::size_t k);

/// The `i`th index of a range that has passed check_range().
inline std::uint64_t index_in(const Range& range, std::uint64_t i) {
  return range.start + i * static_cast<std::uint64_t>(range.step);
}

/// Whether parameters that `groups` assigns depend on the index along dimension `k`.
bool parameters_vary_along(const Grouping& groups, std::size_t k);

/// The shape with an extent of 1 wherever a zero stride only repeats the same values.
Shape shape_without_broadcast(const Descriptor& descriptor);

/// Visits each offset that some index of a shape with elements has, once. The work grows with the
/// layout's extent, and not with the shape.
Status for_each_reached_offset(const Shape& shape, const Strided& layout,
                               FunctionRef<Status(std::int64_t)> visit);

}  // namespace hurray
