#include "net/ucx/worker_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "hurray/core/text.hpp"
#include "os/posix/calls.hpp"

namespace hurray::net::ucx {
namespace {

constexpr auto kStartTimeout = std::chrono::seconds(20);

constinit Quota running_workers("workers for UCX", 128);

// All that a worker gets of our environment: where UCX is, and what a site must tell it. It is read
// once, before a server has threads that a setenv() could disturb.
const std::vector<std::string>& inherited_settings() {
  static const std::vector<std::string> settings = [] {
    std::vector<std::string> found;
    for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      for (const char* prefix : {"LD_LIBRARY_PATH=", "UCX_IB_", "UCX_TCP_PORT_RANGE="}) {
        if (std::string_view(*entry).starts_with(prefix)) found.emplace_back(*entry);
      }
    }
    return found;
  }();
  return settings;
}

// A copy that handing the worker its own descriptors cannot overwrite.
os::Fd out_of_the_way(const os::Fd& fd) {
  return os::Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, kMemoryFd + 1));
}

// Run from memory, the program is found wherever the library has been linked or moved to.
Result<os::Fd> program_file() {
  const std::string_view program = worker_program();
  if (program.empty()) {
    return Error(ErrorKind::Unsupported,
                 "this build has no UCX, which needs libucx-dev on x86-64 or arm64");
  }
  HURRAY_ASSIGN(const os::Fd file, memory_file(program.size()));
  if (std::cmp_not_equal(write(file.get(), program.data(), program.size()), program.size()))
    return os::system_error("write UCX's worker");
  return out_of_the_way(file);
}

Result<pid_t> spawn(const os::Fd& control, const os::Fd& memory,
                    std::vector<std::string> settings) {
  HURRAY_ASSIGN(const os::Fd program, program_file());
  settings.insert(settings.end(), inherited_settings().begin(), inherited_settings().end());
  std::vector<char*> environment;
  for (std::string& setting : settings) environment.push_back(setting.data());
  environment.push_back(nullptr);
  std::string name = "hurray-ucx-worker";
  const std::array<char*, 2> arguments = {name.data(), nullptr};
  const std::string path = os::proc_path(program);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // In a process group of its own, it does not get a Ctrl-C that its parent handles.
  int failure = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  if (failure == 0) failure = posix_spawn_file_actions_adddup2(&files, control.get(), kControlFd);
  if (failure == 0) failure = posix_spawn_file_actions_adddup2(&files, memory.get(), kMemoryFd);
  for (int fd = 0; fd <= STDERR_FILENO && failure == 0; ++fd)
    failure = posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  pid_t id = 0;
  if (failure == 0) {
    failure =
        posix_spawn(&id, path.c_str(), &files, &attributes, arguments.data(), environment.data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure == 0) return id;
  errno = failure;
  return os::system_error("start UCX's worker");
}

Error worker_died() { return {ErrorKind::Refused, "UCX's worker has died"}; }

}  // namespace

Result<os::Fd> memory_file(std::uint64_t size) {
  // glibc has no function for it before 2.27.
  os::Fd file(
      static_cast<int>(syscall(SYS_memfd_create, "hurray-ucx", MFD_CLOEXEC | MFD_ALLOW_SEALING)));
  if (!file.is_open() || ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return os::system_error("create memory for UCX");
  }
  return file;
}

Result<std::unique_ptr<WorkerProcess>> WorkerProcess::start(Job job, const os::Fd& memory,
                                                            std::vector<std::string> settings) {
  HURRAY_ASSIGN(Quota::Share share, running_workers.take());
  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return os::system_error("start UCX's worker");
  os::Fd ours(ends[0]);
  const os::Fd theirs(ends[1]);
  job.parent = getpid();
  if (send(ours.get(), &job, sizeof job, MSG_DONTWAIT) < 0)
    return os::system_error("start UCX's worker");
  HURRAY_ASSIGN(const pid_t id,
                spawn(out_of_the_way(theirs), out_of_the_way(memory), std::move(settings)));
  return std::make_unique<WorkerProcess>(id, std::move(ours), std::move(share));
}

WorkerProcess::~WorkerProcess() {
  static_cast<void>(stop());
  // Closing is not enough while a forked child has the socket too.
  if (events_) epoll_ctl(events_->get(), EPOLL_CTL_DEL, control_.get(), nullptr);
}

Status WorkerProcess::announce_to(std::shared_ptr<const os::Fd> events) {
  epoll_event readable = {.events = EPOLLIN, .data = {}};
  if (epoll_ctl(events->get(), EPOLL_CTL_ADD, control_.get(), &readable) != 0)
    return os::system_error("wait for UCX's worker");
  events_ = std::move(events);
  return {};
}

Result<Report> WorkerProcess::await_ready() {
  HURRAY_TRY(os::wait_for(control_.get(), POLLIN, kStartTimeout));
  HURRAY_ASSIGN(const std::optional<Report> report, next_report());
  if (report) return *report;
  return Error(ErrorKind::TimedOut, "UCX's worker has not started in time");
}

Result<std::optional<Report>> WorkerProcess::next_report() {
  Report report;
  const auto receive = [&] { return recv(control_.get(), &report, sizeof report, MSG_DONTWAIT); };
  ssize_t size = receive();
  // A worker that leaves pieces unread resets the socket, and its last words come after that.
  if (size < 0 && errno == ECONNRESET) size = receive();
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  if (size != sizeof report) return worker_died();
  if (report.kind != Report::Kind::Failed) return report;
  const std::string reason(report.reason.begin(), std::ranges::find(report.reason, '\0'));
  return Error(ErrorKind::Refused, cat("UCX ", printable(reason)));
}

// If the worker has gone, next_report() says so.
void WorkerProcess::announce_piece() { send(control_.get(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

Status WorkerProcess::stop() {
  // The program that we are part of may have reaped it, and then the id is no longer ours to kill.
  const pid_t id = std::exchange(id_, 0);
  if (id == 0 || waitpid(id, nullptr, WNOHANG) != 0) return worker_died();
  if (kill(id, SIGKILL) != 0) return os::system_error("end UCX's worker");
  while (waitpid(id, nullptr, 0) == -1 && errno == EINTR) continue;
  return {};
}

}  // namespace hurray::net::ucx
