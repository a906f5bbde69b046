// JSON that is printed as it is produced, so that no output has to fit in memory.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hurray/core/listener.hpp"
#include "hurray/core/number.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"

namespace hurray::inspect::json {

/// A string. Bytes that are not UTF-8 become U+FFFD.
std::string string(std::string_view text);

/// A number that every reader gets back exactly: integers above 2^53, NaN and the infinities are
/// strings, and a complex number is [re, im].
std::string number(const Number& value);

/// null for an absent one.
template <typename T>
std::string number_or_null(const std::optional<T>& value) {
  return value ? number(*value) : "null";
}
std::string string_or_null(const std::optional<std::string>& text);

std::string boolean(std::optional<bool> value);

/// An array on one line, from the JSON of its items.
std::string list(const std::vector<std::string>& items);
std::string strings(const std::vector<std::string>& texts);

/// Bytes as a string of lower-case hex digits.
std::string bytes(ByteSpan data);

/// A list of extents, with null for a dynamic one.
std::string shape(const Shape& extents);

/// A row of the table.
std::string field(const Field& row);

/// The kind, message, clause and offset of an error, and the tensor that it is in; null for
/// success. `kind`, if given, stands for the error's own.
std::string error(const Status& status, const std::optional<std::string>& tensor = {},
                  std::optional<ErrorKind> kind = {});

/// Keys, and the JSON of their values.
using Members = std::initializer_list<std::pair<std::string_view, std::string>>;

/// An object on one line, with its braces and without.
std::string object(Members pairs);
std::string members(Members pairs);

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
