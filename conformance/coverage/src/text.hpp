// Small helpers for the text files that coverage reads.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hurray::conformance::coverage {

/// The whole file. Throws std::runtime_error if it cannot be read.
std::string read_text(const std::filesystem::path& file);

/// The file's lines, without their LF or CRLF. Throws as `read_text` does.
std::vector<std::string> read_lines(const std::filesystem::path& file);

/// The pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// Where `word` stands in `text` with no letter, digit or underscore beside it.
std::vector<std::size_t> find_word(std::string_view text, std::string_view word);

/// "file:line", as compilers write it.
std::string file_line(const std::filesystem::path& file, std::size_t line);

}  // namespace hurray::conformance::coverage
