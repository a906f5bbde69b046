// The pipe protocol (docs/operations.md), without any I/O.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hurray::runner {

bool is_value_name(std::string_view name);

struct Request {
  std::string operation;
  std::vector<std::pair<std::string, std::string>> values = {};
  unsigned allowance = 1;  ///< The caps on time and on the reply are multiplied by it.

  std::string to_text() const;
};

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Hashed, since the contents of a large case have a million names that all start alike.
using ReplyValues = std::unordered_map<std::string, std::string, NameHash, std::equal_to<>>;

struct Reply {
  /// The protocol's four, and Timeout. Crash is also a death, a cap passed or a broken protocol.
  enum class Status : std::uint8_t { Accept, Reject, Unsupported, Crash, Timeout };

  Status status = Status::Crash;
  std::string message = {};
  ReplyValues values = {};
  std::string log = {};  ///< After a crash or a timeout: the end of the testee's standard error.

  bool broke() const { return status == Status::Crash || status == Status::Timeout; }

  /// The value called `name`; empty if there is none.
  std::string_view value(std::string_view name) const;
};

std::string_view name(Reply::Status status);

/// Reads one reply, in pieces of any size. CRLF and empty lines are let through.
class ReplyParser {
 public:
  enum class State : std::uint8_t { Reading, Complete, Malformed, TooLong };

  explicit ReplyParser(std::size_t max_bytes) : room_(max_bytes) {}

  void feed(std::string_view bytes);
  State state() const { return state_; }

  /// When Complete, the reply. When Malformed, a Crash that says what was wrong.
  Reply take() { return std::move(reply_); }

  /// What has come since the last line feed.
  const std::string& unfinished_line() const { return line_; }

 private:
  void parse_line(std::string_view line);
  void refuse(std::string_view complaint, std::string_view line);

  std::size_t room_;
  State state_ = State::Reading;
  std::string line_;
  Reply reply_;
};

}  // namespace hurray::runner
