// The inner loops, of which there is one set for each instruction set. They know nothing of
// tensors. Memory that belongs to a tensor is passed as bytes, since it can have any alignment.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hurray/core/element_type.hpp"
#include "hurray/tensor/code_path.hpp"

namespace hurray::kernels {

/// Codes are read and written this many at a time: whole vectors, and whole bytes of any width.
inline constexpr std::size_t kStep = 32;

/// The 32-bit lanes of the widest vector. Arrays of floats have room for whole vectors.
inline constexpr std::size_t kLanes = 8;

/// The bytes that decode() may read after the last code, if codes have 2 or 6 bits.
inline constexpr std::size_t kOverread = 4;

/// As many float32 values as are worked on at once, so that they stay in the first-level cache.
inline constexpr std::size_t kPiece = 4096;

inline constexpr std::size_t kCacheLine = 64;

/// Asks for the cache line `ahead` bytes on, which need not exist.
inline void prefetch(const void* address, std::size_t ahead) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + ahead));
}

/// Element `i` of a span uses parameters number `(phase + i) >> shift`. Either `shift` is 0, or
/// runs start at multiples of kLanes.
struct Applied {
  const float* scales;
  const float* zero_points;  ///< Null if there are none.
  std::uint32_t shift;
  std::size_t phase;
};

/// What the codes of a scheme and a storage type stand for.
struct Codes {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float, Nf4 };

  Kind kind;
  std::uint32_t width;
  float lowest = 0;  ///< Quantizing saturates at these.
  float highest = 0;
  int mantissa_bits = 0;  ///< Of a float.
  int bias = 0;

  /// Byte `b` of sixteen float32 values. For 4-bit codes they are the levels. For wider floats,
  /// entry `i` is that of the magnitude `(i - 4) & 0x7F`: the subnormals, the infinity and the
  /// NaNs.
  std::array<std::array<std::uint8_t, 16>, 4> level_bytes = {};
};

/// How a group's range gives its parameters.
struct ScaleRule {
  enum class Kind : std::uint8_t { Symmetric, FullRange, Asymmetric, Magnitude, PowerOfTwo };

  Kind kind;
  double lowest_code;
  double highest_code;
  int mantissa_bits;  ///< Of the scale's type, like the next two.
  double least_normal;
  double largest;
};

/// The ranges of consecutive groups, as the greatest of their values' bits: taken as signed for
/// `highs`, and as unsigned for `lows`. Both start at zero, and NaNs end up on top.
struct Ranges {
  std::int32_t* highs;
  std::uint32_t* lows;

  Ranges from(std::size_t group) const { return {highs + group, lows + group}; }
};

/// `rows` runs of bytes or elements, a fixed number of bytes apart on each side.
struct Plane {
  const std::uint8_t* in;
  std::ptrdiff_t in_pitch;
  std::uint8_t* out;
  std::ptrdiff_t out_pitch;
  std::size_t rows;
  std::size_t columns;
};

/// `stream` asks for stores that go past the cache; fence() orders them before what follows.
struct Simd {
  CodePath path;

  /// Dequantizes a multiple of kStep codes to float32.
  void (*decode)(const Codes&, const std::uint8_t* in, Applied, std::size_t count,
                 std::uint8_t* out, bool stream);

  /// Quantizes a multiple of kStep finite float32 values, at most kPiece, to one code in each byte.
  /// Reads whole vectors of scales.
  void (*encode)(const Codes&, const std::uint8_t* in, Applied, std::size_t count,
                 std::uint8_t* out);

  /// Packs a multiple of kStep such bytes into codes of `width` bits.
  void (*pack)(std::uint32_t width, const std::uint8_t* in, std::size_t count, std::uint8_t* out);

  /// From float32, float16, bfloat16, float8_e8m0 or int32. False, with unspecified results, if any
  /// is not finite, is reserved, or is an integer too large for exact float32 differences.
  bool (*widen)(ElementType, const std::uint8_t* in, std::size_t count, float* out);

  /// To those types or float64, as encode_element() does. NaNs have no payload.
  void (*narrow)(ElementType, const float* in, std::size_t count, std::uint8_t* out);

  /// Sets the ranges of `blocks` blocks of 2^`shift` float32 values, at least kLanes each. Writes
  /// whole vectors.
  void (*block_ranges)(const std::uint8_t* in, std::size_t blocks, std::uint32_t shift, Ranges);

  /// Extends one range by `count` values.
  void (*extend_range)(const std::uint8_t* in, std::size_t count, Ranges);

  /// Extends `count` ranges by one value each.
  void (*extend_ranges)(const std::uint8_t* in, std::size_t count, Ranges);

  /// Reads and writes whole vectors. False for a range that the plain path must judge.
  bool (*choose)(const ScaleRule&, Ranges, std::size_t count, float* scales, float* zero_points);

  /// Columns are bytes.
  void (*copy_rows)(Plane, bool stream);

  /// Columns of `in` become rows of `out`. Elements have 1, 2, 4 or 8 bytes.
  void (*transpose)(Plane, std::size_t size);

  void (*fence)();
};

/// Those that this processor runs, fastest first.
std::span<const Simd* const> available_simd();

}  // namespace hurray::kernels
