// The fast conversions of a partition or an overlay. Like those in fast.hpp, each gives the plain
// path's result or nothing.
#pragma once

#include "fast/fast.hpp"

namespace hurray::kernels {

/// convert(), or with no `type`, relayout().
std::optional<Tensor> convert_composite(const Tensor& tensor, std::optional<ElementType> type,
                                        const Layout& layout, const Execution& execution);

std::optional<Tensor> quantize_composite(const Tensor& tensor, const QuantizeSpec& spec,
                                         const Execution& execution);

/// Each range of the box has a step of 1.
bool read_composite_box(const View::Source& source, const BoxToRead& box,
                        const Execution& execution);

}  // namespace hurray::kernels
