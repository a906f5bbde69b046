// The library's side of a worker: the process in which UCX runs, for one end of one transfer.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/core/result.hpp"
#include "net/ucx/quota.hpp"
#include "net/ucx/worker/protocol.hpp"
#include "os/system.hpp"

namespace hurray::net::ucx {

/// The program of worker/main.cpp, which the build embeds. Empty in a build without UCX.
std::string_view worker_program();

/// Zeros in a file with no name, whose size nobody can change.
Result<os::Fd> memory_file(std::uint64_t size);

class WorkerProcess {
 public:
  /// The worker shares only `memory` with us, and gets `settings` in its environment. It dies with
  /// the thread that starts it.
  static Result<std::unique_ptr<WorkerProcess>> start(Job job, const os::Fd& memory,
                                                      std::vector<std::string> settings);

  WorkerProcess(pid_t id, os::Fd control, Quota::Share share)
      : id_(id), control_(std::move(control)), share_(std::move(share)) {}
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// Makes the epoll descriptor `events` readable while a report is waiting.
  Status announce_to(std::shared_ptr<const os::Fd> events);

  /// Waits for the first report, which no peer has had a hand in.
  Result<Report> await_ready();

  /// The next report, if there is one; a peer may have forged it. A failure or a death is an error.
  Result<std::optional<Report>> next_report();

  void announce_piece();

  /// Ends the process, and with it all access to the memory. Fails if it had died already.
  Status stop();

 private:
  pid_t id_;  // 0 once it has been stopped.
  os::Fd control_;
  Quota::Share share_;
  std::shared_ptr<const os::Fd> events_;
};

}  // namespace hurray::net::ucx
