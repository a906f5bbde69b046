// A fast path for validating and writing the most common descriptors. validate.cpp and encode.cpp
// are the definition, and the tests hold this to them.
#pragma once

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

inline constexpr std::size_t kFastRank = 8;
inline constexpr std::size_t kFastBuffers = 8;

/// The encoded size of a common descriptor that is valid in every mode. It rejects nothing: for
/// whatever is unusual or wrong it gives 0, and leaves the verdict to validate(). It takes what
/// fast_read() takes, with a public type, no `byte_offset`, and buffers in ordinary host memory.
std::size_t fast_size(const Descriptor& descriptor);

/// Encodes `descriptor` into `output`, whose size is its fast_size().
void fast_write(MutableByteSpan output, const Descriptor& descriptor);

}  // namespace hurray
