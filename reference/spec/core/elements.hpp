// The parts of packing.hpp and number.hpp that only the library needs.
#pragma once

#include "hurray/core/number.hpp"
#include "hurray/core/packing.hpp"

namespace hurray {

/// Division that rounds down, for a positive `b`.
constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}

/// The bytes that reading `count` elements touches. Less than packed_size() only for 6-bit types
/// (ruling float6-size).
Checked touched_size(std::uint64_t count, std::uint32_t width);

/// Copies an element of any width, bit for bit.
void copy_element(ElementRef source, std::uint8_t* base, std::int64_t offset, std::uint32_t width);

/// Whether all bits of an element of any width are zero.
bool is_all_zero(ElementRef element, std::uint32_t width);

/// The nearest integer, with ties to even, whatever the floating-point environment says.
double round_half_even(double value);

struct IntegerRange {
  std::int64_t lowest;
  std::uint64_t highest;
};

/// The values of an integer type.
IntegerRange integer_range(const ElementTypeInfo& type);

}  // namespace hurray
