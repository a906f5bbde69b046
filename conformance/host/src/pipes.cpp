#include "pipes.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace hurray::host {
namespace {

const char* name_of(Status status) {
  switch (status) {
    case Status::kAccept: return "accept";
    case Status::kReject: return "reject";
    case Status::kUnsupported: return "unsupported";
    case Status::kCrash: break;
  }
  return "crash";
}

}  // namespace

Pipes::Pipes() : streams_(os::take_standard_streams()) {
  // What a testee prints just before it crashes is what its author most wants to read.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::setvbuf(streams_.in, input_buffer_.data(), _IOFBF, input_buffer_.size());
}

Pipes::~Pipes() {
  std::fclose(streams_.in);
  std::fclose(streams_.out);
}

std::optional<std::string> Pipes::read_line() {
  std::string line;
  // A line can be megabytes long, and is text: it has no NUL.
  for (char piece[1 << 16]; !line.ends_with('\n'); line += piece) {
    if (std::fgets(piece, sizeof piece, streams_.in) == nullptr) break;
  }
  if (line.empty()) return std::nullopt;
  if (line.ends_with('\n')) line.pop_back();
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::optional<Request> Pipes::read() {
  std::optional<std::string> line = read_line();
  while (line && line->empty()) line = read_line();
  if (!line) return std::nullopt;

  Request request{*line, {}};
  while ((line = read_line()) && !line->empty()) {
    const std::size_t equals = line->find('=');
    if (equals == std::string::npos) {
      throw std::runtime_error("expected name=value or an empty line, got: " + line->substr(0, 60));
    }
    request.values[line->substr(0, equals)] = line->substr(equals + 1);
  }
  return request;
}

void Pipes::write(const Reply& reply) {
  std::string text;
  for (const auto& [name, value] : reply.values) {
    text.append(name).append("=").append(value).append("\n");
  }
  std::string last = name_of(reply.status);
  if (!reply.message.empty()) last.append(" ").append(reply.message);
  std::ranges::replace_if(last, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  text.append(last).append("\n");
  if (std::fwrite(text.data(), 1, text.size(), streams_.out) != text.size() ||
      std::fflush(streams_.out) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the reply");
  }
}

}  // namespace hurray::host
