#include "hurray/core/text.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

namespace hurray {
namespace {

std::string hex_digits(std::uint64_t value, int digits) {
  std::string text;
  for (; value != 0 || digits > 0; value >>= 4, --digits) {
    text.insert(text.begin(), "0123456789ABCDEF"[value & 0xF]);
  }
  return text;
}

template <typename Float, typename... Format>
std::string shortest(Float number, Format... format) {
  if (std::isnan(number)) return "NaN";
  std::array<char, 400> digits{};  // The smallest double takes 326 characters without an exponent.
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number, format...).ptr;
  return {digits.data(), end};
}

struct CodePoint {
  std::uint32_t value;
  std::size_t length;
};

std::optional<CodePoint> first_code_point(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return CodePoint{lead, 1};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return std::nullopt;
  std::uint32_t value = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<std::uint8_t>(text[i]);
    if ((next & 0xC0) != 0x80) return std::nullopt;
    value = (value << 6) | (next & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kSmallest[length] || value > 0x10FFFF || surrogate) return std::nullopt;
  return CodePoint{value, length};
}

bool moves_the_cursor(std::uint32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

Text::Text(const char* text) : text_(text) {}
Text::Text(std::string_view text) : text_(text) {}
Text::Text(std::string text) : text_(std::move(text)) {}
Text::Text(double number) : text_(shortest(number)) {}

Text::Text(std::span<const std::uint64_t> list) : text_("[") {
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (i > 0) text_ += ", ";
    text_ += std::to_string(list[i]);
  }
  text_ += ']';
}

std::string join(std::initializer_list<Text> parts) {
  std::string text;
  for (const Text& part : parts) text += part.str();
  return text;
}

std::string hex(std::uint64_t value, int digits) { return cat("0x", hex_digits(value, digits)); }

std::string hex_bytes(ByteSpan bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) {
    if (!text.empty()) text += ' ';
    text += hex_digits(byte, 2);
  }
  return text;
}

std::string to_hex(ByteSpan bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(bytes.size() * 2, '0');
  char* next = text.data();
  for (const std::uint8_t byte : bytes) {
    *next++ = kDigits[byte >> 4];
    *next++ = kDigits[byte & 15];
  }
  return text;
}

std::string indexed(std::string_view name, std::uint64_t index, std::string_view member) {
  return cat(name, "[", index, member.empty() ? "]" : "].", member);
}

std::string decimal(double number) { return shortest(number, std::chars_format::fixed); }
std::string decimal(float number) { return shortest(number, std::chars_format::fixed); }

bool is_utf8(std::string_view text) {
  // ASCII is passed over a word at a time, since a file's index may have a million names.
  const auto is_ascii_at = [&](std::size_t at) {
    const auto word = load_le<std::uint64_t>(reinterpret_cast<const std::uint8_t*>(&text[at]));
    return (word & 0x8080808080808080) == 0;
  };
  for (; text.size() >= 8 && is_ascii_at(0); text.remove_prefix(8)) {
    if (text.size() <= 16 && is_ascii_at(text.size() - 8)) return true;
  }

  while (!text.empty()) {
    const std::optional<CodePoint> point = first_code_point(text);
    if (!point) return false;
    text.remove_prefix(point->length);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::optional<CodePoint> point = first_code_point(text);
    if (!point || (point->length == 1 && moves_the_cursor(point->value))) {
      safe += cat("\\x", hex_digits(static_cast<std::uint8_t>(text[0]), 2));
    } else if (moves_the_cursor(point->value)) {
      safe += cat("\\u", hex_digits(point->value, 4));
    } else if (point->value == '\\') {
      safe += "\\\\";
    } else {
      safe += text.substr(0, point->length);
    }
    text.remove_prefix(point ? point->length : 1);
  }
  return safe;
}

}  // namespace hurray
