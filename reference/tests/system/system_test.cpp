// What each side of reference/os must do, in tests that run on every system. The tests in ../io go
// further on POSIX.
#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <thread>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
//
#include <sddl.h>
#else
#include <unistd.h>
#endif

#include "hurray/core/stop.hpp"
#include "hurray/io/atomic_file.hpp"
#include "hurray/io/input.hpp"
#include "io/samples.hpp"

#ifdef HURRAY_HAS_NET
#include "hurray/net/sockets.hpp"
#endif

namespace hurray {
namespace {

using namespace test;
namespace fs = std::filesystem;

constexpr const char* kName = "权重 é 😀.hrry";  // No older code page has all of these.

fs::path native(const std::string& path) { return std::u8string(path.begin(), path.end()); }

Bytes copy_of(const Buffer& buffer) { return {buffer.bytes().begin(), buffer.bytes().end()}; }

// On Windows it is in text mode, as the standard streams are at first.
struct Pipe {
  Pipe() {
#ifdef _WIN32
    EXPECT_EQ(_pipe(ends, 4096, _O_TEXT), 0);
#else
    EXPECT_EQ(pipe(ends), 0);
#endif
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    for (int& end : ends) shut(end);
  }

  static void shut(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }

  int ends[2] = {-1, -1};
};

class System : public ::testing::Test {
 protected:
  System() { std::ofstream(native(path), std::ios::binary) << "old"; }

  Bytes on_disk() const {
    std::ifstream file(native(path), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::ptrdiff_t file_count() const {
    return std::distance(fs::directory_iterator(native(scratch.path())), {});
  }

  void patch(std::uint64_t offset, std::string_view text) const {
    std::fstream file(native(path), std::ios::binary | std::ios::in | std::ios::out);
    ASSERT_TRUE(file.seekp(static_cast<std::streamoff>(offset)) << text << std::flush);
  }

  const ScratchDirectory scratch;
  const std::string path = scratch / kName;
  const Bytes old = text_bytes("old");
  const Bytes awkward = text_bytes("a\r\nb\nc\x1A d");  // Text mode changes all three.
};

TEST_F(System, ASaveReplacesTheFileOnlyAtTheEnd) {
  AtomicFile file = *AtomicFile::create(path);
  const ByteSpan part = awkward;
  ASSERT_OK(file.sink()({&part, 1}));
  EXPECT_EQ(on_disk(), old);
  ASSERT_OK(file.commit());
  EXPECT_EQ(on_disk(), awkward);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(System, ASaveThatIsDroppedOrStoppedLeavesNoTrace) {
  EXPECT_OK(AtomicFile::create(path));
  const StopScope scope([] { return true; });
  EXPECT_EQ(kind(save_bytes(path, awkward)), name(ErrorKind::Stopped));
  EXPECT_EQ(on_disk(), old);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(System, OfTwoSavesAtOnceTheLaterCommitWins) {
  AtomicFile later = *AtomicFile::create(path);
  ASSERT_OK(save_bytes(path, awkward));
  ASSERT_OK(later.commit());
  EXPECT_EQ(on_disk(), Bytes());
  EXPECT_EQ(file_count(), 1);
}

// Windows refuses such a save on FAT, and so does Wine 8.
TEST_F(System, ASaveOverAMappedFileKeepsItsViewsAndLeavesOneWholeFile) {
  const Buffer view = *load_input(path, FileAccess::Map);
  const Status saved = save_bytes(path, awkward);
  EXPECT_EQ(copy_of(view), old);
  EXPECT_EQ(on_disk(), saved ? awkward : old);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(System, AnImpossiblePathIsNamed) {
  EXPECT_EQ(kind(load_input(scratch / "absent")), name(ErrorKind::NotFound));
  EXPECT_SAYS(save_bytes(scratch / cat("absent/", kName), old), kName);
  EXPECT_SAYS(load_input(scratch.path()), "it is a directory");
  EXPECT_FALSE(save_bytes(scratch.path(), old));
  EXPECT_SAYS(load_input(path + '\0'), "NUL");
}

TEST_F(System, APathMayBeLongerThan260Characters) {
  const std::string long_path = scratch / std::string(250, 'x');
  ASSERT_OK(save_bytes(long_path, awkward));
  EXPECT_EQ(copy_of(*load_input(long_path)), awkward);
}

TEST_F(System, EachKindOfAccessReadsWhatWasSaved) {
  const std::vector<NamedTensor> tensors = {{"w", patterned(100'000)}};
  ASSERT_OK(save_file(path, tensors));
  for (const FileAccess access : {FileAccess::Map, FileAccess::CopyOnWrite, FileAccess::Read}) {
    const Tensor read = *FileReader::open(path, {.access = access})->read("w");
    EXPECT_EQ(bytes_of(read, 0), bytes_of(tensors[0].tensor, 0));
  }
}

TEST_F(System, AMappingIsAlignedAndIsNoCopy) {
  const Buffer view = *load_input(path, FileAccess::Map);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(view.bytes().data()) % kMaxAlignment, 0U);
  patch(0, "new");
  EXPECT_EQ(copy_of(view), text_bytes("new"));
}

TEST_F(System, WritesToAMappingNeverReachTheFile) {
  const Buffer view = *load_input(path, FileAccess::CopyOnWrite);
  view.writable_bytes()[0] = 'O';
  EXPECT_EQ(copy_of(view), text_bytes("Old"));
  EXPECT_EQ(on_disk(), old);
}

TEST_F(System, AFileThatChangesUnderItsReaderGivesAnError) {
  const RandomAccess input = *open_input(path);
  ASSERT_OK(input.read(0, 3));
  patch(1, "L");
  EXPECT_SAYS(input.read(0, 3), "has changed since it was opened");
}

TEST_F(System, OffsetsMayLiePast4GiB) {
  constexpr std::uint64_t kFar = std::uint64_t{1} << 32;  // Cut to 32 bits, it would read "old".
  patch(kFar, "far");
  for (const FileAccess access : {FileAccess::Map, FileAccess::Read}) {
    const RandomAccess input = *open_input(path, access);
    EXPECT_EQ(input.is_in_memory(), access == FileAccess::Map && sizeof(void*) == 8);
    EXPECT_EQ(input.size(), kFar + 3);
    EXPECT_EQ(copy_of(*input.read(kFar, 3)), text_bytes("far"));
  }
}

TEST_F(System, ASaveMayWritePast4GiB) {
  constexpr std::int64_t kFar = std::int64_t{1} << 32;
  AtomicFile file = *AtomicFile::create(path);
#ifdef _WIN32
  ASSERT_EQ(_lseeki64(file.fd(), kFar, SEEK_SET), kFar);
#else
  ASSERT_EQ(lseek(file.fd(), kFar, SEEK_SET), kFar);
#endif
  const ByteSpan part = awkward;
  ASSERT_OK(file.sink()({&part, 1}));
  ASSERT_OK(file.commit());
  EXPECT_EQ(copy_of(*open_input(path)->read(kFar, awkward.size())), awkward);
}

TEST_F(System, APipeCarriesEveryByteAndThenEnds) {
  Pipe pipe;
  const Bytes sent = bytes_of(patterned(300'000), 0);
  std::thread writer([&] {
    const ByteSpan parts[] = {sent, awkward};
    EXPECT_OK(fd_sink(pipe.ends[1])(parts));
    Pipe::shut(pipe.ends[1]);
  });
  const StopScope scope([] { return false; });
  const ByteSource read = fd_source(pipe.ends[0]);
  Bytes arrived;
  Bytes piece(10'000);
  while (const std::size_t count = *read(piece)) {
    arrived.insert(arrived.end(), piece.data(), piece.data() + count);
  }
  writer.join();
  Bytes expected = sent;
  expected.insert(expected.end(), awkward.begin(), awkward.end());
  EXPECT_EQ(arrived, expected);
}

TEST_F(System, AClosedPipeOrDescriptorIsAnError) {
  Pipe pipe;
  Pipe::shut(pipe.ends[0]);
  const ByteSpan part = awkward;
  EXPECT_EQ(kind(fd_sink(pipe.ends[1])({&part, 1})), name(ErrorKind::Io));
  Bytes target(1);
  EXPECT_EQ(kind(fd_source(-1)(target)), name(ErrorKind::Io));
}

TEST_F(System, AWaitForAPipeCanBeStopped) {
  const Pipe pipe;
  const StopScope scope([] { return true; });
  Bytes bytes(1 << 22);
  EXPECT_EQ(kind(fd_source(pipe.ends[0])(bytes)), name(ErrorKind::Stopped));
  const ByteSpan part = bytes;
  EXPECT_EQ(kind(fd_sink(pipe.ends[1])({&part, 1})), name(ErrorKind::Stopped));
}

#ifdef HURRAY_HAS_NET
TEST_F(System, AServerServesAFileOverTcpAndKeepsItsPort) {
  const std::vector<NamedTensor> tensors = {{"w", patterned(3'000'000)}};
  ASSERT_OK(save_file(path, tensors));
  net::Store store;
  ASSERT_OK(store.add_file(path));
  const Result<net::Server> server = net::Server::listen(store, "127.0.0.1:0");
  ASSERT_OK(server);
  EXPECT_SAYS(net::Server::listen(store, server->address()), "cannot listen");
  const Result<Tensor> got = net::Client::connect(server->address())->get({"w"});
  ASSERT_OK(got);
  EXPECT_EQ(bytes_of(*got, 0), bytes_of(tensors[0].tensor, 0));
}
#endif

#ifdef _WIN32

std::string access_list_of(const std::string& path) {
  Bytes descriptor(1 << 16);
  DWORD size = 0;
  char* text = nullptr;
  EXPECT_TRUE(GetFileSecurityW(native(path).c_str(), DACL_SECURITY_INFORMATION, descriptor.data(),
                               1 << 16, &size));
  ConvertSecurityDescriptorToStringSecurityDescriptorA(descriptor.data(), SDDL_REVISION_1,
                                                       DACL_SECURITY_INFORMATION, &text, nullptr);
  return std::unique_ptr<char, decltype(&LocalFree)>(text, LocalFree).get();
}

TEST_F(System, ASaveKeepsTheAccessList) {
  const std::string inherited = access_list_of(path);
  PSECURITY_DESCRIPTOR owner_alone = nullptr;
  // Wine takes a grant to an interactive user for one to the owner.
  ASSERT_TRUE(ConvertStringSecurityDescriptorToSecurityDescriptorA(
      "D:P(A;;FA;;;IU)", SDDL_REVISION_1, &owner_alone, nullptr));
  ASSERT_TRUE(SetFileSecurityW(native(path).c_str(), DACL_SECURITY_INFORMATION, owner_alone));
  LocalFree(owner_alone);
  const std::string narrowed = access_list_of(path);
  ASSERT_NE(narrowed, inherited);
  ASSERT_OK(save_bytes(path, awkward));
  EXPECT_EQ(access_list_of(path), narrowed);
}

TEST_F(System, ADeviceIsWrittenDirectlyAndAPathMustBeUtf8) {
  EXPECT_OK(save_bytes("NUL", awkward));
  EXPECT_SAYS(save_bytes(scratch / "\xE9", awkward), "UTF-8");
  EXPECT_EQ(file_count(), 1);
}

#endif

}  // namespace
}  // namespace hurray
