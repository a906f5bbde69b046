// JSON that is printed as it is produced, so that no output has to fit in memory.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "hurray/core/number.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"

namespace hurray::inspect::json {

/// A string. Bytes that are not UTF-8 become U+FFFD.
std::string string(std::string_view text);

/// A number that every reader gets back exactly: integers above 2^53, NaN and the infinities are
/// strings, and a complex number is [re, im].
std::string number(const Number& value);

/// Bytes as a string of lower-case hex digits.
std::string bytes(ByteSpan data);

/// A list of extents, with null for a dynamic one.
std::string shape(const Shape& extents);

/// The kind, message, clause and offset of an error; null for success.
std::string error(const Status& status);

/// An object on one line, from keys and the JSON of their values.
std::string object(std::initializer_list<std::pair<std::string_view, std::string>> members);

/// Prints an array, an item at a time.
class Array {
 public:
  enum class Style : std::uint8_t { OneLine, ItemPerLine };

  /// Prints the opening bracket.
  explicit Array(Style style);

  /// Prints an item, or the start of one that the caller goes on to print.
  void add(std::string_view item);
  void close() const;

 private:
  Style style_;
  bool empty_ = true;
};

}  // namespace hurray::inspect::json
