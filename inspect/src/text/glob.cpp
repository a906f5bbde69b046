#include "text/glob.hpp"

#include <cwctype>
#include <optional>
#include <string>

namespace hurray::inspect {
namespace {

// Takes one character off `pattern`, with the backslash that may quote it.
unsigned char take_literal(std::string_view& pattern) {
  if (pattern.size() > 1 && pattern[0] == '\\') pattern.remove_prefix(1);
  const char letter = pattern[0];
  pattern.remove_prefix(1);
  return static_cast<unsigned char>(letter);
}

// Takes a character, a range or a class off `set`, and gives whether `letter` is in it.
bool take_member(std::string_view& set, unsigned char letter) {
  if (const std::size_t end = set.starts_with("[:") ? set.find(":]", 2) : set.npos;
      end != set.npos) {
    const std::string name(set.substr(2, end - 2));
    set.remove_prefix(end + 2);
    return letter < 0x80 && std::iswctype(letter, std::wctype(name.c_str())) != 0;
  }
  const unsigned char first = take_literal(set);
  if (set.size() < 2 || set[0] != '-' || set[1] == ']') return letter == first;
  set.remove_prefix(1);
  const unsigned char last = take_literal(set);
  return first <= letter && letter <= last;
}

// Takes a `[...]` off `pattern`, and gives whether `letter` is in it. None if it is never closed.
std::optional<bool> take_set(std::string_view& pattern, unsigned char letter) {
  std::string_view set = pattern.substr(1);
  const bool negated = set.starts_with('!') || set.starts_with('^');
  if (negated) set.remove_prefix(1);
  bool found = false;
  while (!set.empty()) {
    found = take_member(set, letter) || found;  // The first member may be a `]`.
    if (set.starts_with(']')) {
      pattern = set.substr(1);
      return found != negated;
    }
  }
  return std::nullopt;
}

// Takes what stands for one character off `pattern`, and gives whether that is `letter`.
bool take_one(std::string_view& pattern, unsigned char letter) {
  if (pattern[0] == '[') {
    if (const std::optional<bool> found = take_set(pattern, letter)) return *found;
  }
  const bool is_any = pattern[0] == '?';
  return take_literal(pattern) == letter || is_any;
}

}  // namespace

bool matches_glob(std::string_view pattern, std::string_view text) {
  // After a mismatch the latest `*` takes one more character. An earlier one never needs to.
  std::optional<std::string_view> after_star;
  std::string_view starred_text;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = pattern;
      starred_text = text;
    } else if (!pattern.empty() && take_one(pattern, static_cast<unsigned char>(text[0]))) {
      text.remove_prefix(1);
    } else if (after_star) {
      starred_text.remove_prefix(1);
      pattern = *after_star;
      text = starred_text;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == pattern.npos;
}

}  // namespace hurray::inspect
