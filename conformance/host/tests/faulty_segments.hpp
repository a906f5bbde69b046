// For the faulty adapter: passes one shared segment on to the host, wrongly. Linux only.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <thread>

namespace hurray::test {

struct SegmentFaults {
  bool is_unsealed;
  bool ignores_signal;
  bool declares_64;  ///< In the first descriptor, which has one buffer and no section.
};

class SegmentRelay {
 public:
  SegmentRelay(int host, SegmentFaults faults) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data());
    thread_ = std::thread([=, this] { relay(host, faults); });
  }
  SegmentRelay(const SegmentRelay&) = delete;
  SegmentRelay& operator=(const SegmentRelay&) = delete;
  ~SegmentRelay() {
    close(ends_[0]);
    thread_.join();
    close(ends_[1]);
  }

  /// Where the reference is to send.
  int socket() const { return ends_[0]; }

 private:
  static int spoiled_copy(int segment, SegmentFaults faults) {
    std::string image(static_cast<std::size_t>(lseek(segment, 0, SEEK_END)), '\0');
    if (pread(segment, image.data(), image.size(), 0) < 0) return -1;
    if (faults.declares_64) {
      const std::size_t start = image.find("HRRY", 4);
      const std::size_t length = static_cast<std::uint8_t>(image[start + 6]);
      image.replace(start + length - 8, 4, {64, 0, 0, 0});
    }
    const int copy = memfd_create("faulty", MFD_ALLOW_SEALING);
    if (write(copy, image.data(), image.size()) < 0) return -1;
    if (!faults.is_unsealed) fcntl(copy, F_ADD_SEALS, F_SEAL_SHRINK);
    return copy;
  }

  void relay(int host, SegmentFaults faults) const {
    char byte = 0;
    iovec part{&byte, 1};
    std::array<int, 2> theirs{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof theirs)> control{};
    msghdr message{nullptr, 0, &part, 1, control.data(), control.size(), 0};
    if (recvmsg(ends_[1], &message, 0) != 1) return;
    std::memcpy(theirs.data(), CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof theirs);

    const std::array ours = {spoiled_copy(theirs[0], faults),
                             faults.ignores_signal ? open("/dev/null", O_WRONLY) : dup(theirs[1])};
    std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), ours.data(), sizeof ours);
    sendmsg(host, &message, 0);
    for (const int fd : {theirs[0], theirs[1], ours[0], ours[1]}) close(fd);
  }

  std::array<int, 2> ends_{};
  std::thread thread_;
};

}  // namespace hurray::test
