// An input's bytes, what they are taken for, and how a failure to read them is worded.
#pragma once

#include <optional>
#include <string>

#include "cli/options.hpp"
#include "hurray/tensor/buffer.hpp"
#include "input/watch.hpp"

namespace hurray::inspect {

struct Input {
  std::string label;  ///< The path, safe for a terminal.
  Buffer data;        ///< Mapped where that is possible, so its size costs nothing.
  Kind kind = Kind::Descriptor;
  bool guessed = true;
  std::optional<FileWatch> watch = {};

  ByteSpan bytes() const { return data.bytes(); }

  /// Fails if the file has been written to since it was opened.
  Status check_unchanged() const;
};

/// Opens `path`, or for "-" standard input. Fails only if there are no bytes to be had.
Result<Input> open_input(const std::string& path, const Options& options);

/// The same for `data` that has been loaded from `path`.
Result<Input> make_input(const std::string& path, Buffer data, const Options& options);

/// `status`, unless it is a failure for which there is a plainer cause: that the input is empty, or
/// is something else than Hurray.
Status explained(const Input& input, const Status& status);

/// Prints an error of the input.
void print_failure(const Input& input, const Error& error);

/// After the errors, of which this is the first: how else the input might be read or saved.
void print_advice(const Input& input, const Error& error);

}  // namespace hurray::inspect
