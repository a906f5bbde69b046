// The little formatting that error messages and field labels need.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "hurray/core/bytes.hpp"
#include "hurray/core/small_vector.hpp"

namespace hurray {

/// A string, a number or a shape, as it appears in a message.
class Text {
 public:
  /// @{
  /// Implicit, so that the parts of a message can be passed as they are. The text is copied.
  Text(const char* text);
  Text(std::string_view text);
  Text(std::string text);
  Text(double number);
  Text(std::span<const std::uint64_t> list);
  template <std::size_t N>
  Text(const SmallVector<std::uint64_t, N>& list) : Text(std::span<const std::uint64_t>(list)) {}
  template <std::integral T>
  Text(T number) : text_(std::to_string(number)) {}
  /// @}

  /// Not escaped: pass it through printable() before it goes to a terminal.
  const std::string& str() const { return text_; }

 private:
  std::string text_;
};

/// The parts, one after another.
std::string join(std::initializer_list<Text> parts);

/// As join(), for anything that a Text can be made from: `cat("rank ", 3)`.
template <typename... Parts>
std::string cat(const Parts&... parts) {
  return join({Text(parts)...});
}

/// `value` as "0x0A", with at least `digits` digits.
std::string hex(std::uint64_t value, int digits = 2);

/// `bytes` as "0A FF".
std::string hex_bytes(ByteSpan bytes);

/// `bytes` as "0aff".
std::string to_hex(ByteSpan bytes);

/// "shape[2]", or with a `member`, "buffer[2].alignment".
std::string indexed(std::string_view name, std::uint64_t index, std::string_view member = {});

/// @{
/// The shortest decimal, with no exponent, that reads back as the same number.
std::string decimal(double number);
std::string decimal(float number);
/// @}

/// Whether `text` is well-formed UTF-8: no overlong forms, surrogates or code points past U+10FFFF.
bool is_utf8(std::string_view text);

/// `text` made safe for a terminal: control characters, bidirectional overrides, bytes that are not
/// UTF-8 and backslashes become escapes.
std::string printable(std::string_view text);

}  // namespace hurray
