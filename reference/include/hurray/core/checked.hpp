// Arithmetic on sizes and offsets that came off the wire.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "hurray/core/result.hpp"

namespace hurray {

/// A signed 64-bit integer that remembers an overflow, so that a whole formula is checked once.
/// Sizes and offsets above 2^63-1 count as overflowing (ruling size-overflow).
class Checked {
 public:
  /// Implicit, so that a formula needs only one Checked operand. A value above 2^63-1 has already
  /// overflowed.
  template <std::integral T>
  constexpr Checked(T value)
      : value_(static_cast<std::int64_t>(value)), overflowed_(value_ < 0 && value > 0) {}

  /// @{
  /// The result has overflowed if either operand has, or if it does not fit.
  friend Checked operator+(Checked a, Checked b) {
    const bool fits =
        b.value_ < 0 ? a.value_ >= INT64_MIN - b.value_ : a.value_ <= INT64_MAX - b.value_;
    return outcome(a, b, fits, a.bits() + b.bits());
  }
  friend Checked operator-(Checked a, Checked b) {
    const bool fits =
        b.value_ < 0 ? a.value_ <= INT64_MAX + b.value_ : a.value_ >= INT64_MIN + b.value_;
    return outcome(a, b, fits, a.bits() - b.bits());
  }
  friend Checked operator*(Checked a, Checked b) {
    const std::uint64_t x = a.magnitude();
    const std::uint64_t y = b.magnitude();
    const bool fits = (x | y) <= INT32_MAX || x == 0 || y <= INT64_MAX / x;
    return outcome(a, b, fits, a.bits() * b.bits());
  }
  /// @}

  /// The value, or a SizeOverflow error that names it as `what`.
  Result<std::int64_t> get(std::string_view what) const {
    HURRAY_REQUIRE(!overflowed_, "shape.size-overflow"_clause, SizeOverflow, what, "at most 2^63-1",
                   "too large");
    return value_;
  }

  /// As get(), for a formula that cannot be negative.
  Result<std::uint64_t> size(std::string_view what) const {
    if (overflowed_) return get(what).error();
    return bits();
  }

 private:
  // Unsigned, so that an overflow wraps.
  std::uint64_t bits() const { return static_cast<std::uint64_t>(value_); }
  std::uint64_t magnitude() const { return value_ < 0 ? 0 - bits() : bits(); }

  static Checked outcome(Checked a, Checked b, bool fits, std::uint64_t bits) {
    Checked result = static_cast<std::int64_t>(bits);
    result.overflowed_ = a.overflowed_ || b.overflowed_ || !fits;
    return result;
  }

  std::int64_t value_;
  bool overflowed_;
};

/// `a / b` rounded up, with no overflow on the way. `b` is not zero.
constexpr std::uint64_t ceil_div(std::uint64_t a, std::uint64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

}  // namespace hurray
