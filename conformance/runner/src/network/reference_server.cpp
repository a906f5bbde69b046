#include "network/reference_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "network/socket.hpp"

namespace hurray::runner::network {

std::optional<Path> ReferenceServer::program() {
  try {
    return installed("libexec/hurray/reference-server");
  } catch (const CannotRun&) {
    return std::nullopt;
  }
}

ReferenceServer::ReferenceServer(const Path& program, const Path& fixture, double seconds) {
  int ends[2];
  if (pipe(ends) != 0) throw CannotRun("cannot start the reference server");
  output_.reset(ends[0]);
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  std::signal(SIGCHLD, SIG_DFL);
  id_ = fork();
  if (id_ == 0) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    dup2(ends[1], STDOUT_FILENO);
    // The limit lies between the sizes of the fixture's `matrix` and `large`.
    execl(program.c_str(), program.c_str(), "--allow-put", "--rdma", "--transcode-limit", "4096",
          "--max-message-size", "65536", fixture.c_str(), nullptr);
    _exit(127);
  }
  close(ends[1]);
  try {
    const Deadline deadline(seconds);
    for (char letter = 0; deadline.wait(ends[0], POLLIN) && read(ends[0], &letter, 1) == 1;) {
      if (letter == '\n') return;
      address_ += letter;
    }
    throw CannotRun(program.string() + " did not start");
  } catch (...) {
    kill_now();
    throw;
  }
}

ReferenceServer::~ReferenceServer() { kill_now(); }

void ReferenceServer::kill_now() {
  if (id_ <= 0) return;
  kill(id_, SIGKILL);
  waitpid(std::exchange(id_, -1), nullptr, 0);
}

bool ReferenceServer::stop(double seconds) {
  if (id_ <= 0) return false;
  kill(id_, SIGTERM);
  const Deadline deadline(seconds);
  char ignored[256];
  while (deadline.wait(output_.get(), POLLIN)) {
    if (read(output_.get(), ignored, sizeof ignored) > 0) continue;
    int status = -1;  // Its output ends when it does.
    waitpid(std::exchange(id_, -1), &status, 0);
    return status == 0;
  }
  return false;
}

}  // namespace hurray::runner::network
