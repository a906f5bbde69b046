// Shared memory under our profile (docs/network.md), with the host as the other process.

#include "checks.hpp"

#ifdef __linux__

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

#include "given.hpp"
#include "race.hpp"

namespace hurray::host::handoff {
namespace {

// The kernel's own numbers, which old C libraries do not name.
constexpr unsigned kSealableAndCloseOnExec = 3;
constexpr int kAddSeals = 1033;
constexpr int kGetSeals = 1034;
constexpr int kSealShrink = 2;

using Image = std::vector<std::uint8_t>;

void require(bool has_worked, const char* call) {
  if (!has_worked) throw std::system_error(errno, std::generic_category(), call);
}

/// Two file descriptors: the ends of a pipe or of a connection, or a segment and its signal.
struct Pair {
  Pair() = default;
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;
  ~Pair() {
    close_one(0);
    close_one(1);
  }

  void close_one(std::size_t i) {
    if (fds[i] >= 0) close(std::exchange(fds[i], -1));
  }

  std::array<int, 2> fds = {-1, -1};
};

/// A connection, whose second end is the adapter's.
struct Connection : Pair {
  Connection() {
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds.data()) == 0, "socketpair");
  }

  Request offered_in(Request request) const {
    request.values["socket"] = std::to_string(fds[1]);
    return request;
  }
};

/// The byte H with two file descriptors.
struct Handover {
  static constexpr std::size_t kRightsSize = 2 * sizeof(int);

  Handover() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() = default;

  void send(int socket, std::array<int, 2> fds) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(kRightsSize);
    std::memcpy(CMSG_DATA(rights), fds.data(), kRightsSize);
    require(sendmsg(socket, &header, MSG_NOSIGNAL) == 1, "sendmsg");
  }

  bool receive(int socket, Pair& into) {
    ssize_t count = 0;
    while ((count = recvmsg(socket, &header, MSG_CMSG_CLOEXEC)) < 0 && errno == EINTR) {
    }
    const cmsghdr* rights = count == 1 ? CMSG_FIRSTHDR(&header) : nullptr;
    if (rights == nullptr || rights->cmsg_len != CMSG_LEN(kRightsSize)) return false;
    std::memcpy(into.fds.data(), CMSG_DATA(rights), kRightsSize);
    return byte == 'H';
  }

  char byte = 'H';
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kRightsSize)> control = {};
  msghdr header = {};
};

// Read and not mapped, so that a segment which shrinks is an observation and no SIGBUS.
Image image_in(int segment) {
  constexpr off_t kMostBytes = off_t{1} << 26;
  struct stat status = {};
  require(fstat(segment, &status) == 0, "fstat");
  Image image(static_cast<std::size_t>(std::min(status.st_size, kMostBytes)));
  const ssize_t count = pread(segment, image.data(), image.size(), 0);
  image.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return image;
}

void store(const Image& image, int segment) {
  require(pwrite(segment, image.data(), image.size(), 0) == std::ssize(image), "pwrite");
}

struct Held {
  Image image;
  bool is_sealed = false;
  bool has_changed = false;
  bool returned_early = false;
};

// The consumer: it holds the next segment for a while, and then closes the signal.
std::optional<Held> hold_segment(int socket, const std::atomic<bool>& has_returned) {
  Pair received;
  if (!Handover().receive(socket, received)) return std::nullopt;
  const int segment = received.fds[0];
  const int seals = fcntl(segment, kGetSeals);
  Held held{image_in(segment), seals >= 0 && (seals & kSealShrink) != 0};
  held.returned_early = comes_true(kHold, [&] { return has_returned.load(); });
  held.has_changed = image_in(segment) != held.image;
  return held;
}

bool is_hung_up(int pipe) {
  pollfd event{pipe, 0, 0};
  return poll(&event, 1, 0) == 1;
}

// How many of the buffers stay as they were while every bit of the segment is turned over.
int count_copies(const GivenMemory& given, const Image& image, int segment) {
  store(inverted(image), segment);
  int copies = 0;
  for (std::size_t i = 0; i < given.loans().size(); ++i) {
    if (given.loans()[i].byte_size != 0 && !given.has_changed(i)) ++copies;
  }
  store(image, segment);
  return copies;
}

}  // namespace

Reply check_send_segment(const Ask& ask, const Request& request) {
  std::optional<Race> race;
  LentTensor lent;
  Offer offer;
  if (request.find("device") != nullptr) {
    lent = race.emplace(request).lend(request);
    offer = {.lent = lent.loans(), .pointers = {{"stream", race->stream}}};
  }
  const Connection connection;
  std::atomic<bool> has_returned = false;
  auto consumer =
      std::async(std::launch::async, [&] { return hold_segment(connection.fds[0], has_returned); });
  const auto end_call = [&] {
    has_returned = true;
    shutdown(connection.fds[0], SHUT_RD);  // In case nothing was sent.
  };
  Reply reply;
  try {
    reply = ask(connection.offered_in(request), offer);
  } catch (...) {
    end_call();
    throw;
  }
  end_call();

  const std::optional<Held> held = consumer.get();
  if (!held) {
    throw Refusal{Status::kCrash, "the adapter did not send the byte H with two file descriptors"};
  }
  std::ofstream file(request.text("path"), std::ios::binary);
  file.write(reinterpret_cast<const char*>(held->image.data()), std::ssize(held->image));
  require(file.flush().good(), "saving the segment");
  reply.put_integer("sealed", held->is_sealed);
  reply.put_integer("changed", held->has_changed);
  reply.put_integer("returned_early", held->returned_early);
  if (race) lent.report_releases(reply);
  return reply;
}

Reply check_receive_segment(const Ask& ask, const Request& request) {
  const Image image = request.bytes("bytes");
  Pair memory;
  const int segment = memory.fds[0] =
      static_cast<int>(syscall(SYS_memfd_create, "hurray", kSealableAndCloseOnExec));
  if (segment < 0) throw absent("sealed shared memory");
  store(image, segment);
  require(fcntl(segment, kAddSeals, kSealShrink) == 0, "sealing a segment");
  Pair signal;
  require(pipe2(signal.fds.data(), O_CLOEXEC) == 0, "pipe2");
  const Connection connection;
  Handover().send(connection.fds[0], {segment, signal.fds[1]});
  signal.close_one(1);

  GivenMemory given;
  Reply reply = ask(connection.offered_in(request),
                    {.receive = [&](const HurrayLoan& loan) { given.add(loan); }});
  given.report(given.loans().size(), reply);
  reply.put_integer("copied", count_copies(given, image, segment));

  // One buffer is enough to hold the segment, unless it is empty.
  const Loans loans = given.loans();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < loans.size(); ++i) {
    if (loans[i].byte_size != 0) kept = i;
  }
  release(loans.first(kept), request);
  reply.put_integer("signalled_early", is_hung_up(signal.fds[0]));
  release(loans.subspan(kept), request);
  reply.put_integer("signalled", comes_true(kPatience, [&] { return is_hung_up(signal.fds[0]); }));
  return reply;
}

}  // namespace hurray::host::handoff

#else

namespace hurray::host::handoff {

Reply check_send_segment(const Ask& /*ask*/, const Request& /*request*/) {
  throw absent("sealed shared memory");
}

Reply check_receive_segment(const Ask& ask, const Request& request) {
  return check_send_segment(ask, request);
}

}  // namespace hurray::host::handoff

#endif
