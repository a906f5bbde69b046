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
  template <std::integral T>
  constexpr Checked(T value) {
    overflowed_ = __builtin_add_overflow(value, 0, &value_);
  }

  friend Checked operator+(Checked a, Checked b) {
    a.overflowed_ |= __builtin_add_overflow(a.value_, b.value_, &a.value_) || b.overflowed_;
    return a;
  }
  friend Checked operator-(Checked a, Checked b) {
    a.overflowed_ |= __builtin_sub_overflow(a.value_, b.value_, &a.value_) || b.overflowed_;
    return a;
  }
  friend Checked operator*(Checked a, Checked b) {
    a.overflowed_ |= __builtin_mul_overflow(a.value_, b.value_, &a.value_) || b.overflowed_;
    return a;
  }

  /// The value, or a SizeOverflow error that names it as `what`.
  Result<std::int64_t> get(std::string_view what) const;

  /// As get(), for a formula that cannot be negative.
  Result<std::uint64_t> size(std::string_view what) const;

 private:
  std::int64_t value_ = 0;
  bool overflowed_ = false;
};

/// As std::has_single_bit, which counts the bits in a library call on baseline x86-64.
constexpr bool is_power_of_two(std::uint64_t value) {
  return value != 0 && (value & (value - 1)) == 0;
}

constexpr std::uint64_t ceil_div(std::uint64_t a, std::uint64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

/// Division that rounds down, for a positive `b`.
constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}

}  // namespace hurray
