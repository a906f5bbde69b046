#include "hurray/io/stream.hpp"

#include "hurray/io/input.hpp"
#include "vectors.hpp"

namespace hurray::conformance {
namespace {

using test::outcome;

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

ByteSource strict_source(ByteSpan stream) {
  return [source = memory_source(stream), ended = false](MutableByteSpan target) mutable {
    EXPECT_TRUE(!ended && !target.empty());
    Result<std::size_t> count = source(target);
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
  EXPECT_EQ(outcome(again), outcome(next));
  EXPECT_FALSE(again && *again);
  if (!next) reading.status = next.error();
  return reading;
}

Reading feed_through(StreamDecoder decoder, ByteSpan input) {
  Reading reading;
  while (!input.empty()) {
    Result<std::optional<Tensor>> next = decoder.feed(input);
    if (!next) {
      ByteSpan nothing;
      EXPECT_EQ(outcome(decoder.feed(nothing)), outcome(next));
      EXPECT_EQ(outcome(decoder.advance(1)), outcome(next));
      EXPECT_EQ(outcome(decoder.finish()), outcome(next));
      break;
    }
    if (!*next) continue;
    reading.tensors.push_back(std::move(**next));
    reading.ends.push_back(decoder.offset());
  }
  reading.status = decoder.finish();
  return reading;
}

TEST(Streams, EveryReaderGivesTheSameTensorsAndStopsAtTheSameByte) {
  for_each_request({"read_stream"}, [](const Request& request) {
    const ByteSpan stream = request.bytes("bytes");
    const ReadOptions options = request.read_options();
    const Reading first = read_through(StreamReader(strict_source(stream), options));
    if (const std::optional<std::uint64_t> offset = first.fault_offset()) {
      EXPECT_LE(*offset, stream.size());
      EXPECT_GE(*offset, first.ends.empty() ? 0 : first.ends.back());
    }
    const Result<NamedValues> answer = answer_read_stream(request);
    const auto compare = [&](const Reading& other, const char* route) {
      if (first.is_starved() || other.is_starved()) return;
      expect_same(other.contents(), answer, route);
      EXPECT_EQ(other.ends, first.ends) << route;
      EXPECT_EQ(other.fault_offset(), first.fault_offset()) << route;
    };
    ReadOptions eager = options;
    eager.read_ahead = 4096;
    compare(first, "from a source");
    compare(read_through(StreamReader(strict_source(stream), eager)), "reading ahead");
    compare(feed_through(StreamDecoder(options), stream), "fed to a decoder");
    compare(read_through(StreamReader(Buffer::borrow(stream), options)), "from memory");
  });
}

TEST(Streams, InMemoryOnlyUnalignedBuffersAreCopied) {
  for_each_request({"read_stream"}, [](const Request& request) {
    const Buffer image = *Buffer::copy_of(request.bytes("bytes"));
    const Result<std::vector<Tensor>> usual = read_stream(image);
    const Result<std::vector<Tensor>> views = read_stream(image, {.copy_unaligned = false});
    ASSERT_EQ(outcome(views), outcome(usual));
    for (std::size_t i = 0; usual && i < usual->size(); ++i) {
      expect_placement(usual->at(i), views->at(i), image.bytes(), kMaxAlignment);
    }
  });
}

TEST(Streams, AreToldByTheirMagic) {
  for_each_request({"read_stream"}, [](const Request& request) {
    const ByteSpan stream = request.bytes("bytes");
    const std::string text(stream.begin(), stream.end());
    const Format format = detect_format(stream);
    EXPECT_EQ(format == Format::Stream || format == Format::Descriptor,
              text.starts_with("HRRY") && !text.starts_with(kFileMagic));
  });
}

TEST(Streams, AWriterCountsItsBytesAndStopsWhenItsSinkFails) {
  for_each_request({"write_stream"}, [](const Request& request) {
    const Result<std::vector<Tensor>> tensors = request.tensors();
    const Result<Bytes> stream = tensors ? encode_stream(*tensors) : tensors.error();
    if (!stream) return;
    Bytes output;
    StreamWriter writer(strict_sink(output));
    StreamWriter failing(faltering_sink(0));
    for (const Tensor& tensor : *tensors) {
      EXPECT_OK(writer.write(tensor));
      EXPECT_EQ(writer.offset(), output.size());
      EXPECT_FALSE(failing.write(tensor));
    }
    EXPECT_EQ(output, *stream);
  });
}

}  // namespace
}  // namespace hurray::conformance
