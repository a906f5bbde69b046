// The inner loops, of which there is one set for each instruction set. They know nothing of
// tensors, and work on cells: an element of whole bytes as it is stored, or a smaller one in a byte
// of its own, with its sign extended. Any cell but zero is written as a true bool. Memory is passed
// as bytes, since it can have any alignment.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hurray/core/element_type.hpp"
#include "hurray/tensor/code_path.hpp"
#include "tensor/summary.hpp"

namespace hurray::kernels {

/// Cells are read and written this many at a time: whole vectors, and whole bytes of any width.
inline constexpr std::size_t kStep = 32;

/// The 32-bit lanes of the widest vector.
inline constexpr std::size_t kLanes = 8;

/// So many cells stay in the first-level cache from one step to the next. Simd::encode takes no
/// more.
inline constexpr std::size_t kLongestStrip = 4096;

inline constexpr std::size_t kCacheLine = 64;

/// Asks for the cache line `ahead` bytes on, which need not exist.
inline void prefetch([[maybe_unused]] const void* address, [[maybe_unused]] std::size_t ahead) {
#ifdef __GNUC__
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + ahead));
  __asm__ volatile("");  // Or g++ drops the calls of a function that does nothing else.
#endif
}

inline constexpr float kUnitScale = 1;

/// Arrays of float32. Cell `i` of a strip uses entry `i >> shift`, and `shift` is 0 or spans whole
/// vectors.
struct Applied {
  const void* scales = &kUnitScale;
  const void* zero_points = nullptr;  ///< Null if there are none.
  std::uint32_t shift = 31;
};

/// Unless a loop only checks, it reads and writes `count` cells rounded up to a multiple of kStep.
struct Strip {
  const std::uint8_t* in;
  std::size_t count;
  std::uint8_t* out;
  Applied applied = {};

  /// A loop asks for the memory that lies so many bytes on from what it reads. It may wrap round.
  std::size_t ahead = 0;

  /// Whether to write past the cache. Only for cells of 16 bits or more, from a line's start.
  bool stream = false;

  /// Whether 4-bit codes are two to a byte, as they are stored, and not cells. Simd::decode can
  /// read them so, and Simd::encode and Simd::round_to_codes can write them so.
  bool pairs_in = false;
  bool pairs_out = false;
};

/// What the codes of a type of at most 8 bits stand for.
struct Codes {
  enum class Kind : std::uint8_t { Signed, Unsigned, Bool, Float, Nf4 };

  Kind kind;
  std::uint32_t width;
  int mantissa_bits = 0;  ///< Of a float, like the next two.
  int bias = 0;
  std::int32_t nan = 0;

  /// Byte `b` of sixteen float32 values. For 4-bit codes they are the levels. For wider floats,
  /// entry `i` is that of the magnitude `(i - 4) & 0x7F`: the subnormals, the infinity and the
  /// NaNs.
  std::array<std::array<std::uint8_t, 16>, 4> level_bytes = {};
};

/// The values that a loop saturates at, or checks for.
struct Bounds {
  double lowest = 0;
  double highest = 0;
};

struct Step;

/// False for a value that the plain path must judge. A NaN that a loop converts keeps only its
/// sign, as it does there.
using Loop = bool (*)(const Step&, const Strip&);

/// One stage of a conversion.
struct Step {
  Loop loop;
  Bounds bounds = {};
  const Codes* codes = nullptr;
  bool only_checks = false;
  std::uint8_t parts = 1;  ///< The numbers in one cell.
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

/// `rows` runs of cells, a fixed number of bytes apart on each side.
struct Plane {
  const std::uint8_t* in;
  std::size_t in_pitch;
  std::uint8_t* out;
  std::size_t out_pitch;
  std::size_t rows;
  std::size_t columns;
};

struct Simd {
  CodePath path;

  /// From a type to the float that holds it: float32 for a type of at most 16 bits, and float64 for
  /// a wider one. 64-bit integers and float128 are rounded, and a complex number, which must be
  /// real, gives that part. Types with Codes go by decode().
  Loop (*widen)(ElementType);

  /// The way back, as encode_element() does it. Integers saturate at the bounds, and take no NaN.
  /// For float32 it is from float64. Types with Codes go by round_to_codes().
  Loop (*narrow)(ElementType);

  Loop decode;          ///< Codes to float32, dequantized. With no Codes, the cells are float32.
  Loop encode;          ///< Finite float32 to codes, quantized. With no Codes, they stay float32.
  Loop round_to_codes;  ///< float32 to codes, as encode_element() does.
  Loop clamp_codes;     ///< Integer codes to others.
  Loop clamp_64_bits;   ///< int64 to uint64, or the reverse if the upper bound is int64's.

  /// float64 to float32, and a 64-bit integer to one that float64 holds, so that rounding the
  /// result to a narrower type is as good as rounding once.
  Loop float64_to_odd;
  Loop integer_to_odd;

  /// Whether all are within the bounds.
  Loop check_float32;
  Loop check_float64;

  /// Between a multiple of kStep cells and elements of 1, 2, 4 or 6 bits. `sign` is an element's
  /// sign bit, or 0.
  void (*unpack)(std::uint32_t width, std::uint8_t sign, const std::uint8_t* in, std::size_t count,
                 std::uint8_t* out);
  void (*pack)(std::uint32_t width, const std::uint8_t* in, std::size_t count, std::uint8_t* out);

  /// Extends range `i >> shift` by each float32 value `i`. `shift` is as in Applied.
  void (*measure)(const std::uint8_t* in, std::size_t count, std::uint32_t shift, Ranges);

  /// Reads and writes whole vectors. False for a range that the plain path must judge.
  bool (*choose)(const ScaleRule&, Ranges, std::size_t count, float* scales, float* zero_points);

  /// Of one batch of float64 values, or of complex128 ones. They read a multiple of kStep.
  Summary (*summarize)(const std::uint8_t* in, std::size_t count);
  Summary (*summarize_complex)(const std::uint8_t* in, std::size_t count);

  /// Sets bit `i % 32` of `bits[i / 32]` to whether cell `i` has any bit set. Reads a multiple of
  /// kStep.
  void (*mark_non_zeros)(const std::uint8_t* in, std::size_t count, std::size_t cell_size,
                         std::uint32_t* bits);

  /// Columns of `in` become rows of `out`.
  void (*transpose)(Plane, std::size_t cell_size);

  /// Copies past the cache. fence() orders such stores before what follows.
  void (*stream)(const std::uint8_t* in, std::size_t size, std::uint8_t* out);
  void (*fence)();
};

/// Those that this processor runs, fastest first.
std::span<const Simd* const> available_simd();

}  // namespace hurray::kernels
