// Text files as editors and shells save them.
#pragma once

#include <string>
#include <string_view>

namespace hurray::inspect {

/// `text` without its byte order mark. UTF-16, to which Windows PowerShell redirects, becomes
/// ASCII, with '?' for every other character: the tools give a meaning to none of those.
inline std::string without_byte_order_mark(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) return std::string(text.substr(3));
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return std::string(text);
  const std::size_t low = text[0] == '\xFF' ? 0 : 1;
  std::string ascii;
  for (std::size_t i = 2; i + 1 < text.size(); i += 2) {
    const bool is_ascii = text[i + 1 - low] == 0 && (text[i + low] & 0x80) == 0;
    ascii += is_ascii ? text[i + low] : '?';
  }
  return ascii;
}

}  // namespace hurray::inspect
