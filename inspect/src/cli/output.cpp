#include "cli/output.hpp"

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "hurray/core/text.hpp"
#include "hurray/io/atomic_file.hpp"

namespace hurray::inspect {
namespace {

[[noreturn]] void fail() {
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void print_aside(std::string_view label, std::string_view text) {
  flush_output();
  const std::string line = cat(label, ": ", text, "\n");
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail();
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail();
}

void print_note(std::string_view text) { print_aside("note", text); }
void print_error(std::string_view text) { print_aside("error", text); }

Status save_output(const std::string& path, FunctionRef<Status(const ByteSink&)> write) {
  HURRAY_ASSIGN(AtomicFile file, AtomicFile::create(path));
  HURRAY_TRY(write(file.sink()));
  return file.commit();
}

}  // namespace hurray::inspect
