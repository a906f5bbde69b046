// The fast conversions. Each gives exactly the plain path's result, or nothing: for unusual data,
// and wherever the plain path would fail. So no error is made here, and none can differ. Those of
// a composite are in composites.hpp.
//
// All are one pipeline, which works a strip at a time:
//
//   arrays   where each side's elements and scales lie, as offsets along each dimension
//   walk     the rows, columns and tiles in which both sides have runs
//   strips   gathering a strip's elements into cells, and scattering cells
//   steps    the inner loops (simd/) that decode, convert and encode cells
//   values   those three together
#pragma once

#include "fast/execution.hpp"
#include "tensor/plain.hpp"

namespace hurray::kernels {

/// From a dense or paged layout to a dense one.
std::optional<Tensor> fast_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                                    const Execution& execution);

/// convert(), or with no `type`, relayout(). If either side is sparse, nothing is dequantized, and
/// zero bits stand for zero.
std::optional<Tensor> fast_convert(const Tensor& tensor, std::optional<ElementType> type,
                                   const Layout& layout, const Execution& execution);

/// From a dense or paged layout.
bool fast_read_box(const View::Source& source, const BoxToRead& box, const Execution& execution);

/// A sparse tensor is not quantized.
std::optional<Summary> fast_summarize(const View::Source& source, const Execution& execution);

}  // namespace hurray::kernels
