#include "hurray/quant/affine.hpp"

#include <algorithm>
#include <cmath>

#include "core/elements.hpp"
#include "hurray/quant/formulas.hpp"
#include "quant/rules.hpp"

namespace hurray {
namespace {

CodeRange code_range(ElementType storage) {
  const IntegerRange range = integer_range(*find_info(storage));
  return {static_cast<double>(range.lowest), static_cast<double>(range.highest)};
}

// The value of `bits`, which are `scale` rounded.
Result<float> finite_scale(ElementBits bits, double scale, ElementType scale_type) {
  const double rounded = to_double(decode_element(scale_type, bits));
  HURRAY_EXPECT(std::isfinite(rounded), InvalidValue, "the scale",
                cat("one that ", name(scale_type), " holds"), scale);
  return static_cast<float>(rounded);
}

// The least positive value of `scale_type` that is at least `scale`. Rounding down could clip.
Result<float> round_scale_up(double scale, ElementType scale_type) {
  HURRAY_ASSIGN(ElementBits bits, encode_element(scale_type, scale));
  if (to_double(decode_element(scale_type, bits)) < scale) ++bits.low;
  return finite_scale(bits, scale, scale_type);
}

}  // namespace

CodeRange usable_codes(ElementType storage) {
  CodeRange codes = code_range(storage);
  codes.lowest = std::max(codes.lowest, -0x1p21);
  codes.highest = std::min(codes.highest, codes.lowest + 0x1p22 - 1);
  return codes;
}

float Affine::dequantize(ElementType storage, ElementBits code, Parameters parameters) {
  // Codes have at most 32 bits, so a double holds them exactly.
  const auto q = static_cast<std::int64_t>(to_double(decode_element(storage, code)));
  return formula::affine<std::int64_t>(parameters.scale, q, parameters.zero_point);
}

Result<Parameters> Affine::choose(ElementType storage, ValueRange range, bool symmetric,
                                  ElementType scale_type) {
  if (range.magnitude() == 0) return Parameters{};
  const CodeRange codes = usable_codes(storage);
  if (symmetric) {
    HURRAY_EXPECT(codes.lowest < 0 || range.lowest == 0, InvalidValue, "the lowest value",
                  cat("no negative value for symmetric ", name(storage)), double{range.lowest});
    HURRAY_ASSIGN(const float scale, round_scale_up(range.magnitude() / codes.highest, scale_type));
    return Parameters{scale, 0};
  }
  const double span = double{range.highest} - range.lowest;
  HURRAY_ASSIGN(const float scale,
                round_scale_up(span / (codes.highest - codes.lowest), scale_type));
  const double zero_point = codes.lowest + round_half_even(-double{range.lowest} / scale);
  return Parameters{scale, static_cast<std::int32_t>(zero_point)};
}

Result<Parameters> Affine::choose_full_range(ElementType storage, ValueRange range,
                                             ElementType scale_type) {
  if (range.magnitude() == 0) return Parameters{};
  const double exact = range.magnitude() / -usable_codes(storage).lowest;
  HURRAY_ASSIGN(ElementBits bits, encode_element(scale_type, exact));
  if (bits.low == 0) bits.low = 1;
  HURRAY_ASSIGN(const float scale, finite_scale(bits, exact, scale_type));
  return Parameters{range.highest > -range.lowest ? -scale : scale};
}

Result<ElementBits> Affine::quantize(ElementType storage, float value, Parameters parameters) {
  HURRAY_EXPECT(std::isfinite(value), InvalidValue, "the value",
                "a finite one for affine quantization", double{value});
  double steps = round_half_even(value / parameters.scale);
  // Next to the largest float32, the nearest code may stand for infinity.
  if (std::isinf(parameters.scale * static_cast<float>(steps))) steps -= std::copysign(1.0, steps);
  return encode_element(storage, steps + parameters.zero_point);
}

std::optional<ElementBits> Affine::zero_code(ElementType storage, Parameters parameters) {
  const CodeRange codes = code_range(storage);
  if (parameters.zero_point < codes.lowest || parameters.zero_point > codes.highest) {
    return std::nullopt;
  }
  return *encode_element(storage, std::int64_t{parameters.zero_point});
}

Status require_affine_scale(float scale, const Label& field, Clause clause) {
  HURRAY_REQUIRE(std::isfinite(scale) && scale != 0, clause, InvalidQuantization, field.str(),
                 "finite and not zero", double{scale});
  return {};
}

Status require_zero_point(std::int32_t zero_point, ElementType storage, const Label& field,
                          Clause clause) {
  const CodeRange codes = code_range(storage);
  HURRAY_REQUIRE(zero_point >= codes.lowest && zero_point <= codes.highest, clause,
                 InvalidQuantization, field.str(), cat("a value of ", name(storage)), zero_point);
  return {};
}

}  // namespace hurray
