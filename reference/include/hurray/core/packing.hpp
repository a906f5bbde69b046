// Where an element's bits lie in a buffer (memory-layout.md, Element Address Computation).
// A `width` is in bits: 1, 2, 4, 6 or a multiple of 8.
#pragma once

#include <cstdint>

#include "hurray/core/checked.hpp"

namespace hurray {

/// An element's stored bit pattern, of up to 128 bits, starting at bit 0 of `low`.
struct ElementBits {
  std::uint64_t low = 0;   ///< Bits 0 to 63. Those beyond the element's width are zero.
  std::uint64_t high = 0;  ///< Bits 64 to 127, for float128 and complex128.
  friend bool operator==(const ElementBits&, const ElementBits&) = default;
};

/// The element `offset` elements after (or before) the one that starts at `base`.
struct ElementRef {
  const std::uint8_t* base = nullptr;  ///< Borrowed from a buffer.
  std::int64_t offset = 0;             ///< In elements, not bytes.
};

/// The bytes that a writer gives to `count` elements: whole three-byte groups for 6-bit types.
Checked packed_size(std::uint64_t count, std::uint32_t width);

/// Reads an element of at most 128 bits.
ElementBits load_element(ElementRef element, std::uint32_t width);

/// Writes an element of at most 128 bits, leaving its neighbours as they are.
void store_element(std::uint8_t* base, std::int64_t offset, std::uint32_t width, ElementBits bits);

}  // namespace hurray
