// The two lengths of time in these checks.
#pragma once

#include <chrono>
#include <thread>

namespace hurray::host::handoff {

/// How long the host holds a stream or a segment back, to give a wrong testee time to show itself.
/// A right one passes whatever this is.
inline constexpr std::chrono::milliseconds kHold(250);

/// How long a testee has to do what it may do on another thread.
inline constexpr std::chrono::milliseconds kPatience(4000);

/// Whether `is_so` becomes true within `time`. This counts naps and reads no clock, so the time
/// stretches while the process is stopped or starved.
bool comes_true(std::chrono::milliseconds time, const auto& is_so) {
  constexpr std::chrono::milliseconds kNap(2);
  for (; !is_so(); time -= kNap) {
    if (time < kNap) return false;
    std::this_thread::sleep_for(kNap);
  }
  return true;
}

}  // namespace hurray::host::handoff
