#include "hurray/core/number.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/elements.hpp"
#include "core/float_format.hpp"

namespace hurray {
namespace {

std::uint64_t low_bits(std::uint32_t count) { return UINT64_MAX >> (64 - count); }

ElementType half_of(ElementType complex) {
  return complex == ElementType::Complex64 ? ElementType::Float32 : ElementType::Float64;
}

struct SignAndMagnitude {
  bool negative;
  std::uint64_t magnitude;
};

std::optional<SignAndMagnitude> as_integer(const Number& value) {
  if (const auto* u = std::get_if<std::uint64_t>(&value)) return SignAndMagnitude{false, *u};
  if (const auto* i = std::get_if<std::int64_t>(&value)) {
    const auto bits = static_cast<std::uint64_t>(*i);
    return SignAndMagnitude{*i < 0, *i < 0 ? 0 - bits : bits};
  }
  return std::nullopt;
}

// A double that rounds into any narrower float as `value` itself would. An integer of more than 53
// bits is rounded to odd, which keeps the second rounding from going the wrong way at a tie.
double for_narrowing(const Number& value) {
  const std::optional<SignAndMagnitude> integer = as_integer(value);
  if (!integer) return to_double(value);
  const int dropped = std::max(0, 11 - std::countl_zero(integer->magnitude));
  std::uint64_t kept = integer->magnitude >> dropped;
  if ((kept << dropped) != integer->magnitude) kept |= 1;
  const double magnitude = std::ldexp(static_cast<double>(kept), dropped);
  return integer->negative ? -magnitude : magnitude;
}

std::optional<ElementBits> encode_float(ElementType type, const Number& value) {
  if (type == ElementType::Float128) {
    const std::optional<SignAndMagnitude> integer = as_integer(value);
    return integer ? encode_float128(integer->negative, integer->magnitude, 0)
                   : encode_float128(to_double(value));
  }
  const double real = type == ElementType::Float64 ? to_double(value) : for_narrowing(value);
  const std::optional<std::uint64_t> code =
      type == ElementType::Float8E8M0 ? encode_e8m0(real) : float_format(type).encode(real);
  if (!code) return std::nullopt;
  return ElementBits{*code};
}

std::optional<ElementBits> encode_integer(const ElementTypeInfo& type, const Number& value) {
  std::optional<SignAndMagnitude> integer = as_integer(value);
  if (!integer) {
    const double real = to_double(value);
    if (std::isnan(real)) return std::nullopt;
    const double magnitude = round_half_even(std::fabs(real));
    integer = {real < 0, magnitude >= 0x1p64 ? UINT64_MAX : static_cast<std::uint64_t>(magnitude)};
  }
  const IntegerRange range = integer_range(type);
  if (!integer->negative) return ElementBits{std::min(integer->magnitude, range.highest)};
  const std::uint64_t deepest = 0 - static_cast<std::uint64_t>(range.lowest);
  return ElementBits{(0 - std::min(integer->magnitude, deepest)) & low_bits(type.bits)};
}

std::optional<ElementBits> encode_complex(ElementType type, const Number& value) {
  const auto* complex = std::get_if<Complex>(&value);
  const auto part = [&](const Number& number) {
    return encode_float(half_of(type), number).value_or(ElementBits{}).low;
  };
  const std::uint64_t real = part(value);
  const std::uint64_t imag = part(complex != nullptr ? complex->imag : 0.0);
  return type == ElementType::Complex64 ? ElementBits{real | (imag << 32)}
                                        : ElementBits{real, imag};
}

std::optional<ElementBits> encode_as(const ElementTypeInfo& type, const Number& value) {
  if (type.category == TypeCategory::Complex) return encode_complex(type.type, value);
  const auto* complex = std::get_if<Complex>(&value);
  if (complex != nullptr && complex->imag != 0) return std::nullopt;
  if (type.category == TypeCategory::Float) return encode_float(type.type, value);
  if (type.category != TypeCategory::Bool) return encode_integer(type, value);
  if (std::isnan(to_double(value))) return std::nullopt;
  return ElementBits{to_double(value) != 0 ? 1U : 0U};
}

}  // namespace

Number decode_element(ElementType type, ElementBits bits) {
  const ElementTypeInfo& info = *find_info(type);
  switch (info.category) {
    case TypeCategory::Bool:
    case TypeCategory::Unsigned: return bits.low & low_bits(info.bits);
    case TypeCategory::Signed:
      return static_cast<std::int64_t>(bits.low << (64 - info.bits)) >> (64 - info.bits);
    case TypeCategory::Complex: {
      const FloatFormat half = float_format(half_of(type));
      return Complex{half.decode(bits.low),
                     half.decode(type == ElementType::Complex64 ? bits.low >> 32 : bits.high)};
    }
    case TypeCategory::Float: break;
  }
  if (type == ElementType::Float128) return decode_float128(bits);
  if (type == ElementType::Float8E8M0) return decode_e8m0(bits.low & 0xFF);
  return float_format(type).decode(bits.low);
}

Result<ElementBits> encode_element(ElementType type, const Number& value) {
  const ElementTypeInfo* info = find_info(type);
  HURRAY_EXPECT(info != nullptr, Unsupported, "the element type", "one of the 26 public types",
                name(type));
  const std::optional<ElementBits> bits = encode_as(*info, value);
  HURRAY_EXPECT(bits.has_value(), InvalidValue, "the value", cat("one that ", info->name, " holds"),
                to_string(value));
  return *bits;
}

double to_double(const Number& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* i = std::get_if<std::int64_t>(&value)) return static_cast<double>(*i);
  if (const auto* u = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*u);
  return std::get<Complex>(value).real;
}

std::string to_string(const Number& value) {
  if (const auto* i = std::get_if<std::int64_t>(&value)) return cat(*i);
  if (const auto* u = std::get_if<std::uint64_t>(&value)) return cat(*u);
  if (const auto* c = std::get_if<Complex>(&value)) return cat("(", c->real, ", ", c->imag, ")");
  return cat(std::get<double>(value));
}

double round_half_even(double value) {
  const double away = std::round(value);
  return std::fabs(away - value) == 0.5 ? 2 * std::round(value / 2) : away;
}

IntegerRange integer_range(const ElementTypeInfo& type) {
  if (type.category != TypeCategory::Signed) return {0, low_bits(type.bits)};
  const std::uint64_t highest = low_bits(type.bits - 1);
  return {-static_cast<std::int64_t>(highest) - 1, highest};
}

}  // namespace hurray
