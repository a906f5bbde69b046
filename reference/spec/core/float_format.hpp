// Binary floating-point formats, each decoded and encoded from its field widths and bias alone
// (ruling minifloat-values).
#pragma once

#include <cstdint>
#include <optional>

#include "hurray/core/element_type.hpp"
#include "hurray/core/packing.hpp"

namespace hurray {

struct FloatFormat {
  enum class Specials : std::uint8_t {
    Ieee,     ///< The highest exponent holds the infinities and the NaNs.
    NanOnly,  ///< The highest code is NaN, and there is no infinity.
    None,
  };

  int exponent_bits;
  int mantissa_bits;
  Specials specials;

  double decode(std::uint64_t code) const;

  /// Rounds to nearest-even. Nothing for a NaN that the format lacks.
  std::optional<std::uint64_t> encode(double value) const;

  /// The code of the largest finite value.
  std::uint64_t largest_code() const;
};

/// The format of a signed float type of at most 64 bits.
FloatFormat float_format(ElementType type);

double decode_float128(ElementBits bits);
ElementBits encode_float128(bool negative, std::uint64_t significand, int exponent);
ElementBits encode_float128(double value);

double decode_e8m0(std::uint64_t code);

/// Nothing unless `value` is positive.
std::optional<std::uint64_t> encode_e8m0(double value);

}  // namespace hurray
