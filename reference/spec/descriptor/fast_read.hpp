// A fast path for reading the most common descriptors. decode.cpp is the definition, and the tests
// hold this to it.
#pragma once

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

/// Fills a new `descriptor` with what the decoder would read, ready for validate(). It rejects
/// nothing: for whatever is unusual or wrong it returns false, and leaves the verdict to the
/// decoder. It takes version 1.0 with a contiguous, COO, CSR or CSC layout and no section but
/// quantization.
bool fast_read(ByteSpan input, Descriptor& descriptor);

}  // namespace hurray
