// The loads, stores and conversions of the kernels. Every difference between what a GPU runs and
// what the host's tests run is in this file.
#pragma once

#include <cstdint>
#include <cstring>

#include "device/kernel_job.hpp"
#include "hurray/quant/formulas.hpp"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define HURRAY_KERNEL_FUNCTION HURRAY_HOST_DEVICE __forceinline__
#else
#define HURRAY_KERNEL_FUNCTION inline
#endif

#ifdef __CUDA_ARCH__
#define HURRAY_UNROLL _Pragma("unroll")
#define HURRAY_NO_UNROLL _Pragma("unroll 1")
#else
#define HURRAY_UNROLL
#define HURRAY_NO_UNROLL
#endif

namespace hurray::device::kernel {

inline constexpr std::uint32_t kSignBit = 0x80000000;
inline constexpr std::uint32_t kInfinityBits = 0x7F800000;
inline constexpr std::uint32_t kNanBits = 0x7FC00000;

template <typename To, typename From>
HURRAY_KERNEL_FUNCTION To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

HURRAY_KERNEL_FUNCTION float magnitude_of(float value) {
#ifdef __CUDA_ARCH__
  return fabsf(value);
#else
  return bits_as<float>(bits_as<std::uint32_t>(value) & ~kSignBit);
#endif
}

HURRAY_KERNEL_FUNCTION bool is_nan(float value) {
  return (bits_as<std::uint32_t>(value) & ~kSignBit) > kInfinityBits;
}

/// `N` words that move in one access.
template <int N>
struct alignas(4 * N) Words {
  std::uint32_t at[N];
};

/// A GPU faults on a misaligned access. On the host, UBSan reports one.
template <typename T>
HURRAY_KERNEL_FUNCTION T load_aligned(const std::uint8_t* source) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 16) {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(source));
    return {{words.x, words.y, words.z, words.w}};
  } else if constexpr (sizeof(T) == 8) {
    const uint2 words = __ldg(reinterpret_cast<const uint2*>(source));
    return {{words.x, words.y}};
  } else {
    return __ldg(reinterpret_cast<const T*>(source));
  }
#else
  T value;
  memcpy(&value, __builtin_assume_aligned(source, sizeof(T)), sizeof value);
  return value;
#endif
}

template <typename T>
HURRAY_KERNEL_FUNCTION void store_aligned(std::uint8_t* target, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 16) {
    *reinterpret_cast<uint4*>(target) = {value.at[0], value.at[1], value.at[2], value.at[3]};
  } else {
    *reinterpret_cast<T*>(target) = value;
  }
#else
  memcpy(__builtin_assume_aligned(target, sizeof(T)), &value, sizeof value);
#endif
}

/// A little-endian integer of up to four bytes, at any address.
HURRAY_KERNEL_FUNCTION std::uint32_t load_bytes(const std::uint8_t* source, std::uint32_t size) {
  std::uint32_t value = 0;
  HURRAY_NO_UNROLL
  for (std::uint32_t i = 0; i < size; ++i) value |= std::uint32_t{source[i]} << (8 * i);
  return value;
}

HURRAY_KERNEL_FUNCTION std::uint32_t divide(std::uint32_t n, const Divisor& divisor) {
  const auto high = static_cast<std::uint32_t>((std::uint64_t{n} * divisor.multiplier) >> 32);
  return (high + n) >> divisor.shift;
}

/// The code in the low bits of `code`, with its fields where float32 has them.
HURRAY_KERNEL_FUNCTION std::uint32_t spread(const FloatFields& fields, std::uint32_t code) {
  const auto top = static_cast<std::int32_t>(code << fields.left);
  return static_cast<std::uint32_t>(top >> fields.right) & fields.mask;
}

/// Right unless the result is not within `fields.largest`.
HURRAY_KERNEL_FUNCTION float decode_finite(const FloatFields& fields, std::uint32_t code) {
  return bits_as<float>(spread(fields, code)) * fields.rescale;
}

HURRAY_KERNEL_FUNCTION float decode_any(const FloatFields& fields, std::uint32_t code) {
  const float value = decode_finite(fields, code);
  if (magnitude_of(value) <= fields.largest) return value;
  const std::uint32_t bits = spread(fields, code);
  return bits_as<float>((bits & kSignBit) | ((bits & 0x7FFFFF) == 0 ? kInfinityBits : kNanBits));
}

/// `bits` >> `shift`, to nearest with ties to even.
HURRAY_KERNEL_FUNCTION std::uint32_t shift_rounded(std::uint32_t bits, std::uint32_t shift) {
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

/// The 16 bits nearest to a value that is no NaN, as the GPU's instruction gives them.
template <Output O>
HURRAY_KERNEL_FUNCTION std::uint32_t narrow_in_software(float value) {
  const auto bits = bits_as<std::uint32_t>(value);
  if constexpr (O == Output::BFloat16) return shift_rounded(bits, 16);
  const std::uint32_t sign = (bits & kSignBit) >> 16;
  const std::uint32_t exponent = (bits >> 23) & 0xFF;
  if (exponent > 127 + 15) return sign | 0x7C00;
  if (exponent < 127 - 25) return sign;
  if (exponent >= 127 - 14) return sign | shift_rounded((bits & ~kSignBit) - (112U << 23), 13);
  return sign | shift_rounded((bits & 0x7FFFFF) | 0x800000, 126 - exponent);
}

/// Two values that are no NaNs, as 16-bit floats in one word.
template <Output O>
HURRAY_KERNEL_FUNCTION std::uint32_t narrow_pair(float low, float high) {
#ifdef __CUDA_ARCH__
  if constexpr (O == Output::BFloat16) {
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
    return pair.x | (std::uint32_t{pair.y} << 16);
  } else {
    const __half2_raw pair = __floats2half2_rn(low, high);
    return pair.x | (std::uint32_t{pair.y} << 16);
  }
#else
  return narrow_in_software<O>(low) | (narrow_in_software<O>(high) << 16);
#endif
}

}  // namespace hurray::device::kernel
