// The operations on streams, by each of the library's ways to read and write one.
#include <algorithm>

#include "containers.hpp"
#include "hurray/io/input.hpp"
#include "hurray/io/stream.hpp"
#include "promises.hpp"

namespace hurray::conformance {
namespace {

// The tensors that a reader gave before the end or an error, and its offset after each.
struct Reading {
  std::vector<Tensor> tensors;
  std::vector<std::uint64_t> ends;
  Status status;

  Result<NamedValues> contents() const {
    HURRAY_TRY(status);
    return contents_of(tensors);
  }

  // A reader of a source allocates what a handle claims, where one in memory sees that it is false.
  bool is_starved() const { return !status && status.error().kind() == ErrorKind::OutOfMemory; }

  std::optional<std::uint64_t> fault_offset() const {
    return status ? std::nullopt : status.error().offset();
  }
};

ByteSource in_chunks(ByteSpan stream, std::vector<std::uint64_t> chunks) {
  return [whole = memory_source(stream), chunks = std::move(chunks), turn = std::size_t{0},
          ended = false](MutableByteSpan target) mutable {
    promise(!ended && !target.empty(), "a source is asked for some bytes, and only until it ends");
    const std::uint64_t chunk = chunks.empty() ? target.size() : chunks[turn++ % chunks.size()];
    Result<std::size_t> count = whole(
        target.first(static_cast<std::size_t>(std::clamp<std::uint64_t>(chunk, 1, target.size()))));
    ended = *count == 0;
    return count;
  };
}

Reading read_through(StreamReader reader) {
  Reading reading;
  Result<std::optional<Tensor>> next = reader.next();
  for (; next && *next; next = reader.next()) {
    reading.tensors.push_back(std::move(**next));
    reading.ends.push_back(reader.offset());
  }
  const Result<std::optional<Tensor>> again = reader.next();
  if (next) {
    promise(again && !*again, "a stream that has ended stays so");
  } else {
    promise_again(again, next.error());
    reading.status = next.error();
  }
  return reading;
}

Reading feed_through(StreamDecoder decoder, ByteSpan input) {
  Reading reading;
  while (!input.empty()) {
    Result<std::optional<Tensor>> next = decoder.feed(input);
    if (!next) {
      ByteSpan nothing;
      promise_again(decoder.feed(nothing), next.error());
      promise_again(decoder.advance(1), next.error());
      promise_again(decoder.finish(), next.error());
      reading.status = next.error();
      return reading;
    }
    if (!*next) continue;
    reading.tensors.push_back(std::move(**next));
    reading.ends.push_back(decoder.offset());
  }
  reading.status = decoder.finish();
  return reading;
}

Result<std::vector<Tensor>> read_each_way(const Request& request) {
  const ByteSpan stream = request.bytes("bytes");
  const ReadOptions options = request.read_options();
  const Reading first =
      read_through(StreamReader(in_chunks(stream, request.list("chunks")), options));
  const Result<NamedValues> answer = first.contents();
  if (const std::optional<std::uint64_t> offset = first.fault_offset()) {
    promise(*offset <= stream.size() && (first.ends.empty() || *offset >= first.ends.back()),
            "a fault lies after the tensors that were given");
  }
  const Format format = detect_format(stream);
  const std::string start(stream.begin(),
                          stream.begin() + std::min(std::ssize(stream), std::ptrdiff_t{8}));
  promise((format == Format::Stream || format == Format::Descriptor) ==
              (start.starts_with("HRRY") && start != kFileMagic),
          "a stream is told by its magic");
  const auto compare = [&](const Reading& other, const char* way) {
    if (first.is_starved() || other.is_starved()) return;
    static_cast<void>(agreed(answer, other.contents(), way));
    promise(other.ends == first.ends && other.fault_offset() == first.fault_offset(),
            "every reader gives the same tensors, and stops at the same byte");
  };
  compare(feed_through(StreamDecoder(options), stream), "when fed to a decoder");

  ReadOptions sparing = options;
  sparing.read_ahead = 0;
  sparing.copy_unaligned = false;
  compare(read_through(StreamReader(in_chunks(stream, {}), sparing)), "with no reading ahead");
  HURRAY_ASSIGN(const Buffer image, Buffer::copy_of(stream));
  const Reading usual = read_through(StreamReader(image, options));
  const Reading in_place = read_through(StreamReader(Buffer::borrow(stream), sparing));
  compare(usual, "from memory");
  compare(in_place, "in place");
  HURRAY_TRY(first.status);

  HURRAY_ASSIGN(const std::vector<Tensor> views, read_stream(image, sparing));
  for (std::size_t i = 0; i < usual.tensors.size(); ++i) {
    promise_placement(usual.tensors[i], views.at(i), image.bytes(), kMaxAlignment);
  }
  return first.tensors;
}

Result<NamedValues> write_each_way(const std::vector<Tensor>& tensors, Mode mode) {
  const DescriptorOptions options{.mode = mode};
  HURRAY_ASSIGN(const Bytes stream, encode_stream(tensors, options));
  Bytes output;
  StreamWriter writer(strict_sink(output), options);
  StreamWriter failing(faltering_sink(0), options);
  for (const Tensor& tensor : tensors) {
    promise(writer.write(tensor) && writer.offset() == output.size(),
            "a writer counts the bytes that it has written");
    promise(!failing.write(tensor), "a writer whose sink has failed writes no more");
  }
  promise(output == stream, "equal tensors give equal streams");
  return NamedValues{{"bytes", to_hex(stream)}};
}

}  // namespace

Result<NamedValues> stream_contents(ByteSpan stream, const std::vector<std::uint64_t>& chunks,
                                    Mode mode) {
  return read_through(StreamReader(in_chunks(stream, chunks), {.descriptor = {.mode = mode}}))
      .contents();
}

Result<NamedValues> answer_read_stream(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, read_each_way(request));
  return contents_of(tensors);
}

Result<NamedValues> answer_write_stream(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, request.tensors());
  return write_each_way(tensors, Mode::Strict);
}

Result<NamedValues> answer_relay(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, read_each_way(request));
  HURRAY_ASSIGN(NamedValues reply, write_each_way(tensors, request.mode()));
  promise_file_round_trip(tensors, request.mode());
  return reply;
}

}  // namespace hurray::conformance
