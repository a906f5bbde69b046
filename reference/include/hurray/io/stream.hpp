// Streams: descriptors, each followed by its buffers (interchange.md, ruling stream-framing).
// Readers validate to the Parse depth and give composites whole. After an error in the input or
// the output, every later call gives that error again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// Decodes a stream that arrives in any chunking, and does no I/O.
///
///     const std::size_t count = receive(decoder.next_input());
///     HURRAY_ASSIGN(std::optional<Tensor> tensor, decoder.advance(count));
class StreamDecoder {
 public:
  /// Starts at the first byte of a stream.
  explicit StreamDecoder(ReadOptions options = {});
  StreamDecoder(StreamDecoder&&) noexcept;
  StreamDecoder& operator=(StreamDecoder&&) noexcept;
  ~StreamDecoder();

  /// Where the next bytes belong: for data, the aligned buffer that the tensor will own. Empty only
  /// after an error.
  MutableByteSpan next_input();

  /// Says that the first `count` bytes of next_input() are filled. Gives the top-level tensor that
  /// they complete, if any.
  Result<std::optional<Tensor>> advance(std::size_t count);

  /// Copies from the front of `input`, and shortens it, until it is empty or a tensor is complete.
  Result<std::optional<Tensor>> feed(ByteSpan& input);

  /// Call at the end of the input: fails inside a descriptor, a buffer or a composite.
  Status finish() const;

  /// The bytes taken so far.
  std::uint64_t offset() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Reads one top-level tensor at a time. Between tensors it holds at most two buffers, to fill them
/// again once the caller has dropped them.
class StreamReader {
 public:
  /// Buffers are writable, and a large one is read straight into its final place.
  explicit StreamReader(ByteSource source, ReadOptions options = {});

  /// A whole stream in host memory. A buffer is a view that shares the stream's owner where its
  /// address is aligned, and otherwise a copy.
  explicit StreamReader(Buffer stream, ReadOptions options = {});

  StreamReader(StreamReader&&) noexcept;
  StreamReader& operator=(StreamReader&&) noexcept;
  ~StreamReader();

  /// The next tensor, as soon as its last byte has come, or nothing at the end of the stream.
  Result<std::optional<Tensor>> next();

  /// Every tensor that is left.
  Result<std::vector<Tensor>> read_all();

  /// Where the next tensor starts.
  std::uint64_t offset() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What every writer asks of a tensor: host buffers, the Full depth, and in strict mode
/// check_writer_rules(). A dynamic shape, a private layout, and what permissive `options` let
/// through cannot be interpreted, so those tensors need only the Parse depth and buffers of the
/// declared sizes.
Status validate_for_writing(const Tensor& tensor, const DescriptorOptions& options = {},
                            std::uint64_t work_limit = kDefaultWorkLimit);

/// Writes each tensor with one call to the sink, and copies no data. A stream has no end marker, so
/// there is nothing to finish. Handles are written with `sync_mode` 0.
class StreamWriter {
 public:
  /// Writes nothing yet, since a stream has no header.
  explicit StreamWriter(ByteSink sink, DescriptorOptions options = {});
  StreamWriter(StreamWriter&&) noexcept;
  StreamWriter& operator=(StreamWriter&&) noexcept;
  ~StreamWriter();

  /// Writes `tensor` and its members. If validate_for_writing() refuses it, nothing is written and
  /// the writer can go on.
  Status write(const Tensor& tensor);

  /// The bytes written so far.
  std::uint64_t offset() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Every tensor of a stream in memory, as StreamReader gives them.
Result<std::vector<Tensor>> read_stream(Buffer stream, const ReadOptions& options = {});

/// A stream of `tensors`, in memory.
Result<Bytes> encode_stream(std::span<const Tensor> tensors, const DescriptorOptions& options = {});

}  // namespace hurray
