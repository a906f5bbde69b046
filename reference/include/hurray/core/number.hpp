// The number that an element's bits stand for, and the bits for a number (element-types.md).
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "hurray/core/element_type.hpp"
#include "hurray/core/packing.hpp"
#include "hurray/core/result.hpp"

namespace hurray {

/// The value of a complex64 or complex128 element.
struct Complex {
  /// @{
  /// The two parts, each of which a double holds exactly.
  double real = 0;
  double imag = 0;
  /// @}
  friend bool operator==(const Complex&, const Complex&) = default;
};

/// An element in a wide type. Bools and unsigned integers are uint64, signed ones int64, and floats
/// double. That is exact for all but float128, which rounds to the nearest double.
using Number = std::variant<std::int64_t, std::uint64_t, double, Complex>;

/// The value of `bits`. `type` is one of the 26 types. float8_e8m0's reserved codes give what OCP
/// gives them, 2^-127 for 0x00 and NaN for 0xFF; a View in strict mode rejects them first.
Number decode_element(ElementType type, ElementBits bits);

/// The element nearest to `value`, with ties to even. Beyond a type's range:
///  - a type that has infinities overflows to them, as IEEE 754 says;
///  - every other type saturates at its largest or smallest value, from infinity too.
/// Any value but zero is a true bool. Fails for a NaN that the type cannot hold, for an imaginary
/// part in a real type, and for a float8_e8m0 that is not positive.
Result<ElementBits> encode_element(ElementType type, const Number& value);

/// The nearest double; of a complex number, its real part.
double to_double(const Number& value);

/// The shortest text that reads back the same: "3", "0.5", "-0", "NaN", "inf", "(1, -2)".
std::string to_string(const Number& value);

}  // namespace hurray
