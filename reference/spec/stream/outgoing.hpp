// What every writer and sender shares.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "hurray/io/transfer.hpp"
#include "hurray/tensor/tensor.hpp"
#include "stream/common.hpp"

namespace hurray::io {

/// Whether a tensor can only be copied: nothing says what its buffers should hold.
bool is_opaque(const Descriptor& descriptor);

/// Applies validate_for_writing(). Gives what to write in place of `tensor` if it is a view, or has
/// one as a member, that leaves elements of its buffer out.
Result<std::optional<Tensor>> prepare_to_write(const Tensor& tensor,
                                               const DescriptorOptions& options);

/// `options`, and the layout of `descriptor` if it is private: whoever hands us one knows it.
DescriptorOptions admitting(DescriptorOptions options, const Descriptor& descriptor);

/// As much of validate_for_writing() as can be done before the data comes. Refuses a head.
Status validate_for_pieces(const Descriptor& descriptor, const DescriptorOptions& options);

/// The descriptor as a container holds it, where no more than `most_alignment` can be promised.
Result<Bytes> encode_for_writing(const Descriptor& descriptor, const DescriptorOptions& options,
                                 std::uint32_t most_alignment);

/// A stretch of the output: bytes at ascending offsets, with zeros between them.
class Pieces {
 public:
  struct Piece {
    std::uint64_t offset;
    ByteSpan bytes;
  };

  explicit Pieces(std::uint64_t start) : end_(start) {}

  /// The caller keeps `bytes` alive. Even if there are none, the stretch then reaches `offset`.
  void add(std::uint64_t offset, ByteSpan bytes);
  void add_owned(std::uint64_t offset, Bytes bytes);

  std::span<const Piece> all() const { return pieces_; }
  std::uint64_t end() const { return end_; }

 private:
  SmallVector<Piece, 4> pieces_;
  std::vector<Bytes> owned_;
  std::uint64_t end_;
};

/// A sink, and how far it has got. Its first failure sticks.
class Output {
 public:
  explicit Output(ByteSink sink, bool holds_back = false)
      : sink_(std::move(sink)), holds_back_(holds_back) {}

  /// Makes at most one call to the sink, with the zeros filled in. If this holds back, a small
  /// stretch is copied, and goes out with a later one.
  Status send(const Pieces& pieces) { return send(pieces, holds_back_); }

  /// As send(), and leaves nothing held back.
  Status send_now(const Pieces& pieces) { return send(pieces, false); }

  std::uint64_t offset() const { return offset_; }
  Status status() const { return failure_.status(); }

 private:
  Status send(const Pieces& pieces, bool may_wait);

  ByteSink sink_;
  bool holds_back_;
  Bytes held_;
  std::vector<ByteSpan> parts_;
  std::uint64_t offset_ = 0;
  FirstFailure failure_;
};

}  // namespace hurray::io
