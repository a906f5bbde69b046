// Text: splitting, hex, quoting, and making a testee's words harmless.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/core/bytes.hpp"
#include "hurray/core/text.hpp"

namespace hurray::runner {

using Strings = std::vector<std::string>;
using Names = std::set<std::string, std::less<>>;

/// The non-empty runs of `text` between any of `separators`. They point into `text`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " ");

std::string joined(const Strings& parts, std::string_view separator);
std::string_view trimmed(std::string_view text);

/// "1 case", "2 cases".
std::string counted(std::size_t count, std::string_view noun);

/// At most `limit` bytes of `text`, and "..." if that cut it.
std::string shortened(std::string_view text, std::size_t limit);

/// The letters and digits of `text` in lower case, with one "-" between their runs.
std::string slug(std::string_view text);

/// "buffer[2].alignment" as "buffer[].alignment".
std::string without_indices(std::string_view field);

/// "tensor[2].shape[0]" as "shape[]".
std::string own_name(std::string_view field);

/// A message as a slug, without the numbers, paths and quotations that differ between inputs.
std::string gist(std::string_view message);

/// False if `text` is not pairs of hex digits.
bool from_hex(std::string_view text, Bytes& bytes);

/// `text` with escapes for whatever a terminal would obey. Line feeds and backslashes stay.
std::string safe_text(std::string_view text);

/// safe_text(), fit for an element or an attribute of HTML or XML.
std::string markup(std::string_view text);

/// One word for a POSIX shell, in characters that safe_text() leaves alone.
std::string shell_word(std::string_view word);

/// `pattern` itself if it is among `names`. Else those that match it as a glob, or lie in the group
/// that it names, as "a/b/c" does in "a/b".
Strings matching(const std::string& pattern, const Names& names);

/// "; did you mean a or b?" with the names nearest to `word`, or nothing if none is near.
std::string suggestion(std::string_view word, const Names& names);

}  // namespace hurray::runner
