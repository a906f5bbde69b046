#include "hurray/quant/mxfp.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/elements.hpp"
#include "core/float_format.hpp"
#include "hurray/quant/formulas.hpp"
#include "quant/rules.hpp"

namespace hurray {
namespace {

constexpr int kLowestExponent = -126;  // The scale byte 0x01.

double largest_value(ElementType storage) {
  const ElementTypeInfo& info = *find_info(storage);
  if (info.category != TypeCategory::Float) return static_cast<double>(integer_range(info).highest);
  const FloatFormat format = float_format(storage);
  return format.decode(format.largest_code());
}

}  // namespace

Status Mxfp::read(WireReader& in, std::uint16_t /*flags*/) {
  axis = in.read<std::uint32_t>("axis");
  block_size = in.read<std::uint32_t>("block_size");
  scale_buffer_index = in.read<std::uint32_t>("scale_buffer_index");
  return in.status();
}

void Mxfp::write(WireWriter& out) const {
  out.write(axis);
  out.write(block_size);
  out.write(scale_buffer_index);
}

Status Mxfp::validate(const QuantizedTensorInfo& tensor) const {
  using enum ElementType;
  HURRAY_TRY(require_storage(
      tensor.storage, {Float8E4M3, Float8E5M2, Float4E2M1, Float6E2M3, Float6E3M2, Int8, Int4},
      "mxfp.storage-type"_clause));
  HURRAY_TRY(require_axis(axis, tensor.shape, "mxfp.axis"_clause));
  HURRAY_REQUIRE(std::has_single_bit(block_size) && block_size >= 16 && block_size <= 2048,
                 "mxfp.block-size"_clause, InvalidQuantization, "block_size",
                 "a power of two from 16 to 2048", block_size);
  const std::uint64_t extent = tensor.shape[axis];
  HURRAY_REQUIRE(extent > 0 && extent % block_size == 0, "mxfp.block-multiple"_clause,
                 InvalidQuantization, indexed("shape", axis),
                 cat("a positive multiple of block_size, ", block_size), extent);
  return require_parameter_buffers(arrays(), tensor, "mxfp.buffer-index"_clause);
}

Status Mxfp::check(ElementType /*storage*/, Parameters parameters, std::uint64_t entry) {
  // 0x00 is the one subnormal scale, and 0xFF is NaN.
  HURRAY_REQUIRE(std::isnormal(parameters.scale), "mxfp.scale-values"_clause, InvalidQuantization,
                 indexed("scale", entry), "0x01 to 0xFE",
                 std::isnan(parameters.scale) ? "0xFF" : "0x00");
  return {};
}

float Mxfp::dequantize(ElementType storage, ElementBits code, Parameters parameters) {
  const auto level = static_cast<float>(to_double(decode_element(storage, code)));
  return formula::scaled(parameters.scale, level);
}

Result<Parameters> Mxfp::choose(ElementType storage, ValueRange range, bool /*symmetric*/,
                                ElementType /*scale_type*/) {
  int exponent = kLowestExponent;
  if (range.magnitude() > 0) {
    exponent =
        std::max(exponent, std::ilogb(range.magnitude()) - std::ilogb(largest_value(storage)));
  }
  return Parameters{std::ldexp(1.0F, exponent)};
}

Result<ElementBits> Mxfp::quantize(ElementType storage, float value, Parameters parameters) {
  HURRAY_EXPECT(!std::isinf(value) || storage == ElementType::Float8E5M2, InvalidValue, "the value",
                cat("one that ", name(storage), " holds"), double{value});
  if (!std::isfinite(value)) return encode_element(storage, double{value});
  const double largest = largest_value(storage);
  return encode_element(storage, std::clamp(double{value} / parameters.scale, -largest, largest));
}

std::optional<ElementBits> Mxfp::zero_code(ElementType /*storage*/, Parameters /*parameters*/) {
  return ElementBits{};
}

}  // namespace hurray
