#include "testee/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace hurray::runner {
namespace {

// Some runtimes start their output with one.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr std::size_t kLongestMessage = 1000;
constexpr std::size_t kBytesPerValue = 128;  // What a map's node costs, however short the line.

}  // namespace

bool is_value_name(std::string_view name) {
  for (const char c : name) {
    const bool is_alphanumeric =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!is_alphanumeric && c != '_' && c != '.' && c != '-' && c != '[' && c != ']') return false;
  }
  return !name.empty();
}

std::string Request::to_text() const {
  std::size_t size = operation.size() + 2;
  for (const auto& [name, value] : values) size += name.size() + value.size() + 2;
  std::string text;
  text.reserve(size);
  text.append(operation).append("\n");
  for (const auto& [name, value] : values) {
    text.append(name).append("=").append(value).append("\n");
  }
  text += '\n';
  return text;
}

std::string_view Reply::value(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? std::string_view() : found->second;
}

std::string_view name(Reply::Status status) {
  constexpr std::string_view kNames[] = {"accept", "reject", "unsupported", "crash", "timeout"};
  return kNames[static_cast<int>(status)];
}

void ReplyParser::feed(std::string_view bytes) {
  while (state_ == State::Reading && !bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    const std::size_t used = end == std::string_view::npos ? bytes.size() : end + 1;
    if (used > room_) {
      state_ = State::TooLong;
      return;
    }
    room_ -= used;
    line_ += bytes.substr(0, end);
    bytes.remove_prefix(used);
    if (end == std::string_view::npos) return;
    if (line_.ends_with('\r')) line_.pop_back();
    if (line_.starts_with(kByteOrderMark)) line_.erase(0, kByteOrderMark.size());
    if (!line_.empty()) parse_line(line_);
    line_.clear();
  }
  if (state_ == State::Complete && !trimmed(bytes).empty()) {
    refuse("wrote more after the status", split(trimmed(bytes), "\r\n").front());
  }
}

void ReplyParser::parse_line(std::string_view line) {
  using Status = Reply::Status;
  const std::string_view word = line.substr(0, line.find(' '));
  for (const Status status : {Status::Accept, Status::Reject, Status::Unsupported, Status::Crash}) {
    if (word != name(status)) continue;
    reply_.status = status;
    reply_.message = shortened(trimmed(line.substr(word.size())), kLongestMessage);
    state_ = State::Complete;
    return;
  }
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos || !is_value_name(line.substr(0, equals))) {
    refuse("wrote a line that is neither name=value nor a status", line);
    return;
  }
  room_ -= std::min(room_, kBytesPerValue - std::min(kBytesPerValue, line.size()));
  reply_.values.insert_or_assign(std::string(line.substr(0, equals)), line.substr(equals + 1));
}

void ReplyParser::refuse(std::string_view complaint, std::string_view line) {
  reply_ = {Reply::Status::Crash,
            fmt::format("broke the protocol: it {}: \"{}\" (logs belong on standard error)",
                        complaint, shortened(line, 120))};
  state_ = State::Malformed;
}

}  // namespace hurray::runner
