// Opening, measuring, reading and mapping files.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <ctime>
#include <memory>
#include <system_error>

#include "hurray/core/stop.hpp"
#include "os/huge_pages.hpp"
#include "os/posix/calls.hpp"
#include "stream/common.hpp"

namespace hurray::os {
namespace {

static_assert(sizeof(off_t) >= 8, "compile with -D_FILE_OFFSET_BITS=64");

#ifdef MAP_NORESERVE
// Otherwise a writable mapping that is larger than memory is refused.
constexpr int kPrivate = MAP_PRIVATE | MAP_NORESERVE;
#else
constexpr int kPrivate = MAP_PRIVATE;
#endif

#ifdef CLOCK_REALTIME_COARSE
constexpr clockid_t kFileClock = CLOCK_REALTIME_COARSE;
#else
constexpr clockid_t kFileClock = CLOCK_REALTIME;
#endif

constexpr std::int64_t kSecond = 1'000'000'000;

// Dates past 2262 wrap, which is harmless in a comparison.
std::int64_t nanoseconds(const timespec& time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * kSecond +
                                   static_cast<std::uint64_t>(time.tv_nsec));
}

Result<InputFile> measure(Fd fd) {
  struct stat info{};
  if (!fd.is_open() || ::fstat(fd.get(), &info) != 0) return system_error("open it");
  if (S_ISDIR(info.st_mode)) return Error(ErrorKind::Io, "it is a directory, not a file");
  const bool sized = S_ISREG(info.st_mode) && ::lseek(fd.get(), 0, SEEK_CUR) == 0;
  return InputFile{std::move(fd), sized ? static_cast<std::uint64_t>(info.st_size) : 0};
}

}  // namespace

Error system_error(const char* action) {
  const int number = errno;
  return {number == ENOENT ? ErrorKind::NotFound : ErrorKind::Io,
          cat("cannot ", action, ": ", std::generic_category().message(number))};
}

Fd::~Fd() {
  if (is_open()) ::close(fd_);
}

std::int64_t process_id() { return ::getpid(); }

std::uint32_t page_size() { return static_cast<std::uint32_t>(::sysconf(_SC_PAGESIZE)); }

Fd open_once(const std::string& path, int flags, mode_t mode) {
  return Fd(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
}

Result<Fd> open_patiently(const std::string& path, int flags, const char* action) {
  while (true) {
    Fd fd = open_once(path, flags);
    if (fd.is_open()) return fd;
    if (errno != EINTR) return system_error(action);
    HURRAY_TRY(check_stop());
  }
}

Result<InputFile> open_file(const std::string& path) {
  HURRAY_TRY(check_path(path));
  HURRAY_ASSIGN(Fd fd, open_patiently(path, O_RDONLY, "open it"));
  return measure(std::move(fd));
}

Result<InputFile> open_standard_input() {
  return measure(Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)));
}

Result<Stamp> stamp_of(const Fd& file) {
  struct stat info{};
  if (::fstat(file.get(), &info) != 0) return system_error("read it");
  const auto size = static_cast<std::uint64_t>(info.st_size);
#ifdef __APPLE__
  return Stamp{size, nanoseconds(info.st_mtimespec), nanoseconds(info.st_ctimespec)};
#else
  return Stamp{size, nanoseconds(info.st_mtim), nanoseconds(info.st_ctim)};
#endif
}

Result<std::string> attributes_of(const Fd& file) {
  struct stat info{};
  if (::fstat(file.get(), &info) != 0) return system_error("read it");
  char name[PATH_MAX] = {};  // Stays empty where the system does not tell.
#ifdef F_GETPATH
  ::fcntl(file.get(), F_GETPATH, name);
#else
  [[maybe_unused]] const ssize_t length =
      ::readlink(proc_path(file).c_str(), name, sizeof name - 1);
#endif
  return cat(info.st_nlink, " ", info.st_uid, " ", info.st_gid, " ", info.st_mode, " ", name);
}

std::int64_t file_clock() {
  timespec now{};
  ::clock_gettime(kFileClock, &now);
  return nanoseconds(now);
}

Result<std::size_t> read_at(const Fd& file, std::uint64_t offset, MutableByteSpan target) {
  prefer_huge_pages(target);
  std::size_t filled = 0;
  while (filled < target.size()) {
    const std::size_t step = std::min(target.size() - filled, io::kStepSize);
    HURRAY_TRY(poll_stop(step / 64));
    const ssize_t count =
        ::pread(file.get(), target.data() + filled, step, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return system_error("read it").at(offset + filled);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

Result<Buffer> map_file(const InputFile& file, bool writable) {
  HURRAY_EXPECT(file.size <= PTRDIFF_MAX - kMaxAlignment, OutOfMemory, "the size to map",
                "one that this host can address", file.size);
  // The file goes inside a larger reservation, since mmap itself aligns only to a page.
  const auto size = static_cast<std::size_t>(file.size);
  std::size_t space = size + kMaxAlignment;
  void* start = ::mmap(nullptr, space, PROT_NONE, kPrivate | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return system_error("map it");
  std::shared_ptr<void> room(start, [space](void* address) { ::munmap(address, space); });
  std::align(kMaxAlignment, size, start, space);

  const int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
  if (::mmap(start, size, protection, kPrivate | MAP_FIXED, file.fd.get(), 0) == MAP_FAILED) {
    return system_error("map it");
  }
  const MutableByteSpan bytes(static_cast<std::uint8_t*>(start), size);
  return writable ? Buffer::borrow_writable(bytes, std::move(room))
                  : Buffer::borrow(bytes, std::move(room));
}

}  // namespace hurray::os
