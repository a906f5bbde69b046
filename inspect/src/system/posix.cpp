#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "cli/output.hpp"
#include "system/system.hpp"

namespace hurray::inspect {
namespace {

extern "C" void on_lost_page(int /*signal*/) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kLostPage.data(), kLostPage.size());
  _exit(static_cast<int>(Exit::Trouble));
}

}  // namespace

std::optional<FileState> state_of_file(const std::string& path) {
  struct stat info = {};
  const int failed = path == "-" ? fstat(STDIN_FILENO, &info) : stat(path.c_str(), &info);
  if (failed != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
#ifdef __APPLE__
  const timespec written = info.st_mtimespec;
#else
  const timespec written = info.st_mtim;
#endif
  return FileState{{info.st_dev, info.st_ino},
                   static_cast<std::uint64_t>(info.st_size),
                   {written.tv_sec, written.tv_nsec}};
}

void prepare_process() {
  // `| head` ends the program quietly, also under a parent that ignores the signal.
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  static_cast<void>(std::signal(SIGBUS, on_lost_page));
}

}  // namespace hurray::inspect
