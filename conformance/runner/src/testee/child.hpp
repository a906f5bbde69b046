// One run of a testee's process, under caps on time, memory and output.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "support/owned_fd.hpp"
#include "support/text.hpp"
#include "testee/process_tree.hpp"
#include "testee/protocol.hpp"

namespace hurray::runner {

struct Caps {
  double seconds = 10;              ///< For one request, from its first byte to the reply's last.
  double start_seconds = 30;        ///< For starting and answering `hello`.
  std::uint64_t memory_mib = 2048;  ///< Resident, over the whole process tree.
  std::uint64_t reply_mib = 64;
  unsigned give_up_after = 10;  ///< Cases in a row that pass one of the others; 0 for no limit.
};

struct Exchange {
  Reply reply;
  bool ended = false;   ///< The process is gone, and the reply says why.
  bool capped = false;  ///< It was killed for passing a limit.
  bool unread = false;  ///< It ended without having read any of the request.
};

/// How a process ended.
struct Ending {
  bool by_signal = false;
  bool clean = false;
  std::string text;  ///< "exited with status 3"
};

/// Needs an InterruptScope, for SIGPIPE. Only one may live at a time, as ProcessTree says.
class Child {
 public:
  Child(const Strings& arguments, const Caps& caps);
  ~Child() { kill(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  Exchange exchange(const Request& request, double seconds);

  /// Ends its input and gives it a moment to exit. Nothing if it is still running then.
  std::optional<Ending> finish();

  /// The last lines of its standard error since the latest request was sent.
  std::string log() const;

 private:
  using Clock = std::chrono::steady_clock;

  /// Waits briefly, sends what it can of `unsent`, keeps the log, and gives what was printed.
  std::string pump(std::string_view& unsent);
  bool has_read_nothing_of(std::size_t sent) const;
  bool exceeds_memory();
  std::optional<Ending> ending() const;
  void kill();

  Caps caps_;
  ProcessTree tree_;
  pid_t id_ = -1;
  OwnedFd input_;
  OwnedFd their_input_;  // Only Linux tells the writing end of a pipe how much is unread.
  OwnedFd output_;
  OwnedFd errors_;
  bool input_broken_ = false;
  std::string log_;
  Clock::time_point next_memory_check_;
};

}  // namespace hurray::runner
