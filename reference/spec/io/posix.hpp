// The system calls that streams and files share, with errors as values.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <utility>

#include "hurray/io/options.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray::io {

/// Some systems refuse a transfer of 2 GiB or more.
inline constexpr std::size_t kMaxTransfer = std::size_t{1} << 30;

/// "cannot `action`: " and what errno says.
Error system_error(const char* action);

/// A system call would silently stop at a NUL.
Status check_path(const std::string& path);

/// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  /// open(2), retried after a signal and closed on exec. Leaves errno set if it fails.
  static Fd open(const std::string& path, int flags, mode_t mode = 0);

  int get() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }

  /// Network disks report failed writes only here.
  Status close();

 private:
  int fd_;
};

struct InputFile {
  Fd fd;
  /// Zero for a pipe or a device, and for the files of /proc, which must be read to be measured.
  std::uint64_t size = 0;
};

/// Fails for a directory.
Result<InputFile> open_input(const std::string& path);

/// Standard input. Its size counts only while nothing of it has been read.
Result<InputFile> open_standard_input();

/// The whole file, at an address aligned to kMaxAlignment.
Result<Buffer> map_file(const InputFile& file, FileAccess access);

/// Read-only zeros that cost address space and no memory.
Result<Buffer> map_zeros(std::uint64_t size);

/// Fills `target` from `offset`, without moving the file position.
Status read_at(int fd, std::uint64_t offset, MutableByteSpan target);

}  // namespace hurray::io
