// A write on a device that is held back, and a read that must wait for it.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <vector>

#include "driver.hpp"
#include "lent.hpp"
#include "waiting.hpp"

namespace hurray::host::handoff {

class Race {
 public:
  /// On the request's `device`, with its first buffer as the right bytes. Throws the Refusal
  /// `absent` unless there is such a device, and a missing wait shows on it.
  explicit Race(const Request& request);

  /// Lets the stream go, if it is still held.
  ~Race();
  Race(const Race&) = delete;
  Race& operator=(const Race&) = delete;

  /// Starts the write, and lends its memory in the request's sync mode. The witness tells whether
  /// the buffer was released while the write was held back.
  LentTensor lend(const Request& request);

  /// Holds the later work of `held` back for `time`. Call it at most once, and not with lend().
  void hold(void* held, std::chrono::milliseconds time = kHold);

  /// Starts a copy of `memory` to `target` on `reader`. Returns when that has finished, or when
  /// nothing is held back any more.
  void read_now(void* reader, void* memory, std::uint64_t size);

  /// The bytes in `target`, once the work on `writer` has finished.
  std::vector<std::uint8_t> result(void* writer);

  Driver& driver;
  void* const stream;        ///< The testee's.
  void* const other_stream;  ///< Not held back, nor used by lend() without `other_stream`.
  void* const target;        ///< At first it has the wrong bytes.

 private:
  Race(Driver& device, std::vector<std::uint8_t> bytes);
  static std::unique_ptr<Driver> prove(const std::string& name);
  static Driver& proven_driver(const std::string& name);

  void* filled(const std::vector<std::uint8_t>& bytes);
  void finish(void* queue);

  std::vector<std::uint8_t> right_;
  void* producer_;
  void* source_;  // Has the right bytes.
  void* memory_;  // Has the wrong ones, until the write.
  std::shared_ptr<std::atomic<bool>> is_held_ = std::make_shared<std::atomic<bool>>(false);
  std::future<void> timer_;
};

}  // namespace hurray::host::handoff
