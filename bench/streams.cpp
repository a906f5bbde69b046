// Streams: small tensors in memory, and large ones through a pipe.
#include <memory>

#include "hurray/io/stream.hpp"
#include "io_support.hpp"

namespace hurray::bench {
namespace {

// With Alike, all the tensors have one descriptor; with Mixed, none has that of the one before it.
enum class Shapes : std::uint8_t { Alike, Mixed };

struct SmallStream {
  static constexpr std::size_t kCount = 10000;

  explicit SmallStream(Shapes shapes) {
    for (std::size_t i = 0; i < kCount; ++i) {
      tensors.push_back(numbered_tensor(kKiB, i, shapes == Shapes::Alike ? 16 : 1U << (i % 7)));
      const Bytes descriptor = *encode(tensors[i].descriptor);
      for (const ByteSpan part : {ByteSpan(descriptor), tensors[i].buffers[0].bytes()}) {
        wire.insert(wire.end(), part.begin(), part.end());
      }
      sum += first_word(tensors[i]);
    }
  }

  std::vector<Tensor> tensors;
  Bytes wire;
  std::uint64_t sum = 0;  // Of each tensor's first word.
  std::uint64_t our_sum = 0;
  std::uint64_t peer_sum = 0;
  Bytes our_copy;
  ByteSpan peer_copy;
};

// Both sides give each tensor a buffer of its own; ours is aligned too.
Comparison small_reads(Shapes shapes) {
  auto* peer = peer_function<std::uint64_t(const void*, std::size_t)>("peer_read_stream");
  const auto job = std::make_shared<SmallStream>(shapes);
  const auto ours = [job] {
    StreamReader reader(Buffer::borrow(job->wire));
    job->our_sum = 0;
    while (true) {
      const Result<std::optional<Tensor>> tensor = reader.next();
      if (!*checked(tensor)) break;
      job->our_sum += first_word(**tensor);
    }
  };
  const auto theirs = [job, peer] { job->peer_sum = peer(job->wire.data(), job->wire.size()); };
  return {Unit::Nanoseconds,
          {"ours", repeating(ours), SmallStream::kCount},
          {{"hurray-io", repeating(theirs), SmallStream::kCount}},
          [job] {
            require(job->our_sum == job->sum && job->peer_sum == job->sum,
                    "both read every tensor");
          }};
}

// Both sides encode each descriptor, and append to memory that they have used before.
Comparison small_writes(Shapes shapes) {
  auto* open = peer_function<void*(const void*, std::size_t)>("peer_open_writes");
  auto* write = peer_function<const std::uint8_t*(void*, std::size_t*)>("peer_write_stream");
  const auto job = std::make_shared<SmallStream>(shapes);
  const std::shared_ptr<void> peer(open(job->wire.data(), job->wire.size()),
                                   peer_function<void(void*)>("peer_close_writes"));
  const auto ours = [job] {
    job->our_copy.clear();
    StreamWriter writer(memory_sink(job->our_copy));
    for (const Tensor& tensor : job->tensors) checked(writer.write(tensor));
  };
  const auto theirs = [job, peer, write] {
    std::size_t size = 0;
    const std::uint8_t* bytes = write(peer.get(), &size);
    job->peer_copy = {bytes, size};
  };
  return {Unit::Nanoseconds,
          {"ours", repeating(ours), SmallStream::kCount},
          {{"hurray-io", repeating(theirs), SmallStream::kCount}},
          [job, peer] {
            require(job->our_copy == job->wire && same_bytes(job->peer_copy, job->wire),
                    "the streams are equal");
          }};
}

// The baseline reads into one buffer again and again, so it never waits for new memory. We give
// each tensor a buffer, and the caller drops it before asking for the next.
Comparison large_transfers() {
  struct Job {
    Tensor sent = numbered_tensor(64 * kMiB);
    Channel pipe{Channel::Kind::Pipe};
    StreamWriter writer{fd_sink(pipe.writing_end())};
    StreamReader reader{fd_source(pipe.reading_end())};
    std::optional<Tensor> received;
    Buffer raw = *Buffer::allocate_uninitialized(64 * kMiB);
  };
  const auto job = std::make_shared<Job>();
  const auto ours = [job] {
    job->received.reset();
    job->pipe.transfer([&] { checked(job->writer.write(job->sent)); },
                       [&] { job->received = *checked(job->reader.next()); });
  };
  const auto raw = [job] {
    job->pipe.transfer([&] { write_raw(job->pipe.writing_end(), job->sent.buffers[0].bytes()); },
                       [&] { read_raw(job->pipe.reading_end(), job->raw.writable_bytes()); });
  };
  return {Unit::GigabytesPerSecond,
          {"ours", repeating(ours), 64.0 * kMiB},
          {{"read and write", repeating(raw), 64.0 * kMiB}},
          [job] {
            const ByteSpan sent = job->sent.buffers[0].bytes();
            require(job->received && same_bytes(job->received->buffers[0].bytes(), sent) &&
                        same_bytes(job->raw.bytes(), sent),
                    "both deliver the bytes");
          }};
}

const bool stream_rows =
    add("stream.small.read/alike", 1.5, [] { return small_reads(Shapes::Alike); }) &&
    add("stream.small.read/mixed", 1.5, [] { return small_reads(Shapes::Mixed); }) &&
    add("stream.small.write/alike", 0, [] { return small_writes(Shapes::Alike); }) &&
    add("stream.small.write/mixed", 0, [] { return small_writes(Shapes::Mixed); }) &&
    add("stream.large", 0.9, large_transfers);

}  // namespace
}  // namespace hurray::bench
