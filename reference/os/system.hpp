// All that the library asks of the operating system, with errors as values. posix/ and windows/
// each define it. Paths are in UTF-8 on Windows.
//
// Every call that can take long fails with Stopped when the thread's StopScope asks for that.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "hurray/io/atomic_file.hpp"
#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::os {

/// Owns a file descriptor of the C library.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// Differs from what it was after a fork.
std::int64_t process_id();

/// A system call would silently stop at a NUL.
inline Status check_path(const std::string& path) {
  HURRAY_EXPECT(!path.empty(), InvalidArgument, "the path", "a file's name", "empty");
  HURRAY_EXPECT(path.find('\0') == std::string::npos, InvalidArgument, "the path", "a file's name",
                "text with a NUL");
  return {};
}

// ---- Reading files. fd_source() and fd_sink() are the system's as well.

/// What the system records of a file, in nanoseconds.
struct Stamp {
  std::uint64_t size = 0;
  std::int64_t written = 0;  ///< When its bytes last changed. A program can set this back.
  std::int64_t touched = 0;  ///< When they, its name or its permissions did.
};

struct InputFile {
  Fd fd;
  /// Zero for a pipe or a device, and for the files of /proc, which must be read to be measured.
  std::uint64_t size = 0;
};

/// Fails for a directory.
Result<InputFile> open_file(const std::string& path);

/// Its size counts only while nothing of it has been read.
Result<InputFile> open_standard_input();

Result<Stamp> stamp_of(const Fd& file);

/// The file's present name, links, owner and mode, as text to compare: what can change its
/// `touched` and leave its bytes alone.
Result<std::string> attributes_of(const Fd& file);

/// The clock that files are stamped by, which moves in ticks.
std::int64_t file_clock();

/// Reads at `offset` until `target` is full or the file ends, and gives the count.
Result<std::size_t> read_at(const Fd& file, std::uint64_t offset, MutableByteSpan target);

/// The whole file, at an address aligned to kMaxAlignment. Writes never reach the file.
Result<Buffer> map_file(const InputFile& file, bool writable);

// ---- Replacing a file

/// The new contents of a path, which take its place on commit() and otherwise vanish.
class Replacement {
 public:
  static Result<std::unique_ptr<Replacement>> begin(const std::string& path, Links links);
  virtual ~Replacement() = default;

  virtual int fd() const = 0;
  virtual Status append(std::span<const ByteSpan> parts) = 0;
  virtual Status sync() = 0;
  virtual Status commit() = 0;
};

// ---- Shared memory

struct Segment {
  Fd fd;
  Buffer memory;  ///< Zeros at first, and the only way to write to the segment.
};

std::uint32_t page_size();

/// A segment with no name, whose size nobody can change.
Result<Segment> create_segment(std::uint64_t size);

/// Hands a segment to the peer of `socket`. Gives the signal for wait_for_release().
Result<Fd> send_segment(int socket, const Fd& segment, std::chrono::milliseconds timeout);
Status wait_for_release(const Fd& signal, std::chrono::milliseconds timeout);

/// Maps the next segment from `socket`, read-only. It is released with the buffer's last copy.
Result<Buffer> receive_segment(int socket, std::chrono::milliseconds timeout);

}  // namespace hurray::os
