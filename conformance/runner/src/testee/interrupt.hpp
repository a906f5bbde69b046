// Ctrl-C and its kin unwind the stack, so that no child and no scratch file is left behind.
#pragma once

namespace hurray::runner {

/// What throw_if_interrupted() throws. Somebody must catch it, or the stack is not unwound.
struct Interrupted {};

/// While one lives, SIGINT, SIGTERM, SIGHUP and SIGQUIT are only noted, and SIGPIPE is ignored. Its
/// end delivers a noted signal. Declare it before whatever needs cleaning up.
class InterruptScope {
 public:
  InterruptScope();
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
};

void throw_if_interrupted();

}  // namespace hurray::runner
