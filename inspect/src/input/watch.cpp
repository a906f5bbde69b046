#include "input/watch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "cli/output.hpp"

namespace hurray::inspect {
namespace {

extern "C" void on_lost_page(int /*signal*/) {
  constexpr std::string_view kMessage =
      "\nerror: the input changed while it was read: it has shrunk, or its disk has failed\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(static_cast<int>(Exit::Trouble));
}

}  // namespace

std::optional<FileWatch::State> FileWatch::state_of(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::error_code ignored;
  return State{status.st_ino, static_cast<std::uintmax_t>(status.st_size),
               std::filesystem::last_write_time(path, ignored)};
}

std::optional<FileWatch> FileWatch::start(const std::string& path) {
  const std::string file = path == "-" ? "/dev/stdin" : path;
  const std::optional<State> state = state_of(file);
  return state ? std::optional(FileWatch(file, *state)) : std::nullopt;
}

bool FileWatch::has_changed() const {
  const std::optional<State> now = state_of(path_);
  return now && now->inode == state_.inode &&
         (now->size != state_.size || now->written != state_.written);
}

void exit_when_input_shrinks() { static_cast<void>(std::signal(SIGBUS, on_lost_page)); }

}  // namespace hurray::inspect
