#include "hurray/quant/per_channel.hpp"

#include "quant/rules.hpp"

namespace hurray {

Status PerChannelAffine::read(WireReader& in, std::uint16_t flags) {
  axis = in.read<std::uint32_t>("axis");
  scale_buffer_index = in.read<std::uint32_t>("scale_buffer_index");
  HURRAY_TRY(read_zero_point_index(in, flags, "per-channel.symmetric-index"_clause,
                                   zero_point_buffer_index));
  const auto scale_type = in.read<ElementType>("scale_type", show_name<ElementType>);
  in.read_reserved("quant._reserved", 3, "per-channel.reserved"_clause);
  HURRAY_TRY(in.status());
  HURRAY_REQUIRE(scale_type == ElementType::Float32, "per-channel.scale-type"_clause,
                 InvalidQuantization, "scale_type", "float32", name(scale_type));
  return {};
}

void PerChannelAffine::write(WireWriter& out) const {
  out.write(axis);
  out.write(scale_buffer_index);
  out.write(zero_point_buffer_index.value_or(UINT32_MAX));
  out.write(ElementType::Float32);
  out.write_zeros(3);
}

Status PerChannelAffine::validate(const QuantizedTensorInfo& tensor) const {
  using enum ElementType;
  HURRAY_TRY(require_storage(tensor.storage,
                             {Int8, UInt8, Int16, UInt16, Int32, UInt32, Int4, UInt4, Int2, UInt2},
                             "per-channel.storage-type"_clause));
  HURRAY_TRY(require_axis(axis, tensor.shape, "per-channel.axis"_clause));
  return require_parameter_buffers(arrays(), tensor, "per-channel.buffer-index"_clause);
}

Status PerChannelAffine::check(ElementType storage, Parameters parameters, std::uint64_t entry) {
  HURRAY_TRY(
      require_affine_scale(parameters.scale, {"scale", entry}, "per-channel.scale-values"_clause));
  return require_zero_point(parameters.zero_point, storage, {"zero_point", entry},
                            "per-channel.zero-point-values"_clause);
}

}  // namespace hurray
