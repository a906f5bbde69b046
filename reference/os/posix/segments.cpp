// Sealed shared memory, and passing it over a Unix socket. Other systems have no_segments.cpp.
#ifdef __linux__

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "os/posix/calls.hpp"

namespace hurray::os {

namespace {

// The one byte that carries the file descriptors, so that a handover cannot arrive in part.
constexpr char kHandover = 'H';

Status await(int fd, short event, std::chrono::milliseconds timeout, const char* what) {
  HURRAY_ASSIGN(const bool ready, wait_for(fd, event, timeout));
  if (ready) return {};
  return Error(ErrorKind::TimedOut, cat("waited ", timeout.count(), " ms for ", what));
}

// A message of one byte and two file descriptors: the segment, and the signal of its release.
struct Handover {
  Handover() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() = default;

  char byte = kHandover;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control = {};
  msghdr header = {};
};

}  // namespace

Result<Segment> create_segment(std::uint64_t size) {
  HURRAY_EXPECT(std::in_range<std::ptrdiff_t>(size), OutOfMemory, "the segment's size",
                "one that can be addressed", size);
  const auto length = static_cast<std::size_t>(size);
  // glibc has no function for it before 2.27.
  Fd fd(static_cast<int>(::syscall(SYS_memfd_create, "hurray", MFD_CLOEXEC | MFD_ALLOW_SEALING)));
  if (!fd.is_open()) return system_error("create a segment");
  if (::ftruncate(fd.get(), static_cast<off_t>(size)) != 0) return system_error("size a segment");
  void* start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  if (start == MAP_FAILED) return system_error("map a segment");
  Buffer memory = Buffer::borrow_writable(
      {static_cast<std::uint8_t*>(start), length},
      std::shared_ptr<void>(start, [length](void* address) { ::munmap(address, length); }));

#ifdef F_SEAL_FUTURE_WRITE
  // From Linux 5.1, this leaves our mapping as the only way to write.
  ::fcntl(fd.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE);
#endif
  if (::fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return system_error("seal a segment");
  }
  return Segment{std::move(fd), std::move(memory)};
}

Result<Fd> send_segment(int socket, const Fd& segment, std::chrono::milliseconds timeout) {
  // The consumer holds one end, whose closing is the release signal (buffer.segment-release).
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("create a pipe");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);

  sockaddr_storage address = {};
  socklen_t length = sizeof address;
  HURRAY_EXPECT(::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &length) == 0 &&
                    address.ss_family == AF_UNIX,
                InvalidArgument, "the socket", "a Unix socket", "something else");

  const std::array fds = {segment.get(), theirs.get()};
  Handover message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof fds);
  std::memcpy(CMSG_DATA(rights), fds.data(), sizeof fds);
  while (::sendmsg(socket, &message.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
    if (errno != EAGAIN && errno != EINTR) return system_error("send a segment");
    HURRAY_TRY(await(socket, POLLOUT, timeout, "room in the socket"));
  }
  return ours;
}

Status wait_for_release(const Fd& signal, std::chrono::milliseconds timeout) {
  return await(signal.get(), 0, timeout, "the segment's release");  // POLLHUP alone.
}

Result<Buffer> receive_segment(int socket, std::chrono::milliseconds timeout) {
  Handover message;
  ssize_t count = 0;
  while ((count = ::recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT)) < 0) {
    if (errno != EAGAIN && errno != EINTR) return system_error("receive a segment");
    HURRAY_TRY(await(socket, POLLIN, timeout, "a segment"));
  }
  std::vector<Fd> fds;
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  if (rights != nullptr && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      fds.emplace_back(fd);
    }
  }
  if (count == 0) return Error(ErrorKind::Io, "the peer closed the socket and sent no segment");
  HURRAY_EXPECT(message.byte == kHandover && fds.size() == 2, InvalidMessage, "the handover",
                "the byte H with 2 file descriptors",
                cat(hex(static_cast<std::uint8_t>(message.byte)), " with ", fds.size()));

  // Without the seal, the producer could turn our reads into SIGBUS.
  const int seals = ::fcntl(fds[0].get(), F_GET_SEALS);
  HURRAY_REQUIRE(seals >= 0 && (seals & F_SEAL_SHRINK) != 0, "buffer.segment-lifetime"_clause,
                 InvalidMessage, "the segment", "one sealed against shrinking", "unsealed");
  struct stat status = {};
  if (::fstat(fds[0].get(), &status) != 0) return system_error("measure a segment");
  if (status.st_size == 0) return Buffer();

  struct Held {
    Fd signal;  // Closed after the mapping has gone.
    Buffer mapping;
  };
  const InputFile file{std::move(fds[0]), static_cast<std::uint64_t>(status.st_size)};
  HURRAY_ASSIGN(Buffer mapping, map_file(file, false));
  const auto held = std::make_shared<Held>(Held{std::move(fds[1]), std::move(mapping)});
  return Buffer::borrow(held->mapping.bytes(), held);
}

}  // namespace hurray::os

#endif
