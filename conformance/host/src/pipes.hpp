// The testee's end of the pipe protocol.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "message.hpp"
#include "system/system.hpp"

namespace hurray::host {

/// Takes over the process's standard input and output for the protocol. Afterwards, code that
/// prints to standard output reaches standard error, and code that reads finds no input.
class Pipes {
 public:
  Pipes();
  ~Pipes();
  Pipes(const Pipes&) = delete;
  Pipes& operator=(const Pipes&) = delete;

  /// The next request, or nothing when the input has ended. Throws on a malformed one.
  std::optional<Request> read();

  void write(const Reply& reply);

 private:
  std::optional<std::string> read_line();

  os::Streams streams_;
  std::array<char, 1 << 16> input_buffer_ = {};  // The usual one wakes the runner for every page.
};

}  // namespace hurray::host
