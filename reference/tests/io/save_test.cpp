#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <filesystem>
#include <stdexcept>

#include "hurray/io/atomic_file.hpp"
#include "hurray/io/input.hpp"
#include "io/samples.hpp"

namespace hurray {
namespace {

using namespace test;
namespace fs = std::filesystem;

class Save : public ::testing::Test {
 protected:
  Save() { write_bytes(path, old); }

  std::vector<std::string> listing() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(scratch.path())) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  void expect_untouched() const {
    EXPECT_EQ(read_bytes(path), old);
    EXPECT_EQ(listing(), std::vector<std::string>{"model.hrry"});
  }

  static struct stat status_of(const std::string& file) {
    struct stat info{};
    EXPECT_EQ(stat(file.c_str(), &info), 0);
    return info;
  }

  // For a child process: shows the outcome to the test that is waiting for it.
  [[noreturn]] static void exit_with(const Status& status) {
    std::fputs(outcome(status).c_str(), stderr);
    _exit(0);
  }

  // Permissions do not bind root, so its child becomes a user who owns nothing.
  static void drop_root() {
    if (geteuid() == 0 && (setgid(65534) != 0 || setuid(65534) != 0)) _exit(1);
  }

  const ScratchDirectory scratch;
  const std::string path = scratch / "model.hrry";
  const Bytes old = text_bytes("the old contents");
  const std::vector<NamedTensor> tensors = assortment();
};

TEST_F(Save, ReplacesTheFileOnlyAtTheEnd) {
  FileWriter writer = *FileWriter::create(path, {.tensor_count = 1});
  ASSERT_OK(writer.write("weight", tensors[0].tensor));
  EXPECT_EQ(read_bytes(path), old);
  ASSERT_OK(writer.finish());
  EXPECT_TRUE(read_bytes(path) == *encode_file({&tensors[0], 1}));
  EXPECT_EQ(listing(), std::vector<std::string>{"model.hrry"});
}

TEST_F(Save, PartsThatCrossTheStepsOfWritingBackArriveInOrder) {
  constexpr std::size_t kStep = 8 << 20;
  const Tensor data = patterned(3 * kStep + 5);
  const ByteSpan all = data.buffers[0].bytes();
  const std::string target = scratch / "steps";
  AtomicFile file = *AtomicFile::create(target);
  ASSERT_OK(file.sink()(std::vector{all.first(3), all.subspan(3, kStep - 3)}));
  ASSERT_OK(file.sink()(std::vector{all.subspan(kStep, 1), all.subspan(kStep + 1)}));
  ASSERT_OK(file.commit());
  const Buffer saved = *load_input(target);
  ASSERT_EQ(saved.size(), all.size());
  EXPECT_EQ(std::memcmp(saved.address(), all.data(), all.size()), 0);
}

TEST_F(Save, ABadTensorOrAnExceptionLeavesNoTrace) {
  std::vector<NamedTensor> bad = tensors;
  bad[1].tensor.buffers.pop_back();
  EXPECT_SAYS(save_file(path, bad), "tensor \"权重\"");
  EXPECT_FALSE(save_file(scratch / "new", bad));
  const auto interrupted = [&] {
    FileWriter writer = *FileWriter::create(path);
    EXPECT_OK(writer.write("first", tensors[0].tensor));
    throw std::runtime_error("the second tensor's source failed");
  };
  EXPECT_THROW(interrupted(), std::runtime_error);
  expect_untouched();
}

TEST_F(Save, AKillLeavesTheOldFileWhole) {
  const auto killed = [&] {
    FileWriter writer = *FileWriter::create(path);
    if (writer.write("large", patterned(1 << 20))) raise(SIGKILL);
  };
  EXPECT_EXIT(killed(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(read_bytes(path), old);
  EXPECT_OK(save_file(path, tensors));
  EXPECT_EQ(listing(), std::vector<std::string>{"model.hrry"});
}

TEST_F(Save, ClearsWhatAKillLeftAndNotWhatAWriterHolds) {
  const std::string left = scratch / cat(".hurray-", crc32c(text_bytes("model.hrry")), "-0.tmp");
  write_bytes(left, old);
  const int held = open(left.c_str(), O_RDWR);
  ASSERT_EQ(flock(held, LOCK_EX), 0);
  EXPECT_OK(save_file(path, tensors));
  EXPECT_EQ(read_bytes(left), old);
  close(held);
  EXPECT_OK(save_file(path, tensors));
  EXPECT_EQ(listing(), std::vector<std::string>{"model.hrry"});
}

TEST_F(Save, AWriterMaySeekInTheNewContents) {
  AtomicFile file = *AtomicFile::create(path);
  ASSERT_EQ(pwrite(file.fd(), "b", 1, 1), 1);
  ASSERT_EQ(pwrite(file.fd(), "a", 1, 0), 1);
  ASSERT_OK(file.sync());
  EXPECT_EQ(read_bytes(path), old);
  chmod(path.c_str(), 0600);
  ASSERT_OK(file.commit());
  EXPECT_EQ(read_bytes(path), text_bytes("ab"));
  EXPECT_EQ(status_of(path).st_mode & 07777, 0600U);
}

TEST_F(Save, AFullDiskLeavesTheOldFileWhole) {
  const auto overflowing = [&](bool insist) -> Status {
    const rlimit small{10000, 10000};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    if (!insist) return save_file(path, tensors);
    AtomicFile file = *AtomicFile::create(path);
    static_cast<void>(write_file(file.sink(), tensors));
    return file.commit();
  };
  for (const bool insist : {false, true}) {
    EXPECT_EXIT(exit_with(overflowing(insist)), ::testing::ExitedWithCode(0),
                "model.hrry: .*cannot write: File too large");
    expect_untouched();
  }
}

TEST_F(Save, KeepsPermissionsAndRespectsTheUmask) {
  for (const mode_t mask : {022, 077}) {
    const mode_t before = umask(mask);
    const std::string fresh = scratch / cat("new", mask);
    chmod(path.c_str(), 0640);
    EXPECT_OK(save_file(fresh, tensors));
    EXPECT_OK(save_file(path, tensors));
    umask(before);
    EXPECT_EQ(status_of(fresh).st_mode & 07777, mask == 022 ? 0644U : 0600U);
    EXPECT_EQ(status_of(path).st_mode & 07777, 0640U);
  }
  const uid_t owner = chown(path.c_str(), 65534, 65534) == 0 ? 65534 : geteuid();
  ASSERT_OK(save_file(path, tensors));
  EXPECT_EQ(status_of(path).st_uid, owner);
}

#ifdef __linux__
TEST_F(Save, KeepsTheAclOrItsAbsence) {
  // user::rw-, user:60002:r--, group::---, mask::r--, other::---
  const Bytes acl = from_hex(
      "02000000 01000600ffffffff 0200040062ea0000 04000000ffffffff 10000400ffffffff "
      "20000000ffffffff");
  const auto acl_of_file = [&] {
    Bytes value(100);
    const ssize_t size = getxattr(path.c_str(), "system.posix_acl_access", value.data(), 100);
    value.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    return value;
  };
  if (setxattr(scratch.path().c_str(), "system.posix_acl_default", acl.data(), acl.size(), 0) !=
      0) {
    GTEST_SKIP() << "this file system has no ACLs";
  }
  ASSERT_OK(save_file(path, tensors));
  EXPECT_EQ(acl_of_file(), Bytes{});
  ASSERT_EQ(removexattr(scratch.path().c_str(), "system.posix_acl_default"), 0);
  ASSERT_EQ(setxattr(path.c_str(), "system.posix_acl_access", acl.data(), acl.size(), 0), 0);
  ASSERT_OK(save_file(path, tensors));
  EXPECT_EQ(acl_of_file(), acl);
}
#endif

TEST_F(Save, AGroupThatCannotBeKeptGivesNobodyMore) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file to a foreign group";
  chmod(scratch.path().c_str(), 0777);
  const auto as_user = [&] {
    drop_root();
    exit_with(save_file(path, tensors));
  };
  for (const auto& [before, after] : {std::pair(0640U, 0600U), {0604U, 0600U}, {0664U, 0644U}}) {
    ASSERT_EQ(chown(path.c_str(), 65534, 60001), 0);
    chmod(path.c_str(), before);
    EXPECT_EXIT(as_user(), ::testing::ExitedWithCode(0), "^ok$");
    EXPECT_EQ(status_of(path).st_mode & 07777, after);
  }
}

TEST_F(Save, RefusesAProtectedFileOrDirectory) {
  const auto as_user = [&] {
    drop_root();
    exit_with(save_file(path, tensors));
  };
  chmod(scratch.path().c_str(), 0777);
  chmod(path.c_str(), 0444);
  EXPECT_EXIT(as_user(), ::testing::ExitedWithCode(0), "cannot replace it: Permission denied");
  chmod(path.c_str(), 0666);
  chmod(scratch.path().c_str(), 0555);
  EXPECT_EXIT(as_user(), ::testing::ExitedWithCode(0), "in its directory: Permission denied");
  chmod(scratch.path().c_str(), 0700);
  expect_untouched();
}

TEST_F(Save, FollowsSymbolicLinks) {
  fs::create_directory(scratch / "links");
  fs::create_symlink("../model.hrry", scratch / "links/first");
  fs::create_symlink("first", scratch / "links/second");
  fs::create_symlink("../new.hrry", scratch / "links/dangling");
  fs::create_symlink("loop", scratch / "links/loop");
  for (const char* link : {"links/second", "links/dangling"}) {
    ASSERT_OK(save_bytes(scratch / link, text_bytes(link)));
    EXPECT_TRUE(fs::is_symlink(scratch / link));
  }
  EXPECT_EQ(read_bytes(path), text_bytes("links/second"));
  EXPECT_EQ(read_bytes(scratch / "new.hrry"), text_bytes("links/dangling"));
  EXPECT_SAYS(save_bytes(scratch / "links/loop", {}), "links/loop: input or output failed");

  chmod(path.c_str(), 0640);
  ASSERT_OK(AtomicFile::create(scratch / "links/first", Links::Replace)->commit());
  EXPECT_FALSE(fs::is_symlink(scratch / "links/first"));
  EXPECT_EQ(status_of(scratch / "links/first").st_mode & 07777, 0640U);
  EXPECT_EQ(read_bytes(path), text_bytes("links/second"));
}

TEST_F(Save, AnImpossibleTargetIsNamed) {
  EXPECT_SAYS(save_file(scratch.path(), tensors), "Is a directory");
  EXPECT_SAYS(save_file(scratch / "absent/f", tensors), "absent/f: not found");
  EXPECT_SAYS(save_file(scratch / "absent/", tensors), "absent/: not found");
  EXPECT_SAYS(save_file(path + "/f", tensors), "Not a directory");
  EXPECT_SAYS(save_file(path + '\0', tensors), "NUL");
  expect_untouched();
  EXPECT_OK(save_file(scratch / std::string(255, 'n'), tensors));
}

TEST_F(Save, ARelativePathIsFixedAtTheStart) {
  const fs::path before = fs::current_path();
  fs::current_path(scratch.path());
  AtomicFile file = *AtomicFile::create("model.hrry");
  fs::create_directory("elsewhere");
  fs::current_path("elsewhere");
  EXPECT_OK(file.commit());
  fs::current_path(before);
  EXPECT_TRUE(read_bytes(path).empty());
  EXPECT_SAYS(file.commit(), "committed");
}

TEST_F(Save, OverAMappedFileKeepsOldViews) {
  ASSERT_OK(save_file(path, tensors));
  const std::vector<NamedTensor> views =
      *FileReader::open(path, {.access = FileAccess::Map})->read_all();
  // Tied weights, in a new order, straight from the mapping.
  const std::vector<NamedTensor> tied = {views[4], views[0], {"again", views[0].tensor}};
  ASSERT_OK(save_file(path, tied));
  EXPECT_EQ(contents(unnamed(views)), contents(unnamed(tensors)));
  EXPECT_EQ(contents(*read_whole(FileReader::open(path))),
            contents({tensors[4].tensor, tensors[0].tensor, tensors[0].tensor}));
}

TEST_F(Save, TwoProcessesWriteTheSameBytes) {
  FileOptions options;
  for (int i = 0; i < 16; ++i) options.kv.push_back({cat("key", i * 7 % 16), std::int64_t{i}});
  EXPECT_EXIT(exit_with(save_file(scratch / "other", assortment(), options)),
              ::testing::ExitedWithCode(0), "^ok$");
  ASSERT_OK(save_file(path, tensors, options));
  EXPECT_TRUE(read_bytes(path) == read_bytes(scratch / "other"));
}

TEST_F(Save, HandsTheCallersMemoryToTheSink) {
  const std::vector<NamedTensor> large = {{"large", patterned(1 << 20)}};
  std::size_t copied = 0;
  const auto sink = [&](std::span<const ByteSpan> parts) {
    for (const ByteSpan part : parts) {
      if (part.data() != large[0].tensor.buffers[0].address()) copied += part.size();
    }
    return Status{};
  };
  ASSERT_OK(write_file(sink, large));
  EXPECT_EQ(copied, 4096U + 47 + 40);  // All before the data, the index and the trailer.
}

}  // namespace
}  // namespace hurray
