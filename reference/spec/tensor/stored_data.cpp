#include "hurray/descriptor/sizes.hpp"
#include "tensor/source.hpp"

namespace hurray {
namespace {

Status check_index_data(const Descriptor& descriptor, BufferSpans spans) {
  return std::visit(
      [&](const auto& layout) -> Status {
        if constexpr (requires { layout.check(descriptor.shape, spans); }) {
          return layout.check(descriptor.shape, spans);
        } else {
          return {};
        }
      },
      descriptor.layout);
}

}  // namespace

Result<StoredData> StoredData::open(const Tensor& tensor, Mode mode) {
  StoredData data;
  data.descriptor_ = std::make_shared<const Descriptor>(tensor.descriptor);
  data.buffers_ = tensor.buffers;
  data.mode_ = mode;
  HURRAY_ASSIGN(data.width_, element_width(tensor.descriptor));
  const bool paged = std::holds_alternative<BlockPaged>(tensor.descriptor.layout);
  for (Buffer& buffer : data.buffers_) {
    const std::size_t i = data.spans_.size();
    HURRAY_EXPECT(buffer.is_host() || buffer.size() == 0, Unsupported, cat("buffer ", i),
                  "memory that the host can read", "on a device");
    if (paged && (i == 1 || i == 2)) {
      HURRAY_ASSIGN(buffer, Buffer::copy_of(buffer.bytes()));
    }
    data.spans_.push_back(buffer.bytes());
  }
  if (!data.spans_.empty()) data.base_ = data.spans_[0].data() + tensor.descriptor.byte_offset;
  HURRAY_TRY(check_index_data(tensor.descriptor, data.spans_));

  if (const Quantization* scheme = tensor.descriptor.scheme()) {
    data.grouping_ = grouping(*scheme);
    data.functions_ = scheme_functions(*scheme);
    data.arrays_ = parameter_arrays(*scheme);
    if (data.arrays_ && data.arrays_->zero_point_buffer) {
      HURRAY_ASSIGN(const std::uint64_t count, parameter_count(tensor.descriptor, *scheme));
      data.zero_points_ = data.spans_[*data.arrays_->zero_point_buffer].subspan(
          static_cast<std::size_t>(data.arrays_->zero_point_offset(count)));
    }
  }
  return data;
}

Result<ElementBits> StoredData::bits(std::optional<ElementRef> element) const {
  HURRAY_EXPECT(width_ <= 128, Unsupported, "the element width", "at most 128 bits", width_);
  return element ? load_element(*element, width_) : ElementBits{};
}

std::uint64_t StoredData::parameter_entry(const Index& index,
                                          std::optional<std::uint64_t> slot) const {
  if (slot && grouping_.by == Grouping::By::Block) return *slot;  // Ruling paged-scales.
  return grouping_.entry(descriptor_->shape, index);
}

Parameters StoredData::parameters(std::uint64_t entry) const {
  if (!arrays_) {
    const auto& own = std::get<PerTensorAffine>(*descriptor_->scheme());
    return {own.scale, own.zero_point};
  }
  const ElementRef scale{spans_[arrays_->scale_buffer].data(), static_cast<std::int64_t>(entry)};
  const ElementBits bits = load_element(scale, find_info(arrays_->scale_type)->bits);
  Parameters parameters{static_cast<float>(to_double(decode_element(arrays_->scale_type, bits)))};
  if (arrays_->zero_point_buffer) {
    parameters.zero_point =
        static_cast<std::int32_t>(load_entry<std::uint32_t>(zero_points_, entry));
  }
  return parameters;
}

Result<Number> StoredData::value(std::optional<ElementRef> element, std::uint64_t entry) const {
  const ElementType type = descriptor_->type;
  HURRAY_REQUIRE(find_info(type) != nullptr, "type.opaque-data"_clause, Unsupported, "type_tag",
                 "a type whose values are known", name(type));
  HURRAY_ASSIGN(const ElementBits code, bits(element));
  const Quantization* scheme = descriptor_->scheme();
  if (scheme == nullptr) {
    const bool reserved = type == ElementType::Float8E8M0 && (code.low == 0x00 || code.low == 0xFF);
    HURRAY_REQUIRE(!reserved || mode_ == Mode::Permissive, "value.e8m0-reserved"_clause,
                   InvalidValue, cat("values[", element.value_or(ElementRef{}).offset, "]"),
                   "0x01 to 0xFE for float8_e8m0", hex(code.low));
    return decode_element(type, code);
  }
  if (!element) return 0.0;  // Whatever the zero point is (ruling sparse-data).
  const Parameters applied = parameters(entry);
  // Other bad scales are left to full validation (ruling zero-scale).
  if (std::holds_alternative<Mxfp>(*scheme) && mode_ == Mode::Strict) {
    HURRAY_TRY(functions_.check(type, applied, entry));
  }
  return double{functions_.dequantize(type, code, applied)};
}

}  // namespace hurray
