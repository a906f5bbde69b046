// Conversions with a sparse layout on either side. They run on the caller's thread.
#pragma once

#include "fast/entries.hpp"

namespace hurray::kernels {

/// What materialize() makes of `elements`, which `input` gives from `source`, in a sparse `layout`.
/// It has any parameters that `elements` lists. `zeros` is what ZeroCodes gives.
std::optional<Tensor> write_entries(const Execution& execution, const View::Source& source,
                                    const Input& input, const Input* zeros,
                                    const Elements& elements, const Layout& layout, Budget& budget);

/// Writes the entries inside `box` of a sparse `source` to `target`, and leaves the rest of it.
/// `target` has `extents`, and the box starts at `place` in it, or with none at its first element.
bool scatter_entries(const Execution& execution, const View::Source& source, const Box& box,
                     const Input& input, const Array& target, const Shape& extents,
                     const Index& place = {});

}  // namespace hurray::kernels
