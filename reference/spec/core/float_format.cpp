#include "core/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/elements.hpp"

namespace hurray {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kQuadBias = 16383;
constexpr int kE8m0Bias = 127;

constexpr std::uint64_t ones(int count) { return (std::uint64_t{1} << count) - 1; }
constexpr int bias_of(int exponent_bits) { return (1 << (exponent_bits - 1)) - 1; }

}  // namespace

std::uint64_t FloatFormat::largest_code() const {
  const std::uint64_t highest = ones(exponent_bits + mantissa_bits);
  if (specials == Specials::Ieee) return highest - ones(mantissa_bits) - 1;
  return specials == Specials::NanOnly ? highest - 1 : highest;
}

double FloatFormat::decode(std::uint64_t code) const {
  const double sign = ((code >> (exponent_bits + mantissa_bits)) & 1) != 0 ? -1.0 : 1.0;
  const std::uint64_t magnitude = code & ones(exponent_bits + mantissa_bits);
  const auto exponent = static_cast<int>(magnitude >> mantissa_bits);
  const std::uint64_t mantissa = magnitude & ones(mantissa_bits);
  if (magnitude > largest_code()) return std::copysign(mantissa == 0 ? kInfinity : kNan, sign);
  const std::uint64_t significand = exponent == 0 ? mantissa : mantissa + ones(mantissa_bits) + 1;
  return sign * std::ldexp(static_cast<double>(significand),
                           std::max(exponent, 1) - bias_of(exponent_bits) - mantissa_bits);
}

std::optional<std::uint64_t> FloatFormat::encode(double value) const {
  const std::uint64_t sign = std::uint64_t{std::signbit(value)} << (exponent_bits + mantissa_bits);
  const std::uint64_t overflow = largest_code() + (specials == Specials::Ieee ? 1 : 0);
  if (std::isnan(value)) {
    if (specials == Specials::None) return std::nullopt;
    return sign | (largest_code() + 1) | (ones(mantissa_bits - 1) + 1);
  }
  if (std::isinf(value)) return sign | overflow;
  if (value == 0) return sign;

  const int lowest_exponent = 1 - bias_of(exponent_bits);
  const int exponent = std::max(std::ilogb(value), lowest_exponent);
  const auto significand = static_cast<std::uint64_t>(
      round_half_even(std::ldexp(std::fabs(value), mantissa_bits - exponent)));
  // The leading one, and any carry out of the mantissa, add themselves to the exponent field.
  const std::uint64_t code =
      (static_cast<std::uint64_t>(exponent - lowest_exponent) << mantissa_bits) + significand;
  return sign | std::min(code, overflow);
}

FloatFormat float_format(ElementType type) {
  using enum FloatFormat::Specials;
  switch (type) {
    case ElementType::Float16: return {5, 10, Ieee};
    case ElementType::BFloat16: return {8, 7, Ieee};
    case ElementType::Float32: return {8, 23, Ieee};
    case ElementType::Float8E4M3: return {4, 3, NanOnly};
    case ElementType::Float8E5M2: return {5, 2, Ieee};
    case ElementType::Float4E2M1: return {2, 1, None};
    case ElementType::Float6E2M3: return {2, 3, None};
    case ElementType::Float6E3M2: return {3, 2, None};
    default: return {11, 52, Ieee};
  }
}

double decode_float128(ElementBits bits) {
  const double sign = (bits.high >> 63) != 0 ? -1.0 : 1.0;
  const int exponent = static_cast<int>((bits.high >> 48) & 0x7FFF) - kQuadBias;
  const std::uint64_t fraction = bits.high & ones(48);
  if (exponent > kQuadBias)
    return std::copysign((fraction | bits.low) == 0 ? kInfinity : kNan, sign);
  if (exponent < -1075) return sign * 0.0;

  // The top 63 bits of the significand, the last of them set if any lower bit is.
  const std::uint64_t top =
      (((ones(48) + 1) | fraction) << 14) | (bits.low >> 50) | ((bits.low & ones(50)) != 0 ? 1 : 0);
  const int dropped = 10 + std::max(0, -1022 - exponent);
  const std::uint64_t rest = top & ones(dropped);
  const std::uint64_t half = ones(dropped - 1) + 1;
  std::uint64_t kept = top >> dropped;
  if (rest > half || (rest == half && (kept & 1) != 0)) ++kept;
  return sign * std::ldexp(static_cast<double>(kept), exponent - 62 + dropped);
}

ElementBits encode_float128(bool negative, std::uint64_t significand, int exponent) {
  const std::uint64_t sign = std::uint64_t{negative} << 63;
  if (significand == 0) return {0, sign};
  const int zeros = std::countl_zero(significand);
  const std::uint64_t fraction = (significand << zeros) << 1;
  const int biased = exponent + 63 - zeros + kQuadBias;
  return {fraction << 48, sign | (static_cast<std::uint64_t>(biased) << 48) | (fraction >> 16)};
}

ElementBits encode_float128(double value) {
  if (!std::isfinite(value)) {
    const std::uint64_t quiet = std::uint64_t{std::isnan(value)} << 47;
    return {0, (std::uint64_t{std::signbit(value)} << 63) | (ones(15) << 48) | quiet};
  }
  int exponent = 0;
  const double significand = std::ldexp(std::frexp(std::fabs(value), &exponent), 53);
  return encode_float128(std::signbit(value), static_cast<std::uint64_t>(significand),
                         exponent - 53);
}

double decode_e8m0(std::uint64_t code) {
  return code == 0xFF ? kNan : std::ldexp(1.0, static_cast<int>(code) - kE8m0Bias);
}

std::optional<std::uint64_t> encode_e8m0(double value) {
  if (std::isnan(value) || value <= 0) return std::nullopt;
  value = std::clamp(value, decode_e8m0(0x01), decode_e8m0(0xFE));
  const int exponent = std::ilogb(value);
  const int carry = std::ldexp(value, -exponent) >= 1.5 ? 1 : 0;
  return static_cast<std::uint64_t>(exponent + carry + kE8m0Bias);
}

}  // namespace hurray
