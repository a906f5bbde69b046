// Any tensor: a scheme's payload writes as it was read, whole-tensor dequantization gives what each
// element gives, a copy keeps the values, fast equals plain, and what quantize() makes is valid.
#include "elements.hpp"
#include "hurray/tensor/quantize.hpp"

namespace hurray::fuzz {
namespace {

void check_payload(const Quantization& scheme) {
  const Bytes bytes = written_by([&](WireWriter& out) { write_quantization(out, scheme); });
  WireReader in(bytes, {ErrorKind::InvalidQuantization, {}});
  Quantization again;
  HURRAY_PROPERTY(read_quantization(in, again));
  HURRAY_PROPERTY(in.rest().empty());
  HURRAY_PROPERTY(written_by([&](WireWriter& out) { write_quantization(out, again); }) == bytes);
}

void check_dequantization(const Tensor& tensor, const ViewOptions& options, Settings& settings) {
  const ElementType type = settings.one_of(
      {ElementType::Float32, ElementType::Float16, ElementType::BFloat16, ElementType::Float64});
  const Result<View> view = View::open(tensor, options);
  const Result<Tensor> whole = on_every_path(
      options, [&](auto& path) { return dequantize(tensor, type, RowMajor{}, path); });
  if (!view || !whole || !tensor.descriptor.quantization) return;
  const View result = *View::open(*whole);
  HURRAY_PROPERTY(for_each_index(view->shape(), [&](const Index& index) {
                    const Number rounded =
                        decode_element(type, *encode_element(type, *view->value(index)));
                    HURRAY_PROPERTY(same_number(*result.value(index), rounded));
                    return Status{};
                  }).ok());
}

void check_quantized_copy(const Tensor& tensor, const ViewOptions& options, const Layout& layout) {
  const Result<std::vector<Number>> values = read_values(tensor, options);
  const Result<Tensor> copy = checked_relayout(tensor, layout, options);
  if (!values || !copy || !tensor.descriptor.quantization) return;
  const bool paged = addressing(layout) == Addressing::Indirect;
  const auto copied = read_values(*copy, paged ? options : ViewOptions{options.mode});
  HURRAY_PROPERTY(copied ? std::ranges::equal(*copied, *values, same_number) : paged);
}

QuantizeSpec any_spec(Settings& settings) {
  using enum ElementType;
  QuantizeSpec spec;
  spec.scheme = settings.one_of({Scheme::PerBlockAffine, Scheme::PerTensorAffine,
                                 Scheme::PerChannelAffine, Scheme::Nf4, Scheme::Mxfp});
  spec.storage = spec.scheme == Scheme::Nf4 ? UInt4
                 : spec.scheme == Scheme::Mxfp
                     ? settings.one_of({Float8E4M3, Float8E5M2, Float4E2M1, Float6E2M3, Int8})
                     : settings.one_of({Int8, UInt8, Int4, UInt4, Int2, Int16, UInt32, Float32});
  spec.axis = settings.below(3);
  spec.block_size = settings.one_of({32U, 2U, 8U, 16U});
  spec.symmetric = !settings.flag();
  spec.scale_type = settings.one_of({Float32, Float16, BFloat16});
  spec.full_range = spec.symmetric && settings.flag();
  return spec;
}

}  // namespace

void fuzz_quantization(Settings settings, ByteSpan input) {
  for (const Tensor& tensor : leading_tensors(input)) {
    if (const Quantization* scheme = tensor.descriptor.scheme()) check_payload(*scheme);
    if (!is_small(tensor)) continue;
    const ViewOptions options = view_options(settings, tensor);
    const Layout layout = target_layout(settings, tensor.descriptor.rank());
    check_dequantization(tensor, options, settings);
    if (validate(tensor, Depth::Full)) check_quantized_copy(tensor, options, layout);

    QuantizeSpec spec = any_spec(settings);
    if (settings.flag()) spec.layout = layout;
    Result<Tensor> quantized =
        on_every_path(options, [&](auto& path) { return quantize(tensor, spec, path); });
    if (!quantized) continue;
    isolate(*quantized);
    HURRAY_PROPERTY(validate(*quantized, Depth::Full).ok());
    check_dequantization(*quantized, {}, settings);
  }
}

}  // namespace hurray::fuzz
