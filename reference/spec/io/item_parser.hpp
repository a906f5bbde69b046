// What is the same however tensors arrive front to back: limits, descriptors and composites.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "hurray/io/options.hpp"
#include "hurray/tensor/composite.hpp"

namespace hurray::io {

/// For each tensor, call length() and begin(), add the buffers to tensor(), and call end().
class ItemParser {
 public:
  explicit ItemParser(ReadOptions options) : options_(std::move(options)) {}

  /// Starts the tensor at `offset`, and gives the length of its descriptor from the first
  /// kDescriptorPrefixSize bytes. Fewer mean that the stream has ended.
  Result<std::uint32_t> length(ByteSpan prefix, std::uint64_t offset);

  /// Decodes the whole descriptor, and checks its buffers' sizes against the limits.
  Status begin(ByteSpan bytes);

  Tensor& tensor() { return tensor_; }

  /// Gives whether a top-level tensor is complete. If so, take() gives it.
  Result<bool> end();
  Result<std::optional<Tensor>> take();

  /// Fails if the tensors end, at `offset`, inside a composite.
  Status finish(std::uint64_t offset) const;

  const ReadOptions& options() const { return options_; }

 private:
  ReadOptions options_;
  CompositeAssembler assembler_;
  Tensor tensor_;
  Bytes encoded_;  // Of tensor_'s descriptor, or empty. Streams repeat their descriptors.
  std::uint64_t start_ = 0;
  // Of the top-level tensor that is being read.
  std::uint64_t tensors_ = 0;
  std::uint64_t bytes_ = 0;
};

/// The error for a `part` at `offset`, of whose `needed` bytes only `present` are in the stream.
Error cut_short(const Text& part, std::uint64_t offset, std::uint64_t needed,
                std::uint64_t present);

}  // namespace hurray::io
