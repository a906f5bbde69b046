// A file that changes under its reader gives the bytes that it had when it was opened, or an error.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "hurray/io/faults.hpp"
#include "hurray/io/input.hpp"
#include "io/samples.hpp"

namespace hurray {
namespace {

using namespace test;

constexpr const char* kChanged = "has changed since it was opened";

class Change : public ::testing::Test {
 protected:
  Change() { write_bytes(path, original); }

  static Bytes file_of(std::uint8_t fill) {
    const Buffer data = *Buffer::copy_of(Bytes(100'000, fill));
    const Tensor tensor = *make_tensor(ElementType::UInt8, {data.size()}, data);
    return *encode_file(std::vector<NamedTensor>{{"a", tensor}, {"b", tensor}},
                        {.kv = {{"k", true}}});
  }

  // With no truncation, as `dd conv=notrunc` writes.
  void patch(off_t offset, ByteSpan bytes) const {
    const int fd = open(path.c_str(), O_WRONLY);
    EXPECT_EQ(pwrite(fd, bytes.data(), bytes.size(), offset), std::ssize(bytes));
    close(fd);
  }

  const ScratchDirectory scratch;
  const std::string path = scratch / "model.hrry";
  const Bytes original = file_of(1);
  const Bytes ones = Bytes(100'000, 1);
};

TEST_F(Change, TensorsThatWereReadKeepTheirValuesAndLaterReadsFail) {
  for (const Bytes& replacement : {file_of(2), Bytes(100), Bytes(), Bytes(300'000)}) {
    write_bytes(path, original);
    const FileReader reader = *FileReader::open(path);
    const RandomAccess input = *open_input(path);
    const ByteSource source = *path_source(path);
    const Buffer whole = *load_input(path);
    const Tensor early = *reader.read("a");
    write_bytes(path, replacement);
    EXPECT_TRUE(bytes_of(early) == ones);
    EXPECT_TRUE(std::ranges::equal(whole.bytes(), original));
    EXPECT_SAYS(reader.read("b"),
                path + ": tensor \"b\": input or output failed: the file has changed");
    EXPECT_SAYS(reader.read_part(0, 0, 0, 1), kChanged);
    EXPECT_SAYS(reader.descriptor(0), kChanged);
    EXPECT_SAYS(reader.kv(), kChanged);
    EXPECT_SAYS(input.read(0, 1), kChanged);
    EXPECT_SAYS(read_sequentially(source), kChanged);
  }
}

// Each round is shorter than a tick of the clock that stamps files.
TEST_F(Change, OneByteWrittenAtOnceAfterOpeningIsNoticed) {
  for (std::uint8_t round = 0; round < 20; ++round) {
    patch(5000, Bytes{round});
    const FileReader reader = *FileReader::open(path);
    patch(5000, Bytes{0xFF});
    EXPECT_SAYS(reader.read("a"), kChanged);
  }
}

TEST_F(Change, ACopyThatKeepsTheSizeAndTheDateIsNoticed) {
  const auto date = std::filesystem::last_write_time(path);
  const FileReader reader = *FileReader::open(path);
  patch(0, file_of(2));
  std::filesystem::last_write_time(path, date);
  for (int i = 0; i < 2; ++i) EXPECT_SAYS(reader.read("a"), kChanged);
}

TEST_F(Change, OneByteWrittenWithTheDateSetBackIsNoticed) {
  const auto date = std::filesystem::last_write_time(path);
  const FileReader reader = *FileReader::open(path);
  ASSERT_EQ(chmod(path.c_str(), 0700), 0);  // This excuses nothing that comes after it.
  EXPECT_OK(reader.read("a"));
  patch(5000, Bytes{9});
  std::filesystem::last_write_time(path, date);
  for (int i = 0; i < 2; ++i) EXPECT_SAYS(reader.read("a"), kChanged);
}

TEST_F(Change, ANewNameOrModeOrAFileSavedOverItIsNone) {
  const FileReader reader = *FileReader::open(path);
  const auto is_as_it_was = [&] {
    const Result<Tensor> tensor = reader.read("b");
    return tensor && bytes_of(*tensor) == ones;
  };
  for (const mode_t mode : {0700, 0600, 0644}) {
    ASSERT_EQ(chmod(path.c_str(), mode), 0);
    EXPECT_TRUE(is_as_it_was());
  }
  std::filesystem::rename(path, scratch / "away");
  EXPECT_TRUE(is_as_it_was());
  std::filesystem::rename(scratch / "away", path);
  EXPECT_TRUE(is_as_it_was());
  std::filesystem::create_hard_link(path, scratch / "link");
  std::filesystem::rename(scratch / "link", scratch / "moved");
  EXPECT_TRUE(is_as_it_was());
  ASSERT_OK(save_file(path, assortment()));
  std::filesystem::remove(scratch / "moved");
  EXPECT_TRUE(is_as_it_was());
}

TEST_F(Change, AFileThatChangesWhileItIsGradedGetsNoVerdict) {
  const RandomAccess input = *open_input(path);
  int reads = 0;
  const RandomAccess changing(input.size(), [&](std::uint64_t offset, MutableByteSpan target) {
    if (++reads == 4) patch(5000, Bytes{9});  // After the header, the trailer and the index.
    const Result<Buffer> bytes = input.read(offset, target.size());
    if (bytes) std::ranges::copy(bytes->bytes(), target.begin());
    return bytes ? Status{} : bytes.error();
  });
  const std::vector<Error> faults = file_writer_faults(changing);
  ASSERT_EQ(faults.size(), 1U);
  EXPECT_EQ(faults[0].kind(), ErrorKind::Io);
}

TEST_F(Change, EachReadGivesMemoryOfItsOwn) {
  const FileReader reader = *FileReader::open(path);
  const std::vector<NamedTensor> all = *reader.read_all();
  EXPECT_NE(all[0].tensor.buffers[0].owner(), all[1].tensor.buffers[0].owner());
  all[0].tensor.buffers[0].writable_bytes()[0] = 9;
  EXPECT_TRUE(bytes_of(*reader.read("a")) == ones);
}

}  // namespace
}  // namespace hurray
