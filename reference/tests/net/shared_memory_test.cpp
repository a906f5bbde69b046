#ifdef __linux__

#include "hurray/io/shared_memory.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "hurray/descriptor/builder.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/relayout.hpp"
#include "samples.hpp"

namespace hurray::test {
namespace {

using namespace std::chrono_literals;

// The paths of this process's file descriptors for segments.
std::vector<std::string> open_segments() {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    if (read_symlink(entry, gone).string().starts_with("/memfd:")) paths.push_back(entry.path());
  }
  return paths;
}

Result<SharedSegment> segment_of(const Tensor& tensor) {
  return SharedSegment::create(std::vector<NamedTensor>{{"t", tensor}});
}

class SharedMemory : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0); }
  void TearDown() override {
    for (const int end : ends) ::close(end);
    EXPECT_TRUE(open_segments().empty());
  }
  static void kill_child(pid_t child) {
    ASSERT_GT(child, 0);
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
  }

  std::array<int, 2> ends = {};
};

TEST_F(SharedMemory, TheConsumerMapsThePagesAndTouchesNone) {
  constexpr std::uint64_t kSize = 1 << 29;
  const SharedSegment segment =
      *segment_of({*DescriptorBuilder(ElementType::UInt8, {kSize}).build()});
  ASSERT_OK(segment.send(ends[0]));
  const Tensor seen = *receive_segment(ends[1])->read("t");
  struct stat status = {};
  ASSERT_EQ(::stat(open_segments().at(0).c_str(), &status), 0);
  EXPECT_LT(status.st_blocks * 512, 1 << 24);

  segment.contents().read("t")->buffers[0].writable_bytes()[kSize - 1] = 42;
  EXPECT_EQ(seen.buffers[0].bytes()[kSize - 1], 42);
  EXPECT_FALSE(seen.buffers[0].is_writable());
  EXPECT_GE(seen.buffers[0].alignment(), 4096U);
  EXPECT_GE(seen.descriptor.buffers[0].alignment, 4096U);
  EXPECT_NE(::truncate(open_segments().at(0).c_str(), 4096), 0);
}

TEST_F(SharedMemory, MembersHaveAllTheirNamesOrNone) {
  const Tensor group = *make_group({matrix(1, 1), *make_group({matrix(2, 2)})});
  const auto named = [&](std::vector<std::string> names) {
    return SharedSegment::create(std::vector<NamedTensor>{{"g", group, std::move(names)}});
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(named({})->contents().read_named(0)->member_names, (Names{"g.0", "g.1", "g.1.0"}));
  EXPECT_EQ(named({"a", "b", "c"})->contents().read_named(0)->member_names, (Names{"a", "b", "c"}));
  EXPECT_EQ(kind(named({"a"})), "InvalidArgument");
  EXPECT_EQ(kind(named({"a", "b", "c", "d"})), "InvalidArgument");
}

TEST_F(SharedMemory, ALoanEndsWithTheLastBuffer) {
  const Tensor group = *make_group({*relayout(matrix(3, 4), Csr{}), matrix(0, 2), matrix(2, 2)});
  const SegmentLoan loan = *segment_of(group)->send(ends[0]);
  std::optional<Tensor> seen = *receive_segment(ends[1])->read("t");
  EXPECT_EQ(kind(loan.wait(0ms)), "TimedOut");
  EXPECT_EQ(data_of(*seen), data_of(group));
  seen.reset();
  EXPECT_OK(loan.wait(0ms));
}

TEST_F(SharedMemory, OutlivesAKilledProducer) {
  const pid_t producer = ::fork();
  if (producer == 0) {
    const Result<SharedSegment> segment = segment_of(matrix(2, 3));
    if (segment->send(ends[0])) ::pause();
    ::_exit(1);
  }
  const Result<FileReader> file = receive_segment(ends[1]);
  kill_child(producer);
  EXPECT_EQ(data_of(*file->read("t")), pattern(6));
}

TEST_F(SharedMemory, AKilledConsumerReleasesIt) {
  const pid_t consumer = ::fork();
  if (consumer == 0) {
    const Result<FileReader> file = receive_segment(ends[1]);
    if (::write(ends[1], file ? "y" : "n", 1) == 1) ::pause();
    ::_exit(1);
  }
  const SegmentLoan loan = *segment_of(matrix(2, 3))->send(ends[0]);
  char mapped = 0;
  EXPECT_TRUE(::read(ends[0], &mapped, 1) == 1 && mapped == 'y');
  EXPECT_EQ(kind(loan.wait(0ms)), "TimedOut");
  kill_child(consumer);
  EXPECT_OK(loan.wait());
}

TEST_F(SharedMemory, RefusesWhatIsNoSealedSegment) {
  EXPECT_EQ(kind(receive_segment(ends[1], 0ms)), "TimedOut");
  ASSERT_EQ(::write(ends[0], "H", 1), 1);
  EXPECT_EQ(kind(receive_segment(ends[1])), "InvalidMessage");

  const int unsealed = ::memfd_create("unsealed", 0);
  const std::array fds = {unsealed, unsealed};
  char byte = 'H';
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fds)> control = {};
  msghdr message = {};
  message.msg_iov = &part;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof fds);
  std::memcpy(CMSG_DATA(rights), fds.data(), sizeof fds);
  ASSERT_EQ(::sendmsg(ends[0], &message, 0), 1);
  ::close(unsealed);
  EXPECT_EQ(cited(receive_segment(ends[1])), "buffer.segment-lifetime");
}

}  // namespace
}  // namespace hurray::test

#endif
