// The conversions, element by element. They define what the fast paths in fast/ must give.
#pragma once

#include "hurray/tensor/convert.hpp"
#include "hurray/tensor/quantize.hpp"
#include "tensor/materialize.hpp"

namespace hurray {

Result<Tensor> plain_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                              const ViewOptions& options);
Result<Tensor> plain_convert(const Tensor& tensor, ElementType type, const Layout& layout,
                             const ViewOptions& options);
Result<Tensor> plain_relayout(const Tensor& tensor, const Layout& target,
                              const ViewOptions& options);

/// The arguments of read_box(), checked.
struct BoxToRead {
  Box ranges;  ///< One for each dimension.
  Shape shape = {};
  ElementType type;
  std::uint32_t width = 0;
  MutableByteSpan out = {};  ///< Exactly the bytes to write.
};

Result<BoxToRead> plan_box(MutableByteSpan out, const View::Source& source, const Box& box,
                           ElementType type);
Status plain_read_box(const View::Source& source, const BoxToRead& box);

/// Fails for a complex type, or one whose values are not known.
Status require_real(const Tensor& tensor);

/// What dequantize() asks of its arguments before it is convert().
Status check_dequantize(const Tensor& tensor, ElementType type);

/// Whether converting `from` to `type` copies each element as it is.
bool keeps_bits(const Descriptor& from, ElementType type);

/// The element at `index` of `source`, in `type`.
Result<ElementRef> converted(const View::Source& source, const Index& index, ElementRef element,
                             ElementType type, ElementScratch& scratch);

/// materialize(), in any layout, for elements that were made from those of `source`.
Result<Tensor> write_as(const Elements& elements, const Layout& layout, const View::Source& source,
                        const ViewOptions& options, Budget& budget);

/// The scheme that `spec` asks for, by logical index, with no parameters yet.
Result<LogicalQuantization> plan_quantization(const QuantizeSpec& spec, const Shape& shape);

/// What quantizing spends on each group of elements that share parameters.
inline constexpr std::size_t kBytesToChoose = sizeof(ValueRange) + sizeof(Parameters);

/// What a quantized or converted copy keeps of `like`.
Descriptor retyped(const Descriptor& like, ElementType type);

}  // namespace hurray
