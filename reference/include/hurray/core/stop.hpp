// Stopping a long call: for Ctrl-C, a deadline, or a client that has left.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "hurray/core/result.hpp"

namespace hurray {

/// While a scope lives, the library's long loops on the thread that made it ask `requested` now and
/// then, at most once in each `interval`. Once it has said true, they fail with ErrorKind::Stopped.
/// It is called on that thread alone, also when a conversion has others, and must not throw. Scopes
/// nest, and an outer one still applies.
class StopScope {
 public:
  /// Takes effect at once. Destroy scopes on the thread that made them, in the reverse order.
  explicit StopScope(std::function<bool()> requested, std::chrono::milliseconds interval = {});
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  friend Status poll_stop(std::uint64_t steps);
  friend Status check_stop();

  void ask();

  std::function<bool()> requested_;
  std::chrono::milliseconds interval_;
  std::chrono::steady_clock::time_point last_asked_;
  std::uint64_t steps_ = 0;
  bool stopped_ = false;
  StopScope* outer_;
};

/// For a long loop: counts `steps` of work, each about an element's or 64 bytes' worth, and asks
/// this thread's scopes after every few thousand.
Status poll_stop(std::uint64_t steps = 1);

/// Asks this thread's scopes now: for a wait that was interrupted or has timed out.
Status check_stop();

/// Whether this thread has a scope, so that a wait should wake now and then to check.
bool has_stop_scope();

}  // namespace hurray
