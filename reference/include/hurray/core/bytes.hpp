// Byte ranges, and the little-endian loads and stores that every wire field goes through.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace hurray {

/// Owns its bytes, at no particular alignment.
using Bytes = std::vector<std::uint8_t>;
/// Borrows bytes to read. It does not keep them alive.
using ByteSpan = std::span<const std::uint8_t>;
/// Borrows bytes to write. It does not keep them alive.
using MutableByteSpan = std::span<std::uint8_t>;

/// Reads a little-endian integer from any address, on a host of either byte order.
template <std::unsigned_integral T>
T load_le(const std::uint8_t* source) {
  T value = 0;
  if constexpr (std::endian::native == std::endian::little) {
    std::memcpy(&value, source, sizeof value);
  } else {
    for (std::size_t i = 0; i < sizeof value; ++i) value |= static_cast<T>(T{source[i]} << (8 * i));
  }
  return value;
}

/// Writes a little-endian integer to any address, on a host of either byte order.
template <std::unsigned_integral T>
void store_le(std::uint8_t* target, T value) {
  if constexpr (std::endian::native == std::endian::little) {
    std::memcpy(target, &value, sizeof value);
  } else {
    for (std::size_t i = 0; i < sizeof value; ++i) {
      target[i] = static_cast<std::uint8_t>(value >> (8 * i));
    }
  }
}

/// Entry `index` of an array of little-endian integers. The caller has checked the bounds.
template <std::unsigned_integral T>
T load_entry(ByteSpan array, std::uint64_t index) {
  return load_le<T>(array.data() + static_cast<std::size_t>(index) * sizeof(T));
}

/// Sets entry `index` of an array of little-endian integers. The caller has checked the bounds.
template <std::unsigned_integral T>
void store_entry(MutableByteSpan array, std::uint64_t index, T value) {
  store_le<T>(array.data() + static_cast<std::size_t>(index) * sizeof(T), value);
}

}  // namespace hurray
