// Conversions, into new memory or the caller's.
#include "extension.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace {

// A whole function that makes one tensor from another.
HurrayStatus make_from(const HurrayExtTensor* tensor, const HurrayExtViewOptions* options,
                       HurrayExtTensor** out,
                       FunctionRef<Result<Tensor>(const Tensor&, const ViewOptions&)> make) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const ViewOptions given, to_options(options));
    HURRAY_ASSIGN(Tensor made, make(state.tensor, given));
    return give(out, {std::move(made), state.options});
  });
}

using Buffers = std::span<const Buffer>;

// As make_from(), in the caller's `buffers`.
HurrayStatus make_into(
    const HurrayExtMemory* buffers, std::size_t count, const HurrayExtTensor* tensor,
    const HurrayExtViewOptions* options, HurrayExtTensor** out,
    FunctionRef<Result<Tensor>(Buffers, const Tensor&, const ViewOptions&)> make) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_ASSIGN(const auto memory, array_of(buffers, count, "buffers"));
    std::vector<Buffer> targets;
    for (const auto& [data, size] : memory) {
      HURRAY_ASSIGN(const auto bytes, array_of(static_cast<std::uint8_t*>(data), size, "a buffer"));
      targets.push_back(Buffer::borrow_writable(bytes));
    }
    HURRAY_ASSIGN(const ViewOptions given, to_options(options));
    HURRAY_ASSIGN(Tensor made, make(targets, state.tensor, given));
    return out == nullptr ? Status{} : give(out, {std::move(made), state.options});
  });
}

Result<Layout> target_layout(const HurrayExtLayout* layout, const Tensor& source) {
  HURRAY_NOT_NULL(layout);
  return to_layout(layout, source.descriptor.shape);
}

Result<QuantizeSpec> to_spec(std::uint8_t storage, const HurrayExtQuantization* quantization) {
  HURRAY_NOT_NULL(quantization);
  HURRAY_ASSIGN(const Quantization scheme, to_quantization(quantization));
  QuantizeSpec spec{.scheme = scheme_of(scheme),
                    .storage = ElementType{storage},
                    .axis = quantization->axis,
                    .block_size = quantization->block_size,
                    .symmetric = quantization->has_zero_points == 0};
  if (const auto* blocks = std::get_if<PerBlockAffine>(&scheme)) {
    spec.scale_type = blocks->scale_type;
  }
  return spec;
}

}  // namespace

HurrayStatus hurray_ext_tensor_relayout(const HurrayExtTensor* tensor,
                                        const HurrayExtLayout* layout,
                                        const HurrayExtViewOptions* options,
                                        HurrayExtTensor** out) {
  return make_from(tensor, options, out,
                   [&](const Tensor& source, const ViewOptions& given) -> Result<Tensor> {
                     HURRAY_ASSIGN(const Layout target, target_layout(layout, source));
                     return relayout(source, target, given);
                   });
}

HurrayStatus hurray_ext_tensor_quantize(const HurrayExtTensor* tensor, uint8_t storage,
                                        const HurrayExtQuantization* quantization,
                                        const HurrayExtViewOptions* options,
                                        HurrayExtTensor** out) {
  return make_from(tensor, options, out,
                   [&](const Tensor& source, const ViewOptions& given) -> Result<Tensor> {
                     HURRAY_ASSIGN(const QuantizeSpec spec, to_spec(storage, quantization));
                     return quantize(source, spec, given);
                   });
}

HurrayStatus hurray_ext_tensor_dequantize(const HurrayExtTensor* tensor, uint8_t type,
                                          const HurrayExtViewOptions* options,
                                          HurrayExtTensor** out) {
  return make_from(tensor, options, out, [&](const Tensor& source, const ViewOptions& given) {
    return dequantize(source, ElementType{type}, RowMajor{}, given);
  });
}

HurrayStatus hurray_ext_tensor_convert(const HurrayExtTensor* tensor, uint8_t type,
                                       const HurrayExtViewOptions* options, HurrayExtTensor** out) {
  return make_from(tensor, options, out, [&](const Tensor& source, const ViewOptions& given) {
    return convert(source, ElementType{type}, RowMajor{}, given);
  });
}

HurrayStatus hurray_ext_tensor_relayout_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                             const HurrayExtTensor* tensor,
                                             const HurrayExtLayout* layout,
                                             const HurrayExtViewOptions* options,
                                             HurrayExtTensor** out) {
  const auto make = [&](Buffers to, const Tensor& source,
                        const ViewOptions& given) -> Result<Tensor> {
    HURRAY_ASSIGN(const Layout target, target_layout(layout, source));
    return relayout_into(to, source, target, given);
  };
  return make_into(buffers, buffer_count, tensor, options, out, make);
}

HurrayStatus hurray_ext_tensor_quantize_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                             const HurrayExtTensor* tensor, uint8_t storage,
                                             const HurrayExtQuantization* quantization,
                                             const HurrayExtViewOptions* options,
                                             HurrayExtTensor** out) {
  const auto make = [&](Buffers to, const Tensor& source,
                        const ViewOptions& given) -> Result<Tensor> {
    HURRAY_ASSIGN(const QuantizeSpec spec, to_spec(storage, quantization));
    return quantize_into(to, source, spec, given);
  };
  return make_into(buffers, buffer_count, tensor, options, out, make);
}

HurrayStatus hurray_ext_tensor_dequantize_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                               const HurrayExtTensor* tensor, uint8_t type,
                                               const HurrayExtViewOptions* options,
                                               HurrayExtTensor** out) {
  const auto make = [&](Buffers to, const Tensor& source, const ViewOptions& given) {
    return dequantize_into(to, source, ElementType{type}, RowMajor{}, given);
  };
  return make_into(buffers, buffer_count, tensor, options, out, make);
}

HurrayStatus hurray_ext_tensor_convert_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                            const HurrayExtTensor* tensor, uint8_t type,
                                            const HurrayExtViewOptions* options,
                                            HurrayExtTensor** out) {
  const auto make = [&](Buffers to, const Tensor& source, const ViewOptions& given) {
    return convert_into(to, source, ElementType{type}, RowMajor{}, given);
  };
  return make_into(buffers, buffer_count, tensor, options, out, make);
}
