// Fast paths for a stream's most common item: a contiguous tensor with one buffer. They reject
// nothing: whatever is unusual or wrong is left to the plain reader and writer, and the tests hold
// these to them.
#pragma once

#include <array>

#include "descriptor/fast_write.hpp"
#include "hurray/io/options.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::io {

inline constexpr std::size_t kCacheLine = 64;

[[gnu::always_inline]] inline void prefetch(ByteSpan bytes) {
  for (std::size_t i = 0; i < bytes.size(); i += kCacheLine) __builtin_prefetch(&bytes[i]);
}

/// The header, the shape, `byte_offset` and a table of one buffer.
using FastDescriptor = std::array<std::uint8_t, kDescriptorHeaderSize + 8 * (kFastRank + 1) + 17>;

/// The descriptor, encoded in `room`, and the data of a tensor that validate_for_writing() would
/// pass. Neither is empty, or both are.
std::array<ByteSpan, 2> fast_parts(const Tensor& tensor, FastDescriptor& room);

/// Fills a new `descriptor` from the start of `stream`, and gives its length, if it is valid,
/// within the `limits`, and followed by the whole of its one buffer. Otherwise gives 0.
std::size_t fast_item(ByteSpan stream, const Limits& limits, Descriptor& descriptor);

}  // namespace hurray::io
