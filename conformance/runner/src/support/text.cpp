#include "support/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

#include "hurray/core/text.hpp"

namespace hurray::runner {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::array<bool, 256> separates = {};  // find_first_of() would search them for every letter.
  for (const char letter : separators) separates[static_cast<unsigned char>(letter)] = true;
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  for (std::size_t end = 0; end <= text.size(); ++end) {
    if (end < text.size() && !separates[static_cast<unsigned char>(text[end])]) continue;
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string joined(const Strings& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i != 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t start = text.find_first_not_of(kSpace);
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(kSpace) - start + 1);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shortened(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  // A character's last three bytes at most are continuations; more than that is not UTF-8.
  std::size_t end = limit;
  while (end > 0 && limit - end < 3 && (text[end] & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string slug(std::string_view text) {
  std::string words;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    words += std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  const std::vector<std::string_view> runs = split(words);
  return joined({runs.begin(), runs.end()}, "-");
}

std::string without_indices(std::string_view field) {
  std::string general;
  bool in_index = false;
  for (const char letter : field) {
    if (letter == ']') in_index = false;
    if (!in_index) general += letter;
    if (letter == '[') in_index = true;
  }
  return general;
}

std::string own_name(std::string_view field) {
  if (field.starts_with("tensor[")) field.remove_prefix(field.find('.') + 1);
  return without_indices(field);
}

std::string gist(std::string_view message) {
  constexpr std::size_t kLongest = 70;
  std::string kept;
  for (const std::string_view word : split(message, " \t\r\n")) {
    if (word.find_first_of("0123456789/\"") == std::string_view::npos) kept += cat(word, " ");
  }
  const std::string words = slug(slug(kept).substr(0, kLongest));
  return words.empty() ? "no-message" : words;
}

bool from_hex(std::string_view text, Bytes& bytes) {
  if (text.size() % 2 != 0) return false;
  bytes.resize(text.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = text.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) return false;
  }
  return true;
}

std::string safe_text(std::string_view text) {
  std::string safe;
  while (true) {
    const std::size_t kept = text.find_first_of("\\\n");
    safe += printable(text.substr(0, kept));
    if (kept == std::string_view::npos) return safe;
    safe += text[kept];
    text.remove_prefix(kept + 1);
  }
}

std::string markup(std::string_view text) {
  const std::string safe = safe_text(text);
  std::string escaped;
  for (std::size_t i = 0; i < safe.size(); ++i) {
    // U+FFFE and U+FFFF are good UTF-8, but XML has no way to write them.
    if (safe[i] == '\xEF' &&
        (safe.compare(i + 1, 2, "\xBF\xBE") == 0 || safe.compare(i + 1, 2, "\xBF\xBF") == 0)) {
      escaped += "&#xFFFD;";
      i += 2;
      continue;
    }
    switch (safe[i]) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += safe[i];
    }
  }
  return escaped;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(word);
  }
  const bool is_safe = safe_text(word) == word;
  std::string quoted = "'";
  for (const char letter : word) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\'') {
      quoted += "'\\''";
    } else if (!is_safe && letter != '\n' && (byte < 0x20 || byte >= 0x7F)) {
      quoted += fmt::format("'\"$(printf '\\{:03o}')\"'", byte);
    } else {
      quoted += letter;
    }
  }
  return quoted + "'";
}

Strings matching(const std::string& pattern, const Names& names) {
  if (names.contains(pattern)) return {pattern};
  const std::string group = pattern.ends_with('/') ? pattern : pattern + '/';
  Strings found;
  for (const std::string& name : names) {
    if (name.starts_with(group) || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) {
      found.push_back(name);
    }
  }
  return found;
}

std::string suggestion(std::string_view word, const Names& names) {
  constexpr std::size_t kMost = 3;
  constexpr std::size_t kLongestWord = 200;
  if (word.empty() || word.size() > kLongestWord) return {};
  const std::size_t limit = std::max<std::size_t>(2, word.size() / 4);
  std::vector<std::pair<std::size_t, std::string>> near;
  for (const std::string& name : names) {
    std::size_t distance = edit_distance(word, name);
    if (name.find(word) != std::string::npos) distance = std::min(distance, limit);
    if (distance <= limit) near.emplace_back(distance, name);
  }
  std::sort(near.begin(), near.end());
  Strings best;
  for (const auto& [distance, name] : near) {
    if (distance == near.front().first && best.size() < kMost) best.push_back(name);
  }
  return best.empty() ? "" : "; did you mean " + joined(best, " or ") + "?";
}

}  // namespace hurray::runner
