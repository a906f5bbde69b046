// Compiles the inner loops once for each instruction set, and finds those that the processor runs.
//
// Highway's own dispatch needs its library, which distributions ship only as a shared one. Asking
// the processor here keeps libhurray, the static libraries and the wheel free of it.
#include "fast/simd.hpp"

#include "hurray/core/small_vector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>

#include "core/float_format.hpp"
#include "hurray/core/bytes.hpp"
#include "hurray/quant/nf4.hpp"

// Only instruction sets that the tests have run on are built.
#if defined(HURRAY_HIGHWAY) && (defined(__x86_64__) || defined(__AARCH64EL__))

#define HWY_IS_DEBUG_BUILD 0  // Its assertions call into the library.
#ifdef __x86_64__
#include <cpuid.h>
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE4 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast/simd.cpp"
#include <hwy/foreach_target.h>  // Before the other two.
//
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace hurray::kernels::HWY_NAMESPACE {
namespace {

#include "fast/simd/vectors.inc"
//
#include "fast/simd/wide.inc"
//
#include "fast/simd/numbers.inc"
#include "fast/simd/packing.inc"
//
#include "fast/simd/copy.inc"
#include "fast/simd/decode.inc"
#include "fast/simd/encode.inc"
#include "fast/simd/ranges.inc"
#include "fast/simd/summary.inc"

constexpr CodePath kPath = HWY_TARGET == HWY_AVX2   ? CodePath::Avx2
                           : HWY_TARGET == HWY_SSE4 ? CodePath::Sse4
                                                    : CodePath::Neon;
constexpr Simd kSimd{
    .path = kPath,
    .widen = widen,
    .narrow = narrow,
    .decode = decode,
    .encode = encode,
    .round_to_codes = round_to_codes,
    .clamp_codes = clamp_codes,
    .clamp_64_bits = each_vector<double, std::int64_t, clamp_64_bits>,
    .float64_to_odd = each_vector<double, double, float64_to_odd>,
    .integer_to_odd = each_vector<double, std::int64_t, integer_to_odd>,
    .check_float32 = check_bounds<float>,
    .check_float64 = check_bounds<double>,
    .unpack = unpack,
    .pack = pack,
    .measure = measure,
    .choose = choose,
    .summarize = summarize,
    .summarize_complex = summarize_complex,
    .mark_non_zeros = mark_non_zeros,
    .transpose = transpose,
    .stream = stream,
    .fence = fence,
};

}  // namespace
}  // namespace hurray::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace hurray::kernels {
namespace {

SmallVector<const Simd*, 4> detect() {
#ifdef __x86_64__
  // Asked of the processor itself, since zig's runtime lacks what __builtin_cpu_supports needs.
  unsigned int unused = 0;
  unsigned int basic = 0;
  unsigned int extended = 0;
  __get_cpuid(1, &unused, &unused, &basic, &unused);
  __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
  unsigned int saved = 0;  // The registers that the system saves for each thread.
  if ((basic & bit_OSXSAVE) != 0) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  constexpr unsigned int kVectorRegisters = 0b110;
  const auto has = [](unsigned int bits, unsigned int wanted) { return (bits & wanted) == wanted; };
  // All that Highway lets the compiler use for each target.
  const bool sse4 = has(basic, bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_PCLMUL | bit_AES);
  const bool avx2 = sse4 && has(basic, bit_AVX | bit_FMA | bit_F16C) &&
                    has(extended, bit_AVX2 | bit_BMI | bit_BMI2) && has(saved, kVectorRegisters);
  SmallVector<const Simd*, 4> found;
  if (avx2) found.push_back(&N_AVX2::kSimd);
  if (sse4) found.push_back(&N_SSE4::kSimd);
  return found;
#else
  return {&HWY_NAMESPACE::kSimd};  // Every 64-bit Arm processor has NEON.
#endif
}

}  // namespace

std::span<const Simd* const> available_simd() {
  static const SmallVector<const Simd*, 4> found = detect();
  return found;
}

}  // namespace hurray::kernels
#endif

#else

std::span<const hurray::kernels::Simd* const> hurray::kernels::available_simd() { return {}; }

#endif
