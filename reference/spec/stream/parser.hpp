// The parser of a stream (interchange.md, ruling stream-framing). It does no I/O: it says which
// part it wants next, and a reader brings it.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "hurray/io/options.hpp"
#include "hurray/tensor/composite.hpp"

namespace hurray::io {

class StreamParser {
 public:
  /// A descriptor is wanted twice: its prefix, which has its length, and then all of it.
  enum class Part : std::uint8_t { Prefix, Descriptor, Buffer };

  explicit StreamParser(ReadOptions options) : options_(std::move(options)) {}

  /// What is wanted next, where it starts, and how long it is.
  Part part() const { return part_; }
  std::uint64_t offset() const { return offset_; }
  std::uint64_t size() const { return size_; }

  /// While a buffer is wanted: its tensor so far, and the alignment that it is to have.
  const Tensor& tensor() const { return tensor_; }
  std::uint32_t alignment() const;

  /// Takes the part that is wanted.
  Status take(ByteSpan prefix_or_descriptor);
  Status take(Buffer buffer);

  /// Passes over the padding that a file has between the parts.
  void skip_to(std::uint64_t offset) { offset_ = offset; }

  /// Whether a top-level tensor is whole. If so, call release() before anything else.
  bool is_whole() const { return is_whole_; }
  Tensor&& release();

  /// Call at the end of the input, with what there is of the wanted part. Fails inside a
  /// descriptor, a buffer or a composite.
  Status finish(ByteSpan present) const;

  const ReadOptions& options() const { return options_; }

 private:
  Result<std::uint32_t> descriptor_length(ByteSpan prefix) const;
  Status check_limits();
  Status want_next();

  ReadOptions options_;
  Part part_ = Part::Prefix;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = kDescriptorPrefixSize;

  Tensor tensor_;
  std::uint64_t start_ = 0;  // Of its descriptor.
  bool is_whole_ = false;

  // Of the top-level tensor that is being read.
  CompositeAssembler assembler_;
  std::uint64_t tensors_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace hurray::io
