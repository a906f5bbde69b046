// Reading and writing a descriptor that may be a file, a pipe or a socket.
#include "hurray/io/transfer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "hurray/core/stop.hpp"
#include "os/huge_pages.hpp"
#include "os/posix/calls.hpp"
#include "stream/common.hpp"

namespace hurray {
namespace {

using std::chrono::milliseconds;

// A large part starts a system call, and so a page of a pipe. After a descriptor it would lie a few
// bytes out of line with the reader's buffer, and some processors then copy at under half speed.
constexpr std::size_t kLargePart = std::size_t{256} << 10;

// One direction of a descriptor. A call that blocks cannot be stopped, so under a StopScope the
// waiting is done beforehand, by poll.
class Channel {
 public:
  Channel(int fd, short event) : fd_(fd), event_(event) {
    struct stat info{};
    if (::fstat(fd, &info) == 0) type_ = info.st_mode;
  }

  int fd() const { return fd_; }
  bool is_file() const { return S_ISREG(type_); }

  Result<std::size_t> read(MutableByteSpan target) {
    if (std::exchange(last_end_, target.data() + target.size()) != target.data() + target.size()) {
      prefer_huge_pages(target);
    }
    return transfer(
        [&] { return ::read(fd_, target.data(), std::min(target.size(), io::kStepSize)); });
  }

  Status write(std::span<const ByteSpan> parts) const {
    std::size_t done = 0;  // Of the first part.
    while (!parts.empty()) {
      HURRAY_ASSIGN(const std::size_t count, transfer([&] { return write_some(parts, done); }));
      for (done += count; !parts.empty() && done >= parts[0].size(); parts = parts.subspan(1)) {
        done -= parts[0].size();
      }
    }
    return {};
  }

 private:
  const char* action() const { return event_ == POLLIN ? "read" : "write"; }
  Error timed_out() const { return {ErrorKind::Io, cat("cannot ", action(), ": timed out")}; }
  bool blocks() const { return (::fcntl(fd_, F_GETFL) & O_NONBLOCK) == 0; }

  // Makes `call` until it has moved some bytes, or has found the end.
  Result<std::size_t> transfer(FunctionRef<ssize_t()> call) const {
    const bool must_not_block = has_stop_scope() && !is_file();
    for (bool waits = must_not_block;; waits = true) {
      if (waits) HURRAY_TRY(wait());
      const ssize_t count = call();
      if (count >= 0) {
        HURRAY_TRY(poll_stop(static_cast<std::size_t>(count) / 64));
        return static_cast<std::size_t>(count);
      }
      if (errno == EINTR) continue;
      if (errno != EAGAIN && errno != EWOULDBLOCK) return os::system_error(action());
      // From a call that blocks, this can only be the socket's own timeout.
      if (!must_not_block && blocks()) return timed_out();
    }
  }

  Status wait() const {
    milliseconds timeout = milliseconds::max();
    timeval own{};
    socklen_t size = sizeof own;
    const int option = event_ == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO;
    if (S_ISSOCK(type_) && ::getsockopt(fd_, SOL_SOCKET, option, &own, &size) == 0 &&
        (own.tv_sec != 0 || own.tv_usec != 0) && blocks()) {
      timeout = std::chrono::seconds(own.tv_sec) + milliseconds(own.tv_usec / 1000);
    }
    HURRAY_ASSIGN(const bool ready, os::wait_for(fd_, event_, timeout));
    return ready ? Status{} : timed_out();
  }

  // What a pipe that is ready takes without blocking. Its first and last page may be part full.
  std::size_t room_in_pipe() const {
    int room = PIPE_BUF;
#ifdef F_GETPIPE_SZ
    if (int queued = 0; ::ioctl(fd_, FIONREAD, &queued) == 0) {
      const int slack = queued > 0 ? 2 * static_cast<int>(os::page_size()) : 0;
      room = std::max(room, ::fcntl(fd_, F_GETPIPE_SZ) - queued - slack);
    }
#endif
    return static_cast<std::size_t>(room);
  }

  // What a socket that is ready takes without blocking. macOS ignores MSG_DONTWAIT when it sends.
  std::size_t room_in_socket() const {
#ifdef __APPLE__
    int room = 0;
    socklen_t size = sizeof room;
    if (blocks() && ::getsockopt(fd_, SOL_SOCKET, SO_SNDLOWAT, &room, &size) == 0 && room > 0) {
      return static_cast<std::size_t>(room);
    }
#endif
    return io::kStepSize;
  }

  ssize_t write_some(std::span<const ByteSpan> parts, std::size_t done) const {
    std::array<iovec, 64> batch;
    std::size_t used = 0;
    std::size_t room = io::kStepSize;
    if (has_stop_scope() && S_ISFIFO(type_)) room = room_in_pipe();
    if (has_stop_scope() && S_ISSOCK(type_)) room = room_in_socket();
    for (; used < std::min(batch.size(), parts.size()) && room > 0; ++used) {
      const ByteSpan part = parts[used].subspan(used == 0 ? done : 0);
      if (used > 0 && part.size() >= kLargePart) break;
      batch[used] = {const_cast<std::uint8_t*>(part.data()), std::min(part.size(), room)};
      room -= batch[used].iov_len;
    }
    if (!has_stop_scope() || !S_ISSOCK(type_))
      return ::writev(fd_, batch.data(), static_cast<int>(used));
    msghdr message{};
    message.msg_iov = batch.data();
    message.msg_iovlen = static_cast<decltype(message.msg_iovlen)>(used);
    return ::sendmsg(fd_, &message, MSG_DONTWAIT);
  }

  int fd_;
  short event_;
  mode_t type_ = S_IFREG;  // So that a bad descriptor fails in the call, and is not waited for.
  const std::uint8_t* last_end_ = nullptr;  // Of the buffer that is being filled.
};

#ifdef F_SETNOSIGPIPE

// macOS sends SIGPIPE to the whole process, unless the descriptor says not to.
Status write_without_sigpipe(const Channel& channel, std::span<const ByteSpan> parts) {
  const int before = ::fcntl(channel.fd(), F_GETNOSIGPIPE);
  ::fcntl(channel.fd(), F_SETNOSIGPIPE, 1);
  Status status = channel.write(parts);
  if (before == 0) ::fcntl(channel.fd(), F_SETNOSIGPIPE, 0);
  return status;
}

#else

bool is_sigpipe_pending() {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}

// SIGPIPE goes to the thread that wrote, so blocking it here and taking it back touches no handler
// and no other thread.
Status write_without_sigpipe(const Channel& channel, std::span<const ByteSpan> parts) {
  sigset_t sigpipe;
  sigset_t before;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const bool was_pending = sigismember(&before, SIGPIPE) == 1 && is_sigpipe_pending();

  Status status = channel.write(parts);

  if (int taken = 0; !status && !was_pending && is_sigpipe_pending()) ::sigwait(&sigpipe, &taken);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status;
}

#endif

}  // namespace

Result<bool> os::wait_for(int fd, short event, milliseconds timeout) {
  using Clock = std::chrono::steady_clock;
  const milliseconds slice = has_stop_scope() ? milliseconds(100) : std::chrono::minutes(1);
  const Clock::time_point start = Clock::now();
  while (true) {
    const milliseconds left = timeout - std::chrono::floor<milliseconds>(Clock::now() - start);
    pollfd wanted{fd, event, 0};
    const int ready =
        ::poll(&wanted, 1, static_cast<int>(std::clamp(left, milliseconds(0), slice).count()));
    if (ready < 0 && errno != EINTR) return system_error("wait");
    if (ready > 0 || (ready == 0 && left.count() <= 0)) return ready > 0;
    HURRAY_TRY(check_stop());
  }
}

ByteSource fd_source(int fd) {
  return [channel = Channel(fd, POLLIN)](MutableByteSpan target) mutable {
    return channel.read(target);
  };
}

ByteSink fd_sink(int fd) {
  return [channel = Channel(fd, POLLOUT)](std::span<const ByteSpan> parts) {
    return channel.is_file() ? channel.write(parts) : write_without_sigpipe(channel, parts);
  };
}

}  // namespace hurray
