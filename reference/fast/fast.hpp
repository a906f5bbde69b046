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

/// quantize().
std::optional<Tensor> fast_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                                    const Execution& execution);

/// convert(), or with no `type`, relayout().
std::optional<Tensor> fast_convert(const Tensor& tensor, std::optional<ElementType> type,
                                   const Layout& layout, const Execution& execution);

/// The second half of quantizing `tensor` from a sparse layout, or to a sparse or paged one:
/// relayout() of its `codes`, which are row-major or have its sparse indices.
std::optional<Tensor> lay_out_codes(const Execution& execution, const Tensor& tensor,
                                    const Tensor& codes, const Layout& layout,
                                    ElementType slot_scale_type, Budget& budget);

/// read_box(). A box of a sparse tensor has no element twice.
bool fast_read_box(const View::Source& source, const BoxToRead& box, const Execution& execution);

/// The pass over the values that statistics take.
std::optional<Summary> fast_summarize(const View::Source& source, const Execution& execution);

}  // namespace hurray::kernels
