// Long reads, writes and waits end when the thread's StopScope asks.
#include <sys/socket.h>
#include <unistd.h>

#include "hurray/core/stop.hpp"
#include "hurray/io/shared_memory.hpp"
#include "io/samples.hpp"

namespace hurray {
namespace {

using namespace test;

template <typename Call>
std::string kind_when_stopped(const Call& call) {
  const StopScope scope([] { return true; });
  return kind(call());
}

TEST(Stop, EndsAWaitForAPeerThatSaysAndTakesNothing) {
  const Tensor large = *make_tensor(ElementType::UInt8, {1 << 22}, *Buffer::allocate(1 << 22));
  for (const bool socket : {false, true}) {
    int ends[2] = {-1, -1};
    ASSERT_EQ(socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends), 0);
    EXPECT_EQ(kind_when_stopped([&] { return StreamReader(fd_source(ends[0])).next(); }),
              "Stopped");
    {
      int questions = 0;  // More than the bytes that fit account for: the rest come from the wait.
      const StopScope scope([&] { return ++questions > 3; });
      EXPECT_EQ(kind(StreamWriter(fd_sink(ends[1])).write(large)), "Stopped");
    }
#ifdef __linux__
    if (socket) {
      EXPECT_EQ(kind_when_stopped([&] { return receive_segment(ends[1]); }), "Stopped");
    }
#endif
    close(ends[0]);
    close(ends[1]);
  }
}

TEST(Stop, EndsALargeReadOrWriteAndKeepsTheOldFile) {
  const ScratchDirectory scratch;
  const std::vector<NamedTensor> large = {{"a", patterned(1 << 20)}};
  ASSERT_OK(save_file(scratch / "f", large));
  const Bytes old = read_bytes(scratch / "f");
  const FileReader reader = *FileReader::open(scratch / "f");
  EXPECT_EQ(kind_when_stopped([&] { return reader.read("a"); }), "Stopped");
  EXPECT_OK(reader.read("a"));
  EXPECT_EQ(kind_when_stopped([&] { return encode_file(large); }), "Stopped");
  EXPECT_EQ(kind_when_stopped([&] { return save_file(scratch / "f", {}); }), "Stopped");
  EXPECT_TRUE(read_bytes(scratch / "f") == old);
}

}  // namespace
}  // namespace hurray
