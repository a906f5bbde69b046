// What is the same however tensors arrive front to back: limits, descriptors and composites.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "hurray/io/options.hpp"
#include "hurray/tensor/composite.hpp"

namespace hurray::io {

/// For each tensor, call length(), descriptor() and push().
class ItemParser {
 public:
  explicit ItemParser(ReadOptions options) : options_(std::move(options)) {}

  /// Starts the tensor at `offset`, and gives the length of its descriptor from the first
  /// kDescriptorPrefixSize bytes. Fewer mean that the stream has ended.
  Result<std::uint32_t> length(ByteSpan prefix, std::uint64_t offset);

  /// Decodes the whole descriptor, and checks its buffers' sizes against the limits.
  Result<Descriptor> descriptor(ByteSpan bytes);

  /// As CompositeAssembler::push().
  Result<std::optional<Tensor>> push(Tensor tensor);

  /// Fails if the tensors end, at `offset`, inside a composite.
  Status finish(std::uint64_t offset) const;

  const ReadOptions& options() const { return options_; }

 private:
  ReadOptions options_;
  CompositeAssembler assembler_;
  std::uint64_t start_ = 0;
  // Of the top-level tensor that is being read.
  std::uint64_t tensors_ = 0;
  std::uint64_t bytes_ = 0;
};

/// Fails unless all `needed` bytes of `part`, which starts at `offset`, are in the stream.
Status require_in_stream(const Text& part, std::uint64_t offset, std::uint64_t needed,
                         std::uint64_t present);

}  // namespace hurray::io
