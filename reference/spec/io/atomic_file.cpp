#include "hurray/io/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>
#include <vector>

#include "hurray/core/function_ref.hpp"
#include "io/common.hpp"
#include "io/posix.hpp"

namespace hurray {
namespace {

namespace fs = std::filesystem;

// The name that `path` leads to, which need not exist. It is absolute, since the working directory
// may change before the commit.
Result<fs::path> follow_links(const std::string& path) {
  std::error_code failure;
  fs::path target = fs::absolute(path, failure);
  for (int links = 0; !failure && links <= 40; ++links) {
    if (std::error_code absent; !fs::is_symlink(target, absent)) return target;
    target = target.parent_path() / fs::read_symlink(target, failure);
  }
  errno = failure ? failure.value() : ELOOP;
  return io::system_error("create it");
}

bool is_same_file(const fs::path& path, const struct stat& info) {
  struct stat other{};
  return ::stat(path.c_str(), &other) == 0 && other.st_dev == info.st_dev &&
         other.st_ino == info.st_ino;
}

std::string proc_path(const io::Fd& fd) { return cat("/proc/self/fd/", fd.get()); }

// A file with no name yet, which not even a kill can leave behind. Few systems have them.
io::Fd open_unnamed([[maybe_unused]] const fs::path& directory, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  io::Fd fd = io::Fd::open(directory, O_TMPFILE | O_WRONLY, mode);
  if (fd.is_open() && ::access(proc_path(fd).c_str(), F_OK) == 0) return fd;
#endif
  return io::Fd();
}

// Tries names in `directory` until `claim`, which fails with EEXIST on one that is taken, succeeds.
Result<fs::path> claim_name(const fs::path& directory, FunctionRef<bool(const fs::path&)> claim) {
  static std::atomic<unsigned> counter;
  while (true) {
    fs::path name = directory / cat(".hurray-", ::getpid(), "-", counter++, ".tmp");
    if (claim(name)) return name;
    if (errno != EEXIST) return io::system_error("create a file in its directory");
  }
}

constexpr std::uint64_t kWriteBackStep = std::uint64_t{8} << 20;

// Only a hint, which waits for nothing: sync() reports what has failed.
void start_write_back([[maybe_unused]] const io::Fd& fd, [[maybe_unused]] std::uint64_t offset) {
#ifdef SYNC_FILE_RANGE_WRITE
  ::sync_file_range(fd.get(), static_cast<off_t>(offset), kWriteBackStep, SYNC_FILE_RANGE_WRITE);
#endif
}

Status sync(const io::Fd& fd) {
  while (::fsync(fd.get()) != 0) {
    if (errno == EINVAL || errno == ENOTSUP) break;  // The file system has no such thing.
    if (errno != EINTR) return io::system_error("write");
  }
  return {};
}

}  // namespace

struct AtomicFile::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (!temporary.empty()) ::unlink(temporary.c_str());
  }

  Status open(const std::string& path) {
    HURRAY_TRY(io::check_path(path));
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) return io::system_error("create it");
    HURRAY_ASSIGN(fs::path name, follow_links(path));
    if (exists && !(S_ISREG(old.st_mode) && is_same_file(name, old))) {
      fd = io::Fd::open(path, O_WRONLY | O_TRUNC);
      return fd.is_open() ? Status{} : io::system_error("open it for writing");
    }
    // A rename needs no permission on the file, and would replace one that was protected.
    if (exists && ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
      return io::system_error("replace it");
    }
    target = std::move(name);
    HURRAY_TRY(open_beside(exists ? 0600 : 0666));
    return exists ? copy_permissions(old) : Status{};
  }

  Status open_beside(mode_t mode) {
    fd = open_unnamed(target.parent_path(), mode);
    if (fd.is_open()) return {};
    HURRAY_ASSIGN(temporary, claim_name(target.parent_path(), [&](const fs::path& name) {
                    fd = io::Fd::open(name, O_WRONLY | O_CREAT | O_EXCL, mode);
                    return fd.is_open();
                  }));
    return {};
  }

  Status copy_permissions(const struct stat& old) const {
    // Only root can give a file away, and only a member can give it to a group.
    [[maybe_unused]] const bool owned = ::fchown(fd.get(), old.st_uid, old.st_gid) == 0 ||
                                        ::fchown(fd.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
    // A file system without permissions refuses to set them.
    if (::fchmod(fd.get(), old.st_mode & 07777) != 0 && errno != EPERM && errno != ENOTSUP) {
      return io::system_error("keep its permissions");
    }
    return {};
  }

  // In steps, so that the disk writes one while the next is copied, and commit() has little to
  // wait for.
  Status append(std::span<const ByteSpan> parts) {
    if (target.empty()) return write(parts);
    std::vector<ByteSpan> step;
    for (ByteSpan part : parts) {
      while (part.size() >= kWriteBackStep - size % kWriteBackStep) {
        step.push_back(
            part.first(static_cast<std::size_t>(kWriteBackStep - size % kWriteBackStep)));
        part = part.subspan(step.back().size());
        size += step.back().size();
        HURRAY_TRY(write(std::exchange(step, {})));
        start_write_back(fd, size - kWriteBackStep);
      }
      if (!part.empty()) step.push_back(part);
      size += part.size();
    }
    return write(step);
  }

  Status commit() {
    if (target.empty()) return fd.close();
    HURRAY_TRY(sync(fd));
    if (temporary.empty()) {
      const std::string unnamed = proc_path(fd);
      HURRAY_ASSIGN(temporary, claim_name(target.parent_path(), [&](const fs::path& name) {
                      return ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(),
                                      AT_SYMLINK_FOLLOW) == 0;
                    }));
    }
    HURRAY_TRY(fd.close());
    if (::rename(temporary.c_str(), target.c_str()) != 0) return io::system_error("replace it");
    temporary.clear();
    // Makes the rename last. Should that fail, a crash leaves one whole file or the other.
    static_cast<void>(sync(io::Fd::open(target.parent_path(), O_RDONLY | O_DIRECTORY)));
    return {};
  }

  // Runs a write or the commit. The first failure sticks.
  Status run(FunctionRef<Status()> step) {
    return io::unless_failed(status, [&]() -> Status {
      const Status result =
          fd.is_open() ? step() : Error(ErrorKind::InvalidArgument, "it has been committed");
      return result ? result : result.error().within(label);
    });
  }

  std::string label;
  fs::path target;     // Empty for what is written directly.
  fs::path temporary;  // Empty while the new contents have no name.
  io::Fd fd;
  ByteSink write;  // To `fd`.
  std::uint64_t size = 0;
  Status status;
};

AtomicFile::AtomicFile(std::shared_ptr<State> state) : state_(std::move(state)) {}

Result<AtomicFile> AtomicFile::create(const std::string& path) {
  auto state = std::make_shared<State>();
  state->label = printable(path);
  if (const Status status = state->open(path); !status) return status.error().within(state->label);
  state->write = fd_sink(state->fd.get());
  return AtomicFile(std::move(state));
}

ByteSink AtomicFile::sink() const {
  return [state = state_](std::span<const ByteSpan> parts) {
    return state->run([&] { return state->append(parts); });
  };
}

Status AtomicFile::commit() {
  return state_->run([&] { return state_->commit(); });
}

Status save_bytes(const std::string& path, ByteSpan bytes) {
  HURRAY_ASSIGN(AtomicFile file, AtomicFile::create(path));
  if (!bytes.empty()) HURRAY_TRY(file.sink()({&bytes, 1}));
  return file.commit();
}

}  // namespace hurray
