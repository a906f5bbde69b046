// Conversions with a sparse layout on either side. They run on the caller's thread.
#pragma once

#include "fast/values.hpp"

namespace hurray::kernels {

/// What materialize() makes of `elements`, which `input` gives from `source`, in a sparse `layout`.
std::optional<Tensor> write_entries(const Execution& execution, const View::Source& source,
                                    const Input& input, const Elements& elements,
                                    const Layout& layout, Budget& budget);

/// Writes the entries of a sparse `source` to `target`: the elements of `result`, all zero so far.
bool scatter_entries(const Execution& execution, const View::Source& source, const Input& input,
                     const Tensor& result, const Array& target);

}  // namespace hurray::kernels
