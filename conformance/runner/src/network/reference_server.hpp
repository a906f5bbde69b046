// The reference's own server, as a child process on an ephemeral loopback port.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/owned_fd.hpp"

namespace hurray::runner::network {

/// Start it before a Testee, which would otherwise take it for a process of its own.
class ReferenceServer {
 public:
  /// The program, if it was built.
  static std::optional<Path> program();

  /// Throws CannotRun unless it names its address within `seconds`.
  ReferenceServer(const Path& program, const Path& fixture, double seconds);
  ~ReferenceServer();
  ReferenceServer(const ReferenceServer&) = delete;
  ReferenceServer& operator=(const ReferenceServer&) = delete;

  const std::string& address() const { return address_; }

  /// Whether SIGTERM ended it with status 0, in time.
  bool stop(double seconds);

 private:
  void kill_now();

  pid_t id_ = -1;
  OwnedFd output_;
  std::string address_;
};

}  // namespace hurray::runner::network
