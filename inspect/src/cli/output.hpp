// All that the program writes: standard output as it is produced, the notes and errors that go
// beside it, and files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hurray/core/function_ref.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::inspect {

/// The exit status.
enum class Exit : std::uint8_t {
  Yes = 0,      ///< Read, valid or the same.
  No = 1,       ///< Not readable as Hurray, not valid or different.
  Trouble = 2,  ///< The question could not be asked.
};

/// Writes to standard output. Throws std::system_error if that fails, as on a full disk.
void print(std::string_view text);

/// Hands over what print() has buffered. Throws as print() does.
void flush_output();

/// "note: …" and "error: …" on standard error, after all that was printed before them.
void print_note(std::string_view text);
void print_error(std::string_view text);

/// Replaces `path` with what `write` gives its sink, or if that fails, leaves it as it is.
Status save_output(const std::string& path, FunctionRef<Status(const ByteSink&)> write);

}  // namespace hurray::inspect
