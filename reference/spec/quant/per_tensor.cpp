#include "hurray/quant/per_tensor.hpp"

#include "quant/rules.hpp"

namespace hurray {

Status PerTensorAffine::read(WireReader& in, std::uint16_t /*flags*/) {
  scale = in.read<float>("scale");
  zero_point = in.read<std::int32_t>("zero_point");
  in.read_reserved("quant._reserved", 4, "per-tensor.reserved"_clause);
  return in.status();
}

void PerTensorAffine::write(WireWriter& out) const {
  out.write(scale);
  out.write(zero_point);
  out.write_zeros(4);
}

Status PerTensorAffine::validate(const QuantizedTensorInfo& tensor) const {
  using enum ElementType;
  HURRAY_TRY(require_storage(tensor.storage,
                             {Int8, UInt8, Int16, UInt16, Int32, UInt32, Int4, UInt4, Int2, UInt2},
                             "per-tensor.storage-type"_clause));
  return check(tensor.storage, {scale, zero_point}, 0);
}

Status PerTensorAffine::check(ElementType storage, Parameters parameters, std::uint64_t /*entry*/) {
  HURRAY_TRY(require_affine_scale(parameters.scale, "scale", "per-tensor.scale"_clause));
  return require_zero_point(parameters.zero_point, storage, "zero_point",
                            "per-tensor.zero-point"_clause);
}

}  // namespace hurray
