// Reading what a path names: on demand, by mapping, or from a pipe.
#include "hurray/io/input.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "file/records.hpp"
#include "hurray/core/stop.hpp"
#include "hurray/io/file_reader.hpp"
#include "os/system.hpp"
#include "stream/common.hpp"
#include "stream/read_ahead.hpp"

namespace hurray {
namespace {

// Waits until any further write to the file would give it another stamp.
Status wait_for_next_tick(const os::Stamp& stamp) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  // Some file systems keep whole seconds, and FAT only the even ones.
  const std::int64_t tick = stamp.touched % kSecond == 0 ? 2 * kSecond : 1;
  while (true) {
    // A stamp from well ahead is another machine's, and our clock says nothing about it.
    const std::int64_t age = os::file_clock() - std::max<std::int64_t>(stamp.touched, 0);
    if (age >= tick || age < -kSecond / 50) return {};
    HURRAY_TRY(check_stop());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// A file that gives the bytes which it had when it was opened, or an error.
class UnchangedFile {
 public:
  static Result<RandomAccess> open(os::Fd fd) {
    const auto file = std::make_shared<UnchangedFile>();
    file->fd_ = std::move(fd);
    HURRAY_ASSIGN(file->attributes_, os::attributes_of(file->fd_));
    HURRAY_ASSIGN(file->opened_, os::stamp_of(file->fd_));
    file->last_checked_ = file->opened_.touched;
    HURRAY_TRY(wait_for_next_tick(file->opened_));
    HURRAY_ASSIGN(file->samples_, file->sample());
    return RandomAccess(file->opened_.size, [file](std::uint64_t offset, MutableByteSpan target) {
      return file->read(offset, target);
    });
  }

 private:
  static constexpr std::size_t kSamples = 8;
  static constexpr std::size_t kSampleSize = 4096;

  // A write stamps the file before it changes a byte, so a stamp that is still the same after the
  // read vouches for it.
  Status read(std::uint64_t offset, MutableByteSpan target) {
    HURRAY_ASSIGN(const std::size_t count, os::read_at(fd_, offset, target));
    HURRAY_ASSIGN(const bool unchanged, is_unchanged());
    if (unchanged && count == target.size()) return {};
    return Error(ErrorKind::Io, "the file has changed since it was opened; open it again");
  }

  Result<bool> is_unchanged() {
    HURRAY_ASSIGN(const os::Stamp now, os::stamp_of(fd_));
    if (!shows_no_write(now)) return false;
    return now.touched == last_checked_ ? true : was_only_touched(now);
  }

  bool shows_no_write(const os::Stamp& now) const {
    return now.size == opened_.size && now.written == opened_.written;
  }

  // A rename, an unlink and a chmod leave this trace, and so does a write whose date was set back,
  // as by `cp -p`. It counts as a write unless an attribute has changed and the samples have not,
  // or the samples are the whole file.
  Result<bool> was_only_touched(const os::Stamp& seen) {
    HURRAY_TRY(wait_for_next_tick(seen));
    const std::scoped_lock lock(mutex_);
    // In this order, so that the attributes are never newer than the stamp that they go with.
    HURRAY_ASSIGN(std::string attributes, os::attributes_of(fd_));
    HURRAY_ASSIGN(const os::Stamp now, os::stamp_of(fd_));
    if (now.touched == last_checked_) return true;  // Another thread has judged it.
    const bool explained = attributes != attributes_ || opened_.size <= samples_.size();
    if (!explained || !shows_no_write(now)) return false;
    HURRAY_ASSIGN(const Bytes samples, sample());
    if (samples != samples_) return false;
    attributes_ = std::move(attributes);
    last_checked_ = now.touched;
    return true;
  }

  // Blocks that are spread evenly over the file; all of a small one.
  Result<Bytes> sample() const {
    Bytes samples(kSamples * kSampleSize);
    const std::uint64_t stride = std::max<std::uint64_t>(opened_.size / kSamples, kSampleSize);
    for (std::size_t i = 0; i < kSamples && i * stride < opened_.size; ++i) {
      const MutableByteSpan block = std::span(samples).subspan(i * kSampleSize, kSampleSize);
      HURRAY_TRY(os::read_at(fd_, (i + 1) * stride - kSampleSize, block));
    }
    return samples;
  }

  os::Fd fd_;
  os::Stamp opened_;
  Bytes samples_;
  std::atomic<std::int64_t> last_checked_ = 0;  // The latest `touched` that was no write.
  std::mutex mutex_;                            // For judging a later one.
  std::string attributes_;                      // As they were then.
};

Result<RandomAccess> from_disk(os::InputFile file, FileAccess access) {
  if (access != FileAccess::Read) {
    Result<Buffer> mapping = os::map_file(file, access == FileAccess::CopyOnWrite);
    if (mapping) return RandomAccess(std::move(*mapping));
  }
  return UnchangedFile::open(std::move(file.fd));
}

Result<os::InputFile> open_path_or_dash(const std::string& path) {
  return path == "-" ? os::open_standard_input() : os::open_file(path);
}

std::string label_of(const std::string& path) {
  return path == "-" ? "standard input" : printable(path);
}

Result<RandomAccess> open_any(const std::string& path, FileAccess access, std::uint64_t limit) {
  HURRAY_ASSIGN(os::InputFile file, open_path_or_dash(path));
  if (file.size > 0) return from_disk(std::move(file), access);
  HURRAY_ASSIGN(Buffer all, io::ReadAhead(fd_source(file.fd.get()), 0).read_to_end({}, limit));
  return RandomAccess(std::move(all));
}

Result<Buffer> load_any(const std::string& path, FileAccess access, std::uint64_t limit) {
  HURRAY_ASSIGN(const RandomAccess input, open_any(path, access, limit));
  if (input.is_in_memory()) return input.read(0, input.size());
  HURRAY_TRY(io::check_input_size(input.size(), limit));
  return input.read(0, input.size(), kMinFileAlignment);
}

Result<RandomAccess> open_container(const std::string& path, FileAccess access) {
  HURRAY_ASSIGN(os::InputFile file, os::open_file(path));
  if (file.size > 0) return from_disk(std::move(file), access);
  // The header is checked first, so that an endless input in another format is refused at once.
  io::ReadAhead pipe(fd_source(file.fd.get()), 0);
  Bytes start(kFileHeaderSize);
  HURRAY_ASSIGN(const std::size_t size, pipe.fill(start));
  start.resize(size);
  HURRAY_TRY(io::read_header(start));
  HURRAY_ASSIGN(Buffer all, pipe.read_to_end(start, kDefaultInputLimit));
  return RandomAccess(std::move(all));
}

Result<ByteSource> open_source(const std::string& path) {
  HURRAY_ASSIGN(os::InputFile file, open_path_or_dash(path));
  if (file.size == 0 || path == "-") {
    const auto fd = std::make_shared<os::Fd>(std::move(file.fd));
    return ByteSource([fd, read = fd_source(fd->get())](MutableByteSpan to) { return read(to); });
  }
  // Nobody else reads from our descriptor, so nothing is lost by reading ahead.
  HURRAY_ASSIGN(const RandomAccess input, UnchangedFile::open(std::move(file.fd)));
  const auto ahead = std::make_shared<io::ReadAhead>(input.source(), io::kReadAheadSize);
  return ByteSource([input, ahead](MutableByteSpan target) -> Result<std::size_t> {
    HURRAY_ASSIGN(const std::size_t count, ahead->read(target));
    // Any read fails if the file has grown, in which case this is not its end.
    if (count == 0 && input.size() > 0) HURRAY_TRY(input.read(0, 1));
    return count;
  });
}

}  // namespace

Result<RandomAccess> open_input(const std::string& path, FileAccess access, std::uint64_t limit) {
  return io::within(label_of(path), open_any(path, access, limit));
}

Result<Buffer> load_input(const std::string& path, FileAccess access, std::uint64_t limit) {
  return io::within(label_of(path), load_any(path, access, limit));
}

Result<ByteSource> path_source(const std::string& path) {
  const std::string label = label_of(path);
  HURRAY_ASSIGN(ByteSource source, io::within(label, open_source(path)));
  return ByteSource([label, read = std::move(source)](MutableByteSpan target) {
    return io::within(label, read(target));
  });
}

Result<FileReader> FileReader::open(const std::string& path, const ReadOptions& options) {
  HURRAY_ASSIGN(RandomAccess file,
                io::within(printable(path), open_container(path, options.access)));
  return open(std::move(file), options, path);
}

}  // namespace hurray
