#pragma once

#include <string_view>

namespace hurray::inspect {

/// Whether `text` matches a shell's `pattern`, byte by byte: `*`, `?`, `[a-z]`, `[!a-z]`,
/// `[[:digit:]]` and `\`. This is POSIX's fnmatch with no flags, which Windows lacks.
bool matches_glob(std::string_view pattern, std::string_view text);

}  // namespace hurray::inspect
