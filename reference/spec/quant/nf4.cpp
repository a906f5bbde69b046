#include "hurray/quant/nf4.hpp"

#include <cmath>

#include "hurray/quant/formulas.hpp"
#include "quant/rules.hpp"

namespace hurray {
namespace {

constexpr ElementBits kZeroLevel{7};

}  // namespace

Status Nf4::read(WireReader& in, std::uint16_t /*flags*/) {
  axis = in.read<std::uint32_t>("axis");
  block_size = in.read<std::uint32_t>("block_size");
  scale_buffer_index = in.read<std::uint32_t>("scale_buffer_index");
  return in.status();
}

void Nf4::write(WireWriter& out) const {
  out.write(axis);
  out.write(block_size);
  out.write(scale_buffer_index);
}

Status Nf4::validate(const QuantizedTensorInfo& tensor) const {
  HURRAY_TRY(require_storage(tensor.storage, {ElementType::UInt4}, "nf4.storage-type"_clause));
  HURRAY_TRY(require_axis(axis, tensor.shape, "nf4.axis"_clause));
  HURRAY_TRY(require_block_size(block_size, 8, tensor.shape[axis], "nf4.block-size"_clause,
                                "nf4.block-extent"_clause));
  return require_parameter_buffers(arrays(), tensor, "nf4.buffer-index"_clause);
}

Status Nf4::check(ElementType /*storage*/, Parameters parameters, std::uint64_t entry) {
  HURRAY_REQUIRE(std::isfinite(parameters.scale) && parameters.scale >= 0,
                 "nf4.scale-values"_clause, InvalidQuantization, indexed("scale", entry),
                 "finite and not negative", double{parameters.scale});
  return {};
}

float Nf4::dequantize(ElementType /*storage*/, ElementBits code, Parameters parameters) {
  return formula::scaled(parameters.scale, kNf4Levels[code.low & 0xF]);
}

Result<Parameters> Nf4::choose(ElementType /*storage*/, ValueRange range, bool /*symmetric*/,
                               ElementType /*scale_type*/) {
  return Parameters{range.magnitude()};
}

Result<ElementBits> Nf4::quantize(ElementType /*storage*/, float value, Parameters parameters) {
  HURRAY_EXPECT(std::isfinite(value), InvalidValue, "the value", "a finite one for NF4",
                double{value});
  if (parameters.scale == 0) return kZeroLevel;
  const float scaled = value / parameters.scale;
  std::size_t code = 0;
  while (code < 15 && scaled > (kNf4Levels[code] + kNf4Levels[code + 1]) / 2) ++code;
  return ElementBits{code};
}

std::optional<ElementBits> Nf4::zero_code(ElementType /*storage*/, Parameters /*parameters*/) {
  return kZeroLevel;
}

}  // namespace hurray
