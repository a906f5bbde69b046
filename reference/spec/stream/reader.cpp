// The three ways to bring StreamParser its parts: from chunks, from a source, and from memory.
#include <algorithm>
#include <utility>
#include <variant>

#include "core/copy.hpp"
#include "core/polling.hpp"
#include "hurray/io/stream.hpp"
#include "stream/buffer_pool.hpp"
#include "stream/common.hpp"
#include "stream/parser.hpp"
#include "stream/read_ahead.hpp"

namespace hurray {

using MaybeTensor = Result<std::optional<Tensor>>;
using Wanted = io::StreamParser::Part;

struct StreamDecoder::State {
  explicit State(ReadOptions options) : parser(std::move(options)) {}

  MutableByteSpan target() {
    return parser.part() == Wanted::Buffer ? buffer.writable_bytes() : MutableByteSpan(encoded);
  }

  // Hands over each part that is full, and makes room for the first that is not.
  MaybeTensor take_full_parts() {
    while (filled == parser.size()) {
      const Wanted part = parser.part();
      HURRAY_TRY(part == Wanted::Buffer ? parser.take(std::exchange(buffer, {}))
                                        : parser.take(encoded));
      if (part != Wanted::Prefix) filled = 0;
      if (parser.part() == Wanted::Buffer) {
        Result<Buffer> room = pool.take(parser.size(), parser.alignment());
        if (!room) return room.error().at(parser.offset());
        buffer = std::move(*room);
      }
    }
    if (parser.part() != Wanted::Buffer) {
      // A descriptor's room grows with what has come, since its length is only a claim.
      encoded.resize(static_cast<std::size_t>(
          std::min<std::uint64_t>(parser.size(), std::uint64_t{filled} * 2 + 4096)));
    }
    if (parser.is_whole()) return parser.release();
    return std::nullopt;
  }

  io::StreamParser parser;
  io::BufferPool pool;
  Bytes encoded = Bytes(kDescriptorPrefixSize);
  Buffer buffer;
  std::size_t filled = 0;  // Of target().
  io::FirstFailure failure;
};

StreamDecoder::StreamDecoder(ReadOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}
StreamDecoder::StreamDecoder(StreamDecoder&&) noexcept = default;
StreamDecoder& StreamDecoder::operator=(StreamDecoder&&) noexcept = default;
StreamDecoder::~StreamDecoder() = default;

MutableByteSpan StreamDecoder::next_input() {
  return state_->failure.status() ? state_->target().subspan(state_->filled) : MutableByteSpan{};
}

MaybeTensor StreamDecoder::advance(std::size_t count) {
  HURRAY_TRY(state_->failure.status());
  const std::size_t room = next_input().size();
  HURRAY_EXPECT(count <= room, InvalidArgument, "count", cat("at most ", room), count);
  state_->filled += count;
  if (count < room) return std::nullopt;
  return state_->failure.run([&] { return state_->take_full_parts(); });
}

MaybeTensor StreamDecoder::feed(ByteSpan& input) {
  HURRAY_TRY(state_->failure.status());
  while (!input.empty()) {
    const MutableByteSpan target = next_input();
    const ByteSpan chunk = io::clip(input, 0, target.size());
    copy_bytes(chunk, target.data());
    input = input.subspan(chunk.size());
    if (MaybeTensor tensor = advance(chunk.size()); !tensor || *tensor) return tensor;
  }
  return std::nullopt;
}

Status StreamDecoder::finish() const {
  HURRAY_TRY(state_->failure.status());
  return state_->parser.finish(state_->target().first(state_->filled));
}

std::uint64_t StreamDecoder::offset() const { return state_->parser.offset() + state_->filled; }

namespace {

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

class FromMemory {
 public:
  FromMemory(Buffer stream, ReadOptions options)
      : stream_(std::move(stream)), parser_(std::move(options)) {}

  MaybeTensor next() {
    HURRAY_EXPECT(stream_.is_host(), Unsupported, "the stream", "host memory", "on a device");
    while (!parser_.is_whole()) {
      const ByteSpan part = io::clip(stream_.bytes(), parser_.offset(), parser_.size());
      if (part.size() < parser_.size()) {
        HURRAY_TRY(parser_.finish(part));
        pool_ = {};
        return std::nullopt;
      }
      HURRAY_TRY(parser_.part() == Wanted::Buffer ? take_buffer(part) : parser_.take(part));
    }
    return parser_.release();
  }

  std::uint64_t offset() const { return parser_.offset(); }

 private:
  Status take_buffer(ByteSpan data) {
    const std::uint32_t alignment = parser_.alignment();
    if (io::can_view(data, parser_.options().copy_unaligned ? alignment : 1)) {
      return parser_.take(*stream_.slice(parser_.offset(), data.size()));
    }
    HURRAY_ASSIGN(Buffer copy, pool_.take(data.size(), alignment));
    HURRAY_TRY(copy_until_stopped(data, copy.writable_bytes().data()));
    return parser_.take(std::move(copy));
  }

  Buffer stream_;
  io::StreamParser parser_;
  io::BufferPool pool_;
};

}  // namespace

struct StreamReader::State {
  std::variant<FromSource, FromMemory> input;
  io::FirstFailure failure = {};
};

StreamReader::StreamReader(ByteSource source, ReadOptions options)
    : state_(new State{FromSource(std::move(source), std::move(options))}) {}
StreamReader::StreamReader(Buffer stream, ReadOptions options)
    : state_(new State{FromMemory(std::move(stream), std::move(options))}) {}
StreamReader::StreamReader(StreamReader&&) noexcept = default;
StreamReader& StreamReader::operator=(StreamReader&&) noexcept = default;
StreamReader::~StreamReader() = default;

MaybeTensor StreamReader::next() {
  return state_->failure.run(
      [&] { return std::visit([](auto& input) { return input.next(); }, state_->input); });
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
