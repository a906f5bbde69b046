// One launch of a dequantization kernel. nvcc and the host's compiler both read this, so it holds
// only plain data. plan.cpp fills it in.
#pragma once

#include <cstdint>

namespace hurray::device::kernel {

inline constexpr std::uint32_t kBlockThreads = 256;
inline constexpr int kMostDimensions = 64;

enum Operand : std::uint8_t { kCodes, kScales, kZeroPoints, kValues, kFault, kOperandCount };

enum class Codes : std::uint8_t { Integer, Nf4, Float };
enum class Output : std::uint8_t { Float16, BFloat16, Float32, Float64 };

/// A binary float of up to 32 bits. Its fields are moved to where float32 has them, and a power of
/// two makes up for the difference in bias. That is exact, for subnormals too.
struct FloatFields {
  std::uint32_t left;   ///< Brings the sign to bit 31.
  std::uint32_t right;  ///< Then brings the exponent down, keeping the sign.
  std::uint32_t mask;
  float rescale;
  float largest;  ///< A code that comes out above this is an infinity or a NaN.
};

/// How a code and its parameters become a value.
struct Formula {
  Codes codes;
  Output output;
  std::uint32_t width;
  std::uint32_t sign_bit;  ///< Of a signed integer code, or 0.
  FloatFields code_fields;
  float levels[16];  ///< NF4's.

  std::uint32_t scale_size;  ///< In bytes, or 0 if `scale_bits` is the only scale.
  std::uint32_t scale_bits;
  FloatFields scale_fields;
  bool scale_is_e8m0;
  bool has_zero_points;  ///< Otherwise `zero_point` is the only one.
  std::int32_t zero_point;

  /// IEEE 754 leaves a NaN product's sign open. These make the device choose as the host does.
  bool invalid_is_negative;
  bool nan_scale_wins;
};

/// n / value, for n below 2^31, by a multiplication (Granlund and Montgomery, 1994).
struct Divisor {
  std::uint32_t value;
  std::uint32_t multiplier;
  std::uint32_t shift;
};

/// A row-major tensor as [outer, axis, inner], cut into chunks of 16 bytes of output.
struct Chunks {
  std::uint32_t count;
  Divisor inner;
  Divisor axis;
  std::uint32_t axis_shift;

  /// What a step along each adds to the parameter's entry. `element_step` is within a chunk.
  std::uint32_t outer_step;
  std::uint32_t axis_step;
  std::uint32_t inner_step;
  std::uint32_t element_step;
};

/// Any strided tensor, one element for each thread.
struct Elements {
  std::uint64_t first;
  std::uint64_t end;
  std::int32_t rank;
  std::int32_t axis;
  std::uint32_t axis_shift;
  std::uint64_t extents[kMostDimensions];
  std::int64_t strides[kMostDimensions];
  std::uint64_t entry_steps[kMostDimensions];
};

struct Job {
  std::uint32_t kernel;  ///< A place in HURRAY_CHUNK_KERNELS, or kElementKernel.
  std::uint32_t blocks;
  std::uint8_t* operands[kOperandCount];  ///< The back end sets these. kFault may be null.
  Formula formula;
  Chunks chunks;
  Elements elements;
};

template <Output O>
inline constexpr std::uint32_t kChunkElements = O == Output::Float32 ? 4 : 8;

/// The chunks that a thread has in flight. A stepped chunk has a parameter for each element.
template <bool Stepped>
inline constexpr std::uint32_t kThreadChunks = Stepped ? 2 : 4;

// X(codes, width, output, stepped) for each chunk kernel.
#define HURRAY_CHUNK_OUTPUTS(X, codes, width) \
  X(codes, width, Float16, false)             \
  X(codes, width, Float16, true)              \
  X(codes, width, BFloat16, false)            \
  X(codes, width, BFloat16, true) X(codes, width, Float32, false) X(codes, width, Float32, true)
#define HURRAY_CHUNK_KERNELS(X)        \
  HURRAY_CHUNK_OUTPUTS(X, Integer, 2)  \
  HURRAY_CHUNK_OUTPUTS(X, Integer, 4)  \
  HURRAY_CHUNK_OUTPUTS(X, Integer, 8)  \
  HURRAY_CHUNK_OUTPUTS(X, Integer, 16) \
  HURRAY_CHUNK_OUTPUTS(X, Nf4, 4)      \
  HURRAY_CHUNK_OUTPUTS(X, Float, 4)    \
  HURRAY_CHUNK_OUTPUTS(X, Float, 6)    \
  HURRAY_CHUNK_OUTPUTS(X, Float, 8)

#define HURRAY_COUNT_KERNEL(codes, width, output, stepped) +1
inline constexpr std::uint32_t kElementKernel = 0 HURRAY_CHUNK_KERNELS(HURRAY_COUNT_KERNEL);
#undef HURRAY_COUNT_KERNEL

/// Runs every thread of a job in turn, over host memory.
void run_on_host(const Job& job);

}  // namespace hurray::device::kernel
