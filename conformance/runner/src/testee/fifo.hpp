// An output in which a writer cannot seek, for `write_file.unseekable` (docs/operations.md).
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "support/files.hpp"
#include "support/owned_fd.hpp"

namespace hurray::runner {

/// A named pipe that a thread drains. Nothing waits for the testee to open it or to close it.
class Fifo {
 public:
  /// Creates it. Once more than `most` bytes have come, the rest is thrown away.
  Fifo(const Path& path, std::uint64_t most);
  ~Fifo() { stop(); }
  Fifo(const Fifo&) = delete;
  Fifo& operator=(const Fifo&) = delete;

  /// Leaves what has arrived at the path, as a plain file in place of whatever is there.
  void become_file();

 private:
  void drain();
  void stop();

  Path path_;
  std::uint64_t most_;
  OwnedFd reader_;
  OwnedFd writer_;  // Ours, so that the pipe has not ended before the testee opens it.
  Bytes arrived_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace hurray::runner
