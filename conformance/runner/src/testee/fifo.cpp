#include "testee/fifo.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "support/text.hpp"

namespace hurray::runner {

Fifo::Fifo(const Path& path, std::uint64_t most) : path_(path), most_(most) {
  if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0) {
    reader_.reset(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  }
  if (reader_.is_open()) writer_.reset(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (!writer_.is_open()) {
    throw CannotRun(
        cat("cannot create the named pipe ", path.string(), ": ", std::strerror(errno)));
  }
  thread_ = std::thread([this] { drain(); });
}

void Fifo::drain() {
  constexpr int kWaitMilliseconds = 10;
  std::uint8_t chunk[1 << 16];
  while (true) {
    const bool is_last = is_stopping_;  // Before the read, so that nothing is left in the pipe.
    const ssize_t size = read(reader_.get(), chunk, sizeof chunk);
    const bool keeps = size > 0 && arrived_.size() <= most_;
    if (keeps) arrived_.insert(arrived_.end(), chunk, chunk + size);
    if (is_last && !keeps) return;
    pollfd pipe = {reader_.get(), POLLIN, 0};
    poll(&pipe, 1, kWaitMilliseconds);
  }
}

void Fifo::stop() {
  is_stopping_ = true;
  writer_.reset();
  if (thread_.joinable()) thread_.join();
}

void Fifo::become_file() {
  stop();
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  write_scratch(path_, arrived_);
}

}  // namespace hurray::runner
