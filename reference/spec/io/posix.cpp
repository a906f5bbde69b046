#include "io/posix.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

namespace hurray::io {
namespace {

static_assert(sizeof(off_t) >= 8, "compile with -D_FILE_OFFSET_BITS=64");

#ifdef MAP_NORESERVE
// Otherwise a writable mapping that is larger than memory is refused.
constexpr int kPrivate = MAP_PRIVATE | MAP_NORESERVE;
#else
constexpr int kPrivate = MAP_PRIVATE;
#endif

Result<InputFile> measure(Fd fd) {
  struct stat info{};
  if (!fd.is_open() || ::fstat(fd.get(), &info) != 0) return system_error("open it");
  if (S_ISDIR(info.st_mode)) return Error(ErrorKind::Io, "it is a directory, not a file");
  const bool sized = S_ISREG(info.st_mode) && ::lseek(fd.get(), 0, SEEK_CUR) == 0;
  return InputFile{std::move(fd), sized ? static_cast<std::uint64_t>(info.st_size) : 0};
}

// Anonymous address space, unmapped with its last owner.
Result<std::shared_ptr<void>> reserve(std::uint64_t size, int protection) {
  HURRAY_EXPECT(size <= PTRDIFF_MAX, OutOfMemory, "the size to map",
                "one that this host can address", size);
  const auto length = static_cast<std::size_t>(size);
  void* start = ::mmap(nullptr, length, protection, kPrivate | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return system_error("map it");
  return std::shared_ptr<void>(start, [length](void* address) { ::munmap(address, length); });
}

}  // namespace

Error system_error(const char* action) {
  const int number = errno;
  return {number == ENOENT ? ErrorKind::NotFound : ErrorKind::Io,
          cat("cannot ", action, ": ", std::generic_category().message(number))};
}

Status check_path(const std::string& path) {
  HURRAY_EXPECT(!path.empty(), InvalidArgument, "the path", "a file's name", "empty");
  HURRAY_EXPECT(path.find('\0') == std::string::npos, InvalidArgument, "the path", "a file's name",
                "text with a NUL");
  return {};
}

Fd::~Fd() {
  if (is_open()) ::close(fd_);
}

Fd Fd::open(const std::string& path, int flags, mode_t mode) {
  int fd = -1;
  do {
    fd = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode);
  } while (fd < 0 && errno == EINTR);
  return Fd(fd);
}

Status Fd::close() {
  if (::close(std::exchange(fd_, -1)) != 0 && errno != EINTR) return system_error("close it");
  return {};
}

Result<InputFile> open_input(const std::string& path) {
  HURRAY_TRY(check_path(path));
  return measure(Fd::open(path, O_RDONLY));
}

Result<InputFile> open_standard_input() {
  return measure(Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)));
}

Result<Buffer> map_file(const InputFile& file, FileAccess access) {
  // The file goes inside a larger reservation, since mmap itself aligns only to a page.
  HURRAY_ASSIGN(std::shared_ptr<void> room, reserve(file.size + kMaxAlignment, PROT_NONE));
  const auto size = static_cast<std::size_t>(file.size);
  std::size_t space = size + kMaxAlignment;
  void* start = room.get();
  std::align(kMaxAlignment, size, start, space);

  const bool writable = access == FileAccess::CopyOnWrite;
  const int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
  if (::mmap(start, size, protection, kPrivate | MAP_FIXED, file.fd.get(), 0) == MAP_FAILED) {
    return system_error("map it");
  }
  const MutableByteSpan bytes(static_cast<std::uint8_t*>(start), size);
  return writable ? Buffer::borrow_writable(bytes, std::move(room))
                  : Buffer::borrow(bytes, std::move(room));
}

Result<Buffer> map_zeros(std::uint64_t size) {
  if (size == 0) return Buffer();
  HURRAY_ASSIGN(std::shared_ptr<void> room, reserve(size, PROT_READ));
  const ByteSpan bytes(static_cast<const std::uint8_t*>(room.get()),
                       static_cast<std::size_t>(size));
  return Buffer::borrow(bytes, std::move(room));
}

Status read_at(int fd, std::uint64_t offset, MutableByteSpan target) {
  while (!target.empty()) {
    const ssize_t count = ::pread(fd, target.data(), std::min(target.size(), kMaxTransfer),
                                  static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_error("read it").at(offset);
    if (count == 0)
      return Error(ErrorKind::Io, "the file has shrunk since it was opened").at(offset);
    offset += static_cast<std::uint64_t>(count);
    target = target.subspan(static_cast<std::size_t>(count));
  }
  return {};
}

}  // namespace hurray::io
