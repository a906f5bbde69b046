// Replacing a file: write beside it, sync, and rename.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>
#include <vector>

#include "hurray/core/stop.hpp"
#include "hurray/io/file_format.hpp"
#include "os/direct.hpp"
#include "os/posix/calls.hpp"
#include "stream/common.hpp"

namespace hurray::os {
namespace {

namespace fs = std::filesystem;

// The name to replace, which need not exist. It is absolute, since the working directory may change
// before the commit.
Result<fs::path> target_of(const std::string& path, Links links) {
  std::error_code failure;
  fs::path target = fs::absolute(path, failure);
  for (int followed = 0; !failure && followed <= 40; ++followed) {
    std::error_code absent;
    if (links == Links::Replace || !fs::is_symlink(target, absent)) return target;
    target = target.parent_path() / fs::read_symlink(target, failure);
  }
  errno = failure ? failure.value() : ELOOP;
  return system_error("create it");
}

bool has_name(const Fd& file, const fs::path& name) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file.get(), &opened) == 0 && ::lstat(name.c_str(), &named) == 0 &&
         is_same_file(opened, named);
}

// A link of /proc may lead to a file that has no name any more, and macOS's /dev/fd has no links.
bool is_replaceable(const struct stat& file, const fs::path& target) {
  struct stat named{};
  return S_ISREG(file.st_mode) && ::stat(target.c_str(), &named) == 0 &&
         is_same_file(named, file) && target.parent_path() != "/dev/fd";
}

// A writer keeps its temporary file locked, so one that can be locked was left by a kill.
void remove_if_abandoned(const fs::path& name) {
  const Fd file = open_once(name, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  if (file.is_open() && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && has_name(file, name)) {
    ::unlink(name.c_str());
  }
}

Status sync_to_disk(const Fd& fd) {
#ifdef F_FULLFSYNC
  // On macOS, fsync leaves the bytes in the disk's cache. Some file systems offer no more.
  if (::fcntl(fd.get(), F_FULLFSYNC) == 0) return {};
  if (errno == EIO || errno == ENOSPC || errno == EDQUOT) return system_error("write");
#endif
  while (::fsync(fd.get()) != 0) {
    if (errno == EINVAL || errno == ENOTSUP) break;  // The file system has no such thing.
    if (errno != EINTR) return system_error("write");
  }
  return {};
}

class Beside final : public Replacement {
 public:
  explicit Beside(fs::path target) : target_(std::move(target)) {}
  Beside(const Beside&) = delete;
  Beside& operator=(const Beside&) = delete;
  ~Beside() override {
    if (!temporary_.empty() && process_id() == creator_) ::unlink(temporary_.c_str());
  }

  Status open(mode_t mode) {
    if (!open_unnamed(mode)) {
      HURRAY_TRY(take_name([&](const fs::path& name) { return open_named(name, mode); }));
    }
    write_ = fd_sink(file_.get());
    return {};
  }

  int fd() const override { return file_.get(); }

  // In steps, so that the disk writes one while the next is copied.
  Status append(std::span<const ByteSpan> parts) override {
    std::vector<ByteSpan> step;
    for (ByteSpan part : parts) {
      while (!part.empty()) {
        step.push_back(io::clip(part, 0, io::kStepSize - size_ % io::kStepSize));
        part = part.subspan(step.back().size());
        size_ += step.back().size();
        if (size_ % io::kStepSize != 0) continue;
        HURRAY_TRY(write_(std::exchange(step, {})));
        HURRAY_TRY(write_back());
      }
    }
    return write_(step);
  }

  Status sync() override { return sync_to_disk(file_); }

  Status commit() override {
    HURRAY_TRY(keep_permissions());
    HURRAY_TRY(sync());
    HURRAY_TRY(check_stop());
    HURRAY_TRY(put_in_place());
    ::flock(file_.get(), LOCK_UN);  // A forked child would keep the lock.
    // Makes the new name last. Should that fail, a crash leaves one whole file or the other.
    static_cast<void>(sync_to_disk(open_once(target_.parent_path(), O_RDONLY | O_DIRECTORY)));
    return {};
  }

 private:
  // A file with no name yet, which not even a kill can leave behind. Few systems have them.
  bool open_unnamed([[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
    file_ = open_once(target_.parent_path(), O_TMPFILE | O_RDWR, mode);
#endif
    if (!file_.is_open() || ::access(proc_path(file_).c_str(), F_OK) != 0) return false;
    ::flock(file_.get(), LOCK_EX | LOCK_NB);
    return true;
  }

  bool open_named(const fs::path& name, mode_t mode) {
    file_ = open_once(name, O_RDWR | O_CREAT | O_EXCL, mode);
    if (!file_.is_open()) return false;
    // Until it is locked, another writer may take it for abandoned.
    const bool taken = ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const bool ours = !taken && has_name(file_, name);
    errno = EEXIST;
    return ours;
  }

  bool link_as(const fs::path& name) const {
    return ::linkat(AT_FDCWD, proc_path(file_).c_str(), AT_FDCWD, name.c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
  }

  // The names follow from the target's, so that the next save finds what a kill has left.
  // `claim` fails with EEXIST on one that is taken.
  Status take_name(FunctionRef<bool(const fs::path&)> claim) {
    const std::uint32_t stem = crc32c(io::bytes_of(target_.filename().native()));
    for (unsigned number = 0;; ++number) {
      fs::path name = target_.parent_path() / cat(".hurray-", stem, "-", number, ".tmp");
      remove_if_abandoned(name);
      if (claim(name)) {
        temporary_ = std::move(name);
        return {};
      }
      if (errno != EEXIST) return system_error("create a file in its directory");
    }
  }

  // As they are at the end, since they may have been narrowed meanwhile.
  Status keep_permissions() const {
    struct stat old{};
    if (::stat(target_.c_str(), &old) != 0) return {};
    return copy_permissions(target_, old, file_.get());
  }

  // Starts the disk on the latest step, and waits for an earlier one, so that sync(), which cannot
  // be stopped, has little left to do.
  Status write_back() const {
#ifdef SYNC_FILE_RANGE_WRITE
    constexpr auto kStep = static_cast<off_t>(io::kStepSize);
    constexpr off_t kAhead = 8 * kStep;
    const auto end = static_cast<off_t>(size_);
    ::sync_file_range(file_.get(), end - kStep, kStep, SYNC_FILE_RANGE_WRITE);
    // The system reports a failed write once, to whoever waits for it first.
    if (end > kAhead &&
        ::sync_file_range(file_.get(), end - kAhead - kStep, kStep, SYNC_FILE_RANGE_WAIT_AFTER) !=
            0 &&
        errno != ENOSYS && errno != EINVAL && errno != EPERM && errno != ENOTSUP) {
      return system_error("write");
    }
#endif
    return {};
  }

  Status put_in_place() {
    if (temporary_.empty()) {
      if (link_as(target_)) return {};  // It is new.
      HURRAY_TRY(take_name([&](const fs::path& name) { return link_as(name); }));
    }
    if (::rename(temporary_.c_str(), target_.c_str()) != 0) return system_error("replace it");
    temporary_.clear();
    return {};
  }

  fs::path target_;
  fs::path temporary_;  // Empty while the new contents have no name.
  std::int64_t creator_ = process_id();
  Fd file_;
  ByteSink write_;
  std::uint64_t size_ = 0;
};

}  // namespace

Result<std::unique_ptr<Replacement>> Replacement::begin(const std::string& path, Links links) {
  HURRAY_TRY(check_path(path));
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return system_error("create it");
  HURRAY_ASSIGN(fs::path target, target_of(path, links));
  if (exists && !is_replaceable(old, target)) {
    HURRAY_ASSIGN(Fd file, open_patiently(path, O_WRONLY | O_TRUNC, "open it for writing"));
    return std::make_unique<Direct>(std::move(file));
  }
  // A rename needs no permission on the file, and would replace one that was protected.
  if (exists && ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    return system_error("replace it");
  }
  auto beside = std::make_unique<Beside>(std::move(target));
  HURRAY_TRY(beside->open(exists ? 0600 : 0666));
  return beside;
}

}  // namespace hurray::os
