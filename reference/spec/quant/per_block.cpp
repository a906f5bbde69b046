#include "hurray/quant/per_block.hpp"

#include "quant/rules.hpp"

namespace hurray {

Status PerBlockAffine::read(WireReader& in, std::uint16_t flags) {
  axis = in.read<std::uint32_t>("axis");
  block_size = in.read<std::uint32_t>("block_size");
  scale_buffer_index = in.read<std::uint32_t>("scale_buffer_index");
  HURRAY_TRY(read_zero_point_index(in, flags, "per-block.symmetric-index"_clause,
                                   zero_point_buffer_index));
  scale_type = in.read<ElementType>("scale_type_tag", show_nothing);
  in.read_reserved("quant._reserved", 3, "per-block.reserved"_clause);
  return in.status();
}

void PerBlockAffine::write(WireWriter& out) const {
  out.write(axis);
  out.write(block_size);
  out.write(scale_buffer_index);
  out.write(zero_point_buffer_index.value_or(UINT32_MAX));
  out.write(scale_type);
  out.write_zeros(3);
}

Status PerBlockAffine::validate(const QuantizedTensorInfo& tensor) const {
  using enum ElementType;
  HURRAY_TRY(require_storage(tensor.storage, {Int8, UInt8, Int4, UInt4, Int2, UInt2},
                             "per-block.storage-type"_clause));
  HURRAY_TRY(require_axis(axis, tensor.shape, "per-block.axis"_clause));
  HURRAY_TRY(require_block_size(block_size, 2, tensor.shape[axis], "per-block.block-size"_clause,
                                "per-block.block-extent"_clause));
  HURRAY_REQUIRE(scale_type == Float16 || scale_type == BFloat16 || scale_type == Float32,
                 "per-block.scale-type"_clause, InvalidQuantization, "scale_type_tag",
                 "float16, bfloat16 or float32", name(scale_type));
  return require_parameter_buffers(arrays(), tensor, "per-block.buffer-index"_clause);
}

Status PerBlockAffine::check(ElementType /*storage*/, Parameters parameters, std::uint64_t entry) {
  return require_affine_scale(parameters.scale, {"scale", entry}, "per-block.scale-values"_clause);
}

}  // namespace hurray
