#include <algorithm>
#include <utility>
#include <variant>

#include "core/copy.hpp"
#include "hurray/io/stream.hpp"
#include "io/buffer_pool.hpp"
#include "io/common.hpp"
#include "io/item_parser.hpp"
#include "io/read_ahead.hpp"

namespace hurray {
namespace {

using MaybeTensor = Result<std::optional<Tensor>>;

class FromSource {
 public:
  FromSource(ByteSource source, ReadOptions options)
      : input_(std::move(source), options.read_ahead), decoder_(std::move(options)) {}

  MaybeTensor next() {
    while (true) {
      HURRAY_ASSIGN(const std::size_t count, input_.read(decoder_.next_input()));
      if (count == 0) break;
      if (MaybeTensor tensor = decoder_.advance(count); !tensor || *tensor) return tensor;
    }
    HURRAY_TRY(decoder_.finish());
    decoder_ = StreamDecoder();  // Frees the buffers that it holds.
    return std::nullopt;
  }

  std::uint64_t offset() const { return input_.offset(); }

 private:
  io::ReadAhead input_;
  StreamDecoder decoder_;
};

// Sizes are compared with what is left before anything is allocated for them.
class FromMemory {
 public:
  FromMemory(Buffer stream, ReadOptions options)
      : stream_(std::move(stream)), parser_(std::move(options)) {}

  MaybeTensor next() {
    HURRAY_EXPECT(stream_.is_host(), Unsupported, "the stream", "host memory", "on a device");
    while (left() > 0) {
      HURRAY_TRY(read_item());
      HURRAY_ASSIGN(const bool whole, parser_.end());
      if (whole) return parser_.take();
    }
    HURRAY_TRY(parser_.finish(offset_));
    pool_ = {};
    return std::nullopt;
  }

  std::uint64_t offset() const { return offset_; }

 private:
  std::uint64_t left() const { return stream_.size() - offset_; }
  ByteSpan peek(std::uint64_t size) const { return io::clip(stream_.bytes(), offset_, size); }

  Status read_item() {
    HURRAY_ASSIGN(const std::uint32_t length, parser_.length(peek(kDescriptorPrefixSize), offset_));
    if (length > left()) return io::cut_short("a descriptor", offset_, length, left());
    HURRAY_TRY(parser_.begin(peek(length)));
    Tensor& tensor = parser_.tensor();
    offset_ += length;
    for (const BufferHandle& handle : tensor.descriptor.buffers) {
      if (handle.byte_size > left()) {
        return io::cut_short(cat("buffer ", tensor.buffers.size()), offset_, handle.byte_size,
                             left());
      }
      HURRAY_ASSIGN(Buffer buffer, read_buffer(offset_, handle));
      tensor.buffers.push_back(std::move(buffer));
      offset_ += handle.byte_size;
    }
    return {};
  }

  Result<Buffer> read_buffer(std::uint64_t offset, const BufferHandle& handle) {
    const ByteSpan data = io::clip(stream_.bytes(), offset, handle.byte_size);
    const std::uint32_t alignment = io::wanted_alignment(handle);
    if (io::can_view(data, alignment, parser_.options())) return stream_.slice(offset, data.size());
    Result<Buffer> copy = pool_.take(data.size(), alignment);
    if (copy) copy_bytes(data, copy->writable_bytes().data());
    return copy;
  }

  Buffer stream_;
  io::ItemParser parser_;
  io::BufferPool pool_;
  std::uint64_t offset_ = 0;
};

}  // namespace

struct StreamReader::State {
  std::variant<FromSource, FromMemory> input;
  Status status = {};
};

StreamReader::StreamReader(ByteSource source, ReadOptions options)
    : state_(new State{FromSource(std::move(source), std::move(options))}) {}
StreamReader::StreamReader(Buffer stream, ReadOptions options)
    : state_(new State{FromMemory(std::move(stream), std::move(options))}) {}
StreamReader::StreamReader(StreamReader&&) noexcept = default;
StreamReader& StreamReader::operator=(StreamReader&&) noexcept = default;
StreamReader::~StreamReader() = default;

MaybeTensor StreamReader::next() {
  return io::unless_failed(state_->status, [&] {
    return std::visit([](auto& input) { return input.next(); }, state_->input);
  });
}

Result<std::vector<Tensor>> StreamReader::read_all() {
  std::vector<Tensor> tensors;
  while (true) {
    HURRAY_ASSIGN(std::optional<Tensor> tensor, next());
    if (!tensor) return tensors;
    tensors.push_back(std::move(*tensor));
  }
}

std::uint64_t StreamReader::offset() const {
  return std::visit([](const auto& input) { return input.offset(); }, state_->input);
}

Result<std::vector<Tensor>> read_stream(Buffer stream, const ReadOptions& options) {
  return StreamReader(std::move(stream), options).read_all();
}

}  // namespace hurray
