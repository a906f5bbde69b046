#include <algorithm>
#include <utility>

#include "hurray/io/stream.hpp"
#include "io/buffer_pool.hpp"
#include "io/common.hpp"
#include "io/item_parser.hpp"

namespace hurray {

using MaybeTensor = Result<std::optional<Tensor>>;

struct StreamDecoder::State {
  enum class Part : std::uint8_t { Prefix, Descriptor, Data };

  explicit State(ReadOptions options) : parser(std::move(options)) {}

  MutableByteSpan target() {
    return part == Part::Data ? parser.tensor().buffers.back().writable_bytes()
                              : MutableByteSpan(encoded);
  }

  // Called when target() is full.
  MaybeTensor next_part() {
    if (part == Part::Prefix) {
      HURRAY_ASSIGN(length, parser.length(encoded, offset - filled));
      part = Part::Descriptor;
    }
    if (part == Part::Descriptor) {
      if (filled < length) {
        // Grows with what has come, since the length is only a claim.
        encoded.resize(filled + std::min<std::size_t>(length - filled, filled + 4096));
        return std::nullopt;
      }
      HURRAY_TRY(parser.begin(encoded));
      part = Part::Data;
    }
    filled = 0;
    Tensor& tensor = parser.tensor();
    while (tensor.buffers.size() < tensor.descriptor.buffers.size()) {
      const BufferHandle& handle = tensor.descriptor.buffers[tensor.buffers.size()];
      Result<Buffer> buffer = pool.take(handle.byte_size, io::wanted_alignment(handle));
      if (!buffer) return buffer.error().at(offset);
      tensor.buffers.push_back(std::move(*buffer));
      if (handle.byte_size > 0) return std::nullopt;
    }
    part = Part::Prefix;
    encoded.resize(kDescriptorPrefixSize);
    HURRAY_ASSIGN(const bool whole, parser.end());
    if (whole) return parser.take();
    return std::nullopt;
  }

  io::ItemParser parser;
  io::BufferPool pool;
  Part part = Part::Prefix;
  Bytes encoded = Bytes(kDescriptorPrefixSize);
  std::uint32_t length = 0;
  std::size_t filled = 0;  // Of target().
  std::uint64_t offset = 0;
  Status status;
};

StreamDecoder::StreamDecoder(ReadOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}
StreamDecoder::StreamDecoder(StreamDecoder&&) noexcept = default;
StreamDecoder& StreamDecoder::operator=(StreamDecoder&&) noexcept = default;
StreamDecoder::~StreamDecoder() = default;

MutableByteSpan StreamDecoder::next_input() {
  return state_->status ? state_->target().subspan(state_->filled) : MutableByteSpan{};
}

MaybeTensor StreamDecoder::advance(std::size_t count) {
  HURRAY_TRY(state_->status);
  const std::size_t room = next_input().size();
  HURRAY_EXPECT(count <= room, InvalidArgument, "count", cat("at most ", room), count);
  state_->filled += count;
  state_->offset += count;
  if (count < room) return std::nullopt;
  return io::unless_failed(state_->status, [&] { return state_->next_part(); });
}

MaybeTensor StreamDecoder::feed(ByteSpan& input) {
  HURRAY_TRY(state_->status);
  while (!input.empty()) {
    const MutableByteSpan target = next_input();
    const std::size_t count = std::min(input.size(), target.size());
    std::copy_n(input.begin(), count, target.begin());
    input = input.subspan(count);
    if (MaybeTensor tensor = advance(count); !tensor || *tensor) return tensor;
  }
  return std::nullopt;
}

Status StreamDecoder::finish() const {
  const State& state = *state_;
  HURRAY_TRY(state.status);
  const std::uint64_t start = state.offset - state.filled;
  if (state.part == State::Part::Data) {
    const std::vector<Buffer>& buffers = state_->parser.tensor().buffers;
    return io::cut_short(cat("buffer ", buffers.size() - 1), start, buffers.back().size(),
                         state.filled);
  }
  if (state.part == State::Part::Descriptor) {
    return io::cut_short("a descriptor", start, state.length, state.filled);
  }
  if (state.filled > 0) {
    HURRAY_TRY(io::ItemParser({}).length(ByteSpan(state.encoded).first(state.filled), start));
  }
  return state.parser.finish(state.offset);
}

std::uint64_t StreamDecoder::offset() const { return state_->offset; }

}  // namespace hurray
