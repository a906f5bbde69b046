// What the readers of hex text share: lines, words, and errors that point into them.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "hurray/core/result.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {

inline constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";

struct Line {
  std::size_t number;
  std::string_view text;

  /// An error at the start of `part`, which lies inside `text`.
  Error fault(std::string_view part, const Text& what) const {
    const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
    const auto before = std::count_if(text.data(), part.data(), starts_character);
    return {ErrorKind::InvalidArgument,
            cat("hex text, line ", number, ", character ", before + 1, ": ", what)};
  }

  /// The error for a `word` that has a character that is no hex digit, or half a byte.
  Error not_bytes(std::string_view word) const {
    const std::size_t bad = word.find_first_not_of(kHexDigits);
    if (bad == std::string_view::npos) {
      return fault(word, cat("an odd number of hex digits (", word.size(), ")"));
    }
    const int length = std::max(1, std::countl_one(static_cast<unsigned char>(word[bad])));
    const std::string_view character = word.substr(bad, static_cast<std::size_t>(length));
    return fault(character, cat("\"", printable(character), "\" is not a hex digit"));
  }

  std::vector<std::string_view> words(std::string_view separators = " \t") const {
    std::vector<std::string_view> found;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
      const std::size_t end = text.find_first_of(separators, start);
      found.push_back(text.substr(start, end - start));
      start = text.find_first_not_of(separators, end);
    }
    return found;
  }
};

/// Appends the bytes of `word` if it is whole pairs of hex digits, and says whether it was.
inline bool append_pairs(std::string_view word, Bytes& bytes) {
  const bool digits = word.find_first_not_of(kHexDigits) == std::string_view::npos;
  if (!digits || word.empty() || word.size() % 2 != 0) return false;
  for (std::size_t i = 0; i < word.size(); i += 2) {
    bytes.push_back(
        static_cast<std::uint8_t>(parse_integer<std::uint64_t>(word.substr(i, 2), 16).value_or(0)));
  }
  return true;
}

inline bool has_0x(std::string_view word) {
  return word.starts_with("0x") || word.starts_with("0X");
}

/// Whether the first line is that of a dump with offsets (xxd, hexdump, od), or of our own table.
bool starts_dump(const Line& line);
bool starts_table(const Line& line);

/// These take the lines that are not blank, and check every offset against the bytes before it.
Result<Bytes> read_dump(std::span<const Line> lines);
Result<Bytes> read_table(std::span<const Line> lines);

}  // namespace hurray::inspect
