#include "hurray/core/packing.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "core/elements.hpp"

namespace hurray {
namespace {

// Every sub-byte type is packed from the least significant bit upwards, so one rule serves them
// all: eight elements fill exactly `width` bytes. A 6-bit element may straddle two of them.
struct BitPosition {
  std::ptrdiff_t byte;
  std::uint32_t bit;
};

BitPosition locate(std::int64_t offset, std::uint32_t width) {
  // Negative offsets round down (ruling strided-extent).
  const std::int64_t group = floor_div(offset, 8);
  const auto bit = static_cast<std::uint32_t>(offset - group * 8) * width;
  return {static_cast<std::ptrdiff_t>(group * width + bit / 8), bit % 8};
}

std::ptrdiff_t first_byte(std::int64_t offset, std::uint32_t width) {
  return static_cast<std::ptrdiff_t>(offset * (width / 8));
}

}  // namespace

Checked packed_size(std::uint64_t count, std::uint32_t width) {
  return width == 6 ? Checked(ceil_div(count, 4)) * 3 : touched_size(count, width);
}

Checked touched_size(std::uint64_t count, std::uint32_t width) {
  return Checked(count / 8) * width + ceil_div((count % 8) * width, 8);
}

ElementBits load_element(ElementRef element, std::uint32_t width) {
  if (width < 8) {
    const auto [byte, bit] = locate(element.offset, width);
    std::uint32_t window = element.base[byte];
    if (bit + width > 8) window |= std::uint32_t{element.base[byte + 1]} << 8;
    return {(window >> bit) & ((1U << width) - 1)};
  }
  const std::uint8_t* bytes = element.base + first_byte(element.offset, width);
  ElementBits bits;
  for (std::uint32_t i = 0; i < width / 8; ++i) {
    (i < 8 ? bits.low : bits.high) |= std::uint64_t{bytes[i]} << (8 * (i % 8));
  }
  return bits;
}

void store_element(std::uint8_t* base, std::int64_t offset, std::uint32_t width, ElementBits bits) {
  if (width < 8) {
    const auto [byte, bit] = locate(offset, width);
    const std::uint32_t mask = ((1U << width) - 1) << bit;
    const std::uint32_t window = (static_cast<std::uint32_t>(bits.low) << bit) & mask;
    base[byte] = static_cast<std::uint8_t>((base[byte] & ~mask) | window);
    if (bit + width > 8) {
      base[byte + 1] = static_cast<std::uint8_t>((base[byte + 1] & ~(mask >> 8)) | (window >> 8));
    }
    return;
  }
  std::uint8_t* bytes = base + first_byte(offset, width);
  for (std::uint32_t i = 0; i < width / 8; ++i) {
    bytes[i] = static_cast<std::uint8_t>((i < 8 ? bits.low : bits.high) >> (8 * (i % 8)));
  }
}

void copy_element(ElementRef source, std::uint8_t* base, std::int64_t offset, std::uint32_t width) {
  if (width < 8) {
    store_element(base, offset, width, load_element(source, width));
  } else {
    std::memcpy(base + first_byte(offset, width), source.base + first_byte(source.offset, width),
                width / 8);
  }
}

bool is_all_zero(ElementRef element, std::uint32_t width) {
  if (width < 8) return load_element(element, width).low == 0;
  const std::uint8_t* bytes = element.base + first_byte(element.offset, width);
  return std::all_of(bytes, bytes + width / 8, [](std::uint8_t byte) { return byte == 0; });
}

}  // namespace hurray
