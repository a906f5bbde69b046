// An input's bytes, what they are taken for, and how a failure to read them is worded.
#pragma once

#include <string>

#include "hurray/tensor/buffer.hpp"
#include "options.hpp"

namespace hurray::inspect {

struct Input {
  std::string label;  ///< The path, safe for a terminal.
  Buffer data;        ///< Mapped where that is possible, so its size costs nothing.
  Kind kind = Kind::Descriptor;
  bool guessed = true;

  ByteSpan bytes() const { return data.bytes(); }
};

/// Opens `path`, or for "-" standard input. Fails only if there are no bytes to be had.
Result<Input> open_input(const std::string& path, const Options& options);

/// The same for `data` that has been loaded from `path`.
Result<Input> make_input(const std::string& path, Buffer data, const Options& options);

/// `status`, unless it is a failure for which there is a plainer cause: that the input is empty, or
/// is something else than Hurray.
Status explained(const Input& input, const Status& status);

/// Prints an explained() error, and how the input was read where another reading might be meant.
void print_failure(const Input& input, const Error& error);

}  // namespace hurray::inspect
