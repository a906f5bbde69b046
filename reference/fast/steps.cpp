#include "fast/steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/float_format.hpp"
#include "fast/cells.hpp"
#include "fast/codes.hpp"
#include "quant/rules.hpp"

namespace hurray::kernels {
namespace {

constexpr Bounds kAnyNumber{-HUGE_VAL, HUGE_VAL};

// float32 holds the difference of any two such integers.
constexpr Bounds kSmallIntegers{-0x1p23, 0x1p23};

bool is_whole(const ElementTypeInfo& type) {
  return type.category != TypeCategory::Float && type.category != TypeCategory::Complex;
}

// Whether a real type goes by way of float64, and not float32.
bool is_wide(const ElementTypeInfo& type) {
  return type.bits > 16 && type.type != ElementType::Float32;
}

Step check(Loop loop, Bounds bounds) {
  return {.loop = loop, .bounds = bounds, .only_checks = true};
}

// To float32, or to float64 if it is wide.
void add_widening(Steps& steps, const Simd& simd, ElementType from) {
  using enum ElementType;
  if (const Codes* codes = codes_of(from)) {
    steps.push_back({.loop = simd.decode, .codes = codes});
  } else if (from != Float32 && from != Float64) {
    steps.push_back({simd.widen(from)});
  }
  if (from == Float8E8M0) steps.push_back(check(simd.check_float32, {0x1p-126, 0x1p127}));
}

// The way back.
void add_narrowing(Steps& steps, const Simd& simd, const ElementTypeInfo& to, bool may_be_nan) {
  using enum ElementType;
  const Codes* codes = codes_of(to.type);
  if (to.type == Float8E8M0) {
    steps.push_back(check(simd.check_float32, {0x1p-149, HUGE_VAL}));
  } else if (may_be_nan && (is_whole(to) || (codes != nullptr && codes->nan == 0))) {
    steps.push_back(check(is_wide(to) ? simd.check_float64 : simd.check_float32, kAnyNumber));
  }
  if (codes != nullptr) {
    // float8_e5m2 overflows to infinity, whose code is that of 2^16.
    const Bounds bounds = to.type == Float8E5M2 ? Bounds{-0x1p16, 0x1p16} : bounds_of(to.type);
    steps.push_back({simd.round_to_codes, bounds, codes});
  } else if (to.type != Float32 && to.type != Float64) {
    steps.push_back({simd.narrow(to.type), is_whole(to) ? bounds_of(to.type) : Bounds{}});
  }
}

// Integers that need no float between them. False for any other pair.
bool add_clamping(Steps& steps, const Simd& simd, const ElementTypeInfo& from,
                  const ElementTypeInfo& to) {
  if (!is_whole(from) || !is_whole(to)) return false;
  if (from.bits == 64 && to.bits == 64) {
    steps.push_back({simd.clamp_64_bits, bounds_of(to.type)});
    return true;
  }
  if (from.bits > 8 || to.bits > 8) return false;
  if (to.type == ElementType::Bool) return true;
  const Bounds have = bounds_of(from.type);
  const Bounds room = bounds_of(to.type);
  if (have.lowest < room.lowest || have.highest > room.highest) {
    const Bounds both{std::max(have.lowest, room.lowest), std::min(have.highest, room.highest)};
    steps.push_back({simd.clamp_codes, both, codes_of(from.type)});
  }
  return true;
}

bool add_real_conversion(Steps& steps, const Simd& simd, const ElementTypeInfo& from,
                         const ElementTypeInfo& to) {
  using enum ElementType;
  if (from.type == to.type || add_clamping(steps, simd, from, to)) return true;
  if (is_whole(from) && from.bits == 64 && !is_whole(to) && to.type != Float64) {
    if (to.type == Float128) return false;  // It holds more of them than float64 does.
    steps.push_back({simd.integer_to_odd, bounds_of(from.type)});
  }
  add_widening(steps, simd, from.type);
  if (is_wide(from) && !is_wide(to)) {
    steps.push_back({to.type == Float32 ? simd.narrow(Float32) : simd.float64_to_odd});
  } else if (!is_wide(from) && is_wide(to)) {
    steps.push_back({simd.widen(Float32)});
  }
  add_narrowing(steps, simd, to, !is_whole(from));
  return true;
}

const ElementTypeInfo& part_of(ElementType type) {
  using enum ElementType;
  return *find_info(type == Complex64 ? Float32 : type == Complex128 ? Float64 : type);
}

ScaleRule::Kind rule_kind(const QuantizeSpec& spec) {
  using enum ScaleRule::Kind;
  if (spec.scheme == Scheme::Nf4) return Magnitude;
  if (spec.scheme == Scheme::Mxfp) return PowerOfTwo;
  if (spec.full_range) return FullRange;
  return spec.symmetric ? Symmetric : Asymmetric;
}

// MXFP leaves out an integer's most negative code.
Bounds code_bounds(const QuantizeSpec& spec) {
  if (spec.scheme == Scheme::Mxfp) {
    const double highest = bounds_of(spec.storage_type()).highest;
    return {-highest, highest};
  }
  const CodeRange usable = usable_codes(spec.storage_type());
  return {usable.lowest, usable.highest};
}

}  // namespace

bool add_conversion(Steps& steps, const Simd& simd, ElementType from, ElementType to) {
  using enum ElementType;
  if (from == to) return true;
  const ElementTypeInfo& from_part = part_of(from);
  const ElementTypeInfo& to_part = part_of(to);
  if (from_part.type != from && to_part.type != to) {
    steps.push_back(
        {.loop = to == Complex64 ? simd.narrow(Float32) : simd.widen(Float32), .parts = 2});
    return true;
  }
  if (from_part.type != from) steps.push_back({simd.widen(from)});
  if (!add_real_conversion(steps, simd, from_part, to_part)) return false;
  if (to_part.type != to) steps.push_back({simd.narrow(to)});
  return true;
}

void add_dequantizing(Steps& steps, const Simd& simd, const Descriptor& quantized,
                      bool has_zero_points) {
  const Codes* codes = codes_of(quantized.type, scheme_of(*quantized.scheme()));
  if (codes == nullptr) add_conversion(steps, simd, quantized.type, ElementType::Float32);
  if (has_zero_points && is_wide(*find_info(quantized.type))) {
    steps.push_back(check(simd.check_float32, kSmallIntegers));
  }
  steps.push_back({.loop = simd.decode, .codes = codes});
}

Steps quantizing_steps(const Simd& simd, const QuantizeSpec& spec) {
  const Codes* codes = codes_of(spec.storage_type(), spec.scheme);
  Steps steps{Step{simd.encode, code_bounds(spec), codes}};
  if (codes == nullptr) add_conversion(steps, simd, ElementType::Float32, spec.storage_type());
  return steps;
}

ScaleRule scale_rule(const QuantizeSpec& spec) {
  const FloatFormat format =
      float_format(spec.scheme == Scheme::PerBlockAffine ? spec.scale_type : ElementType::Float32);
  const Bounds codes = code_bounds(spec);
  return {rule_kind(spec),
          codes.lowest,
          codes.highest,
          format.mantissa_bits,
          format.decode(std::uint64_t{1} << format.mantissa_bits),
          format.decode(format.largest_code())};
}

Steps parameter_steps(const Simd& simd, ElementType stored) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  Steps steps;
  add_conversion(steps, simd, stored, ElementType::Float32);
  if (stored != ElementType::Float8E8M0) {
    const bool is_scale = stored != ElementType::Int32;
    steps.push_back(
        check(simd.check_float32, is_scale ? Bounds{-kLargest, kLargest} : kSmallIntegers));
  }
  return steps;
}

Converter::Converter(const Steps& steps)
    : steps_(steps),
      writers_(static_cast<std::size_t>(std::ranges::count(steps, false, &Step::only_checks))) {}

const std::uint8_t* Converter::operator()(const Strip& strip) {
  Strip next = strip;
  std::size_t left = writers_;
  for (const Step& step : steps_) {
    if (!step.only_checks) {
      const bool is_last = --left == 0;
      next.out =
          is_last ? strip.out : between_[left % 2].room(padded_size(strip.count, sizeof(double)));
      next.stream = is_last && strip.stream;
    }
    next.count = strip.count * step.parts;
    if (!step.loop(step, next)) return nullptr;
    if (!step.only_checks) next.in = next.out;
    next.ahead = 0;
  }
  return next.in;
}

}  // namespace hurray::kernels
