#include "hurray/io/transfer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "io/posix.hpp"

namespace hurray {
namespace {

// After a failed call: succeeds, having waited if need be, when the call is worth making again.
Status prepare_retry(int fd, short event, const char* action) {
  if (errno == EINTR) return {};
  if (errno != EAGAIN && errno != EWOULDBLOCK) return io::system_error(action);
  // On a descriptor that blocks, this can only be the socket's own timeout.
  if ((::fcntl(fd, F_GETFL) & O_NONBLOCK) == 0) {
    return Error(ErrorKind::Io, cat("cannot ", action, ": timed out"));
  }
  pollfd ready{fd, event, 0};
  if (::poll(&ready, 1, -1) < 0 && errno != EINTR) return io::system_error(action);
  return {};
}

Result<std::size_t> read_some(int fd, MutableByteSpan target) {
  while (true) {
    const ssize_t count = ::read(fd, target.data(), std::min(target.size(), io::kMaxTransfer));
    if (count >= 0) return static_cast<std::size_t>(count);
    HURRAY_TRY(prepare_retry(fd, POLLIN, "read"));
  }
}

// A large part starts a system call, and so a page of a pipe. After a descriptor it would lie a few
// bytes out of line with the reader's buffer, and some processors then copy at under half speed.
constexpr std::size_t kLargePart = std::size_t{256} << 10;

Status write_gathered(int fd, std::span<const ByteSpan> parts) {
  std::size_t done = 0;  // Of the first part.
  while (!parts.empty()) {
    std::array<iovec, 64> batch;
    std::size_t used = 0;
    for (std::size_t room = io::kMaxTransfer;
         used < std::min(batch.size(), parts.size()) && room > 0; ++used) {
      const ByteSpan part = parts[used].subspan(used == 0 ? done : 0);
      if (used > 0 && part.size() >= kLargePart) break;
      batch[used] = {const_cast<std::uint8_t*>(part.data()), std::min(part.size(), room)};
      room -= batch[used].iov_len;
    }
    const ssize_t count = ::writev(fd, batch.data(), static_cast<int>(used));
    if (count < 0) {
      HURRAY_TRY(prepare_retry(fd, POLLOUT, "write"));
      continue;
    }
    done += static_cast<std::size_t>(count);
    for (; !parts.empty() && done >= parts[0].size(); parts = parts.subspan(1)) {
      done -= parts[0].size();
    }
  }
  return {};
}

bool is_sigpipe_pending() {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}

// SIGPIPE goes to the thread that wrote, so blocking it here and taking it back touches no handler
// and no other thread.
Status write_without_sigpipe(int fd, std::span<const ByteSpan> parts) {
  sigset_t sigpipe;
  sigset_t before;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const bool was_pending = sigismember(&before, SIGPIPE) == 1 && is_sigpipe_pending();

  Status status = write_gathered(fd, parts);

  if (int taken = 0; !status && !was_pending && is_sigpipe_pending()) ::sigwait(&sigpipe, &taken);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status;
}

}  // namespace

ByteSource fd_source(int fd) {
  return [fd](MutableByteSpan target) { return read_some(fd, target); };
}

Result<ByteSource> path_source(const std::string& path) {
  const std::string label = path == "-" ? "standard input" : printable(path);
  Result<io::InputFile> file = path == "-" ? io::open_standard_input() : io::open_input(path);
  if (!file) return file.error().within(label);
  return ByteSource([label, fd = std::make_shared<io::Fd>(std::move(file->fd))](
                        MutableByteSpan target) -> Result<std::size_t> {
    const Result<std::size_t> count = read_some(fd->get(), target);
    return count ? count : count.error().within(label);
  });
}

ByteSource memory_source(ByteSpan bytes) {
  return [bytes](MutableByteSpan target) mutable -> Result<std::size_t> {
    const std::size_t count = std::min(bytes.size(), target.size());
    std::copy_n(bytes.begin(), count, target.begin());
    bytes = bytes.subspan(count);
    return count;
  };
}

ByteSink fd_sink(int fd) {
  struct stat info{};
  const bool regular = ::fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
  return [fd, write_parts = regular ? write_gathered : write_without_sigpipe](
             std::span<const ByteSpan> parts) { return write_parts(fd, parts); };
}

ByteSink memory_sink(Bytes& output) {
  return [&output](std::span<const ByteSpan> parts) {
    for (const ByteSpan part : parts) output.insert(output.end(), part.begin(), part.end());
    return Status{};
  };
}

ByteSink partial_sink(std::function<Result<std::size_t>(ByteSpan bytes)> write) {
  return [write = std::move(write)](std::span<const ByteSpan> parts) -> Status {
    for (ByteSpan part : parts) {
      while (!part.empty()) {
        HURRAY_ASSIGN(const std::size_t count, write(part));
        HURRAY_EXPECT(count > 0 && count <= part.size(), Io, "the count that the sink gave",
                      cat("1 to ", part.size()), count);
        part = part.subspan(count);
      }
    }
    return {};
  };
}

}  // namespace hurray
