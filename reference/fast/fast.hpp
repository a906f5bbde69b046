// The fast conversions. Each gives exactly the plain path's result, or nothing: for a conversion
// that it has no loop for, for unusual data, and wherever the plain path would fail. So no error is
// made here, and none can differ.
#pragma once

#include "fast/execution.hpp"
#include "hurray/tensor/quantize.hpp"

namespace hurray::kernels {

/// Row-major float32, float16 or bfloat16, to row-major codes of at most 8 bits.
std::optional<Tensor> fast_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                                    const Execution& execution);

/// Row-major codes of at most 8 bits, to row-major values.
std::optional<Tensor> fast_dequantize(const Tensor& tensor, ElementType type, const Layout& layout,
                                      const Execution& execution);

/// Elements of whole bytes, from a dense or paged layout to a dense one. A curve needs row-major on
/// the other side.
std::optional<Tensor> fast_relayout(const Tensor& tensor, const Layout& target,
                                    const Execution& execution);

}  // namespace hurray::kernels
