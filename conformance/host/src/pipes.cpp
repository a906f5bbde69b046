#include "pipes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace hurray::host {
namespace {

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

std::FILE* duplicate(int descriptor, const char* mode) {
  // Close-on-exec, or a program that the testee starts would keep the pipes open after a crash.
  std::FILE* file = fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), mode);
  if (file == nullptr) fail("cannot take over standard input and output");
  return file;
}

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

Pipes::Pipes() : in_(duplicate(STDIN_FILENO, "r")), out_(duplicate(STDOUT_FILENO, "w")) {
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0) fail("cannot open /dev/null");
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) dup2(nothing, STDOUT_FILENO);
  if (nothing > STDERR_FILENO) close(nothing);
  // What a testee prints just before it crashes is what its author most wants to read.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

Pipes::~Pipes() {
  std::free(line_);
  std::fclose(in_);
  std::fclose(out_);
}

std::optional<std::string> Pipes::read_line() {
  const ssize_t size = getline(&line_, &line_capacity_, in_);
  if (size < 0) return std::nullopt;
  std::string_view line(line_, static_cast<std::size_t>(size));
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return std::string(line);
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
  if (std::fwrite(text.data(), 1, text.size(), out_) != text.size() || std::fflush(out_) != 0) {
    fail("cannot write the reply");
  }
}

}  // namespace hurray::host
