#include "hurray/core/stop.hpp"

#include <utility>

namespace hurray {
namespace {

constexpr std::uint64_t kStepsBetweenQuestions = 4096;

thread_local StopScope* innermost_scope = nullptr;

Error stopped_error() { return {ErrorKind::Stopped, "the call was asked to stop"}; }

}  // namespace

StopScope::StopScope(std::function<bool()> requested, std::chrono::milliseconds interval)
    : requested_(std::move(requested)),
      interval_(interval),
      last_asked_(std::chrono::steady_clock::now()),
      outer_(std::exchange(innermost_scope, this)) {}

StopScope::~StopScope() { innermost_scope = outer_; }

void StopScope::ask() {
  last_asked_ = std::chrono::steady_clock::now();
  stopped_ = stopped_ || requested_();
}

Status poll_stop(std::uint64_t steps) {
  for (StopScope* scope = innermost_scope; scope != nullptr; scope = scope->outer_) {
    scope->steps_ += steps;
    if (scope->steps_ >= kStepsBetweenQuestions) {
      scope->steps_ = 0;
      if (std::chrono::steady_clock::now() - scope->last_asked_ >= scope->interval_) scope->ask();
    }
    if (scope->stopped_) return stopped_error();
  }
  return {};
}

bool has_stop_scope() { return innermost_scope != nullptr; }

Status check_stop() {
  for (StopScope* scope = innermost_scope; scope != nullptr; scope = scope->outer_) {
    scope->ask();
    if (scope->stopped_) return stopped_error();
  }
  return {};
}

}  // namespace hurray
