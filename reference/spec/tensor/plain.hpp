// The conversions, element by element. They define what the fast paths in fast/ must give.
#pragma once

#include "hurray/tensor/quantize.hpp"
#include "tensor/materialize.hpp"

namespace hurray {

Result<Tensor> plain_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                              const ViewOptions& options);
Result<Tensor> plain_dequantize(const Tensor& tensor, ElementType type, const Layout& layout,
                                const ViewOptions& options);
Result<Tensor> plain_relayout(const Tensor& tensor, const Layout& target,
                              const ViewOptions& options);

/// The scheme that `spec` asks for, by logical index, with no parameters yet.
Result<LogicalQuantization> plan_quantization(const QuantizeSpec& spec, const Shape& shape);

/// What quantizing spends on each group of elements that share parameters.
inline constexpr std::size_t kBytesToChoose = sizeof(ValueRange) + sizeof(Parameters);

/// What a quantized or dequantized copy keeps of `like`.
Descriptor retyped(const Descriptor& like, ElementType type);

}  // namespace hurray
