// Text files as editors and shells save them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace hurray::inspect {

/// The tools give a meaning to ASCII alone, and that is what remains of UTF-8 or UTF-16 (to which
/// Windows PowerShell redirects) once the byte order mark and the zero bytes are gone.
inline std::string without_byte_order_mark(std::string_view text) {
  std::string plain(
      text.substr(std::min(text.find_first_not_of("\xEF\xBB\xBF\xFE\xFF"), text.size())));
  std::erase(plain, '\0');
  return plain;
}

}  // namespace hurray::inspect
