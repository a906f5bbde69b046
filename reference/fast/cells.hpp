// Between the elements of a buffer and cells (simd.hpp): in runs, or one by one.
#pragma once

#include <algorithm>
#include <mutex>

#include "fast/simd.hpp"

namespace hurray::kernels {

/// The widest element that a fast path moves, in bits.
inline constexpr std::uint32_t kWidestElement = 128;

inline std::size_t cell_size(std::uint32_t width) { return std::max<std::size_t>(width / 8, 1); }

/// Elements at offsets from `base`, which may be negative. A source's are never written.
struct Memory {
  Memory(const void* first, std::uint32_t bits, bool is_signed = false)
      : base(static_cast<std::uint8_t*>(const_cast<void*>(first))),
        width(bits),
        sign(is_signed && bits < 8 ? static_cast<std::uint8_t>(1U << (bits - 1)) : 0) {}

  /// The byte in which an element starts.
  std::uint8_t* at(std::ptrdiff_t offset) const {
    return base + ((offset * static_cast<std::ptrdiff_t>(width)) >> 3);
  }

  std::size_t cell() const { return cell_size(width); }

  std::uint8_t* base;
  std::uint32_t width;
  std::uint8_t sign;  ///< The sign bit of an element of less than a byte, or 0.

  /// Held while a part of a byte is written, if another thread may be writing the rest.
  std::mutex* shared_bytes = nullptr;
};

/// These touch exactly `count` cells, and only the bytes of as many elements from `first`.
void read_run(const Simd& simd, const Memory& memory, std::ptrdiff_t first, std::size_t count,
              std::uint8_t* cells);
void write_run(const Simd& simd, const Memory& memory, std::ptrdiff_t first, std::size_t count,
               const std::uint8_t* cells);

/// Cell `i` is the element at `first + offsets[i]`.
void gather_cells(const Memory& memory, std::ptrdiff_t first,
                  std::span<const std::ptrdiff_t> offsets, std::uint8_t* cells);
void gather_cells(const Memory& memory, std::ptrdiff_t first,
                  std::span<const std::uint16_t> offsets, std::uint8_t* cells);
void scatter_cells(const Memory& memory, std::ptrdiff_t first,
                   std::span<const std::ptrdiff_t> offsets, const std::uint8_t* cells);
void scatter_cells(const Memory& memory, std::ptrdiff_t first,
                   std::span<const std::uint16_t> offsets, const std::uint8_t* cells);

}  // namespace hurray::kernels
