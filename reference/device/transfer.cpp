// Whole tensors to, from and within a device.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "device/memory.hpp"
#include "hurray/core/stop.hpp"
#include "hurray/device/tensors.hpp"
#include "os/huge_pages.hpp"

namespace hurray::device {
namespace {

// Enough memcpy to fill a PCIe 5 link.
constexpr unsigned kMostThreads = 8;

// How much of a file is read into host memory before it is uploaded and let go.
constexpr std::uint64_t kBatchSize = std::uint64_t{256} << 20;

struct Piece {
  ByteSpan source;
  Place target;
};

// Hands out the pieces of an upload to the threads that stage them.
class Uploader {
 public:
  Uploader(Stream stream, std::vector<Piece> pieces)
      : stream_(std::move(stream)), pieces_(std::move(pieces)) {}

  /// Returns once the pieces that this thread took are on the device.
  Status work() {
    Status status = stage_pieces();
    if (!status) next_ = pieces_.size();
    return status;
  }

 private:
  // While the device reads one staging buffer, the thread fills the other.
  Status stage_pieces() {
    Backend& backend = Access::backend(stream_);
    Staging staging[2] = {Staging(backend), Staging(backend)};
    for (std::size_t turn = 0, i = next_++; i < pieces_.size(); ++turn, i = next_++) {
      const auto& [source, target] = pieces_[i];
      HURRAY_TRY(poll_stop(source.size() / 64));
      HURRAY_ASSIGN(const MutableByteSpan pinned, staging[turn % 2].take());
      std::memcpy(pinned.data(), source.data(), source.size());
      HURRAY_TRY(backend.copy(stream_.native(), {pinned.data()}, target, source.size()));
      HURRAY_TRY(staging[turn % 2].used_by(stream_));
    }
    return stream_.synchronize();
  }

  Stream stream_;
  std::vector<Piece> pieces_;
  std::atomic<std::size_t> next_ = 0;
};

Status upload_pieces(const Context& context, std::vector<Piece> pieces, unsigned most_threads) {
  if (pieces.empty()) return {};
  std::size_t bytes = 0;
  for (const Piece& piece : pieces) bytes += piece.source.size();
  if (most_threads == 0) most_threads = std::min(std::thread::hardware_concurrency(), kMostThreads);
  const std::size_t threads = std::min<std::size_t>(most_threads, bytes / (2 * Staging::kSize));

  HURRAY_ASSIGN(Stream stream, context.create_stream());
  Uploader uploader(std::move(stream), std::move(pieces));
  std::vector<std::future<Status>> helpers;
  try {
    while (helpers.size() + 1 < threads) {
      helpers.push_back(std::async(std::launch::async, [&] { return uploader.work(); }));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  Status status = uploader.work();
  // Joining also makes the helpers' work visible to the consumer (buffer.host-fence).
  for (std::future<Status>& helper : helpers) {
    if (Status theirs = helper.get(); status) status = std::move(theirs);
  }
  return status;
}

}  // namespace

Result<std::vector<Tensor>> upload(const Context& context, std::span<const Tensor> tensors,
                                   const UploadOptions& options) {
  std::vector<Piece> pieces;
  const auto place = [&](const Buffer& source, const BufferHandle&) -> Result<Buffer> {
    HURRAY_REQUIRE(source.is_host() || source.size() == 0, "device.no-host-access"_clause,
                   Unsupported, "the tensor", "in host memory", "on a device");
    HURRAY_ASSIGN(Buffer target, context.allocate(source.size(), options.memory_class));
    for (std::size_t at = 0; at < source.size(); at += Staging::kSize) {
      const std::size_t size = std::min(Staging::kSize, source.size() - at);
      pieces.push_back({source.bytes().subspan(at, size), place_of(target, at)});
    }
    return target;
  };
  std::vector<Tensor> placed;
  for (const Tensor& tensor : tensors) {
    HURRAY_ASSIGN(Tensor copy, with_each_buffer(tensor, place));
    placed.push_back(std::move(copy));
  }
  HURRAY_TRY(upload_pieces(context, std::move(pieces), options.threads));
  return placed;
}

Result<Tensor> upload(const Context& context, const Tensor& tensor, const UploadOptions& options) {
  HURRAY_ASSIGN(std::vector<Tensor> placed, upload(context, {&tensor, 1}, options));
  return std::move(placed[0]);
}

Result<std::vector<NamedTensor>> load(const Context& context, const FileReader& file,
                                      const UploadOptions& options) {
  HURRAY_ASSIGN(const std::vector<std::size_t> positions, file.top_level());
  std::vector<NamedTensor> named;
  while (named.size() < positions.size()) {
    const std::size_t first = named.size();
    std::vector<Tensor> batch;
    for (std::uint64_t size = 0; size < kBatchSize && named.size() < positions.size();) {
      HURRAY_ASSIGN(NamedTensor entry, file.read_named(positions[named.size()]));
      for (const Tensor* part : flatten(entry.tensor)) {
        for (const Buffer& buffer : part->buffers) size += buffer.size();
      }
      batch.push_back(std::exchange(entry.tensor, {}));
      named.push_back(std::move(entry));
    }
    HURRAY_ASSIGN(std::vector<Tensor> placed, upload(context, batch, options));
    for (std::size_t i = 0; i < placed.size(); ++i) named[first + i].tensor = std::move(placed[i]);
  }
  return named;
}

Result<Tensor> download(const Stream& stream, const Tensor& tensor) {
  HURRAY_TRY(acquire(stream, tensor));
  return with_each_buffer(tensor, [&](const Buffer& source, const BufferHandle&) -> Result<Buffer> {
    HURRAY_ASSIGN(Buffer target, Buffer::allocate_uninitialized(source.size()));
    prefer_huge_pages(target.writable_bytes());
    HURRAY_TRY(stream.copy(source, target));
    return target;
  });
}

Result<Tensor> duplicate(const Stream& stream, const Tensor& tensor, MemoryClass memory_class) {
  HURRAY_TRY(acquire(stream, tensor));
  const auto copy = [&](const Buffer& source, const BufferHandle&) -> Result<Buffer> {
    HURRAY_ASSIGN(Buffer target, stream.context().allocate(source.size(), memory_class));
    HURRAY_TRY(stream.copy(source, target));
    return target;
  };
  HURRAY_ASSIGN(const Tensor copied, with_each_buffer(tensor, copy));
  return with_payload(copied, nullptr, Access::handle(stream));
}

}  // namespace hurray::device
