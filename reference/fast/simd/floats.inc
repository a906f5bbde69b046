// Between float32 and the types of values, scales and zero points. Each format's `widen` also
// raises `worst` above kFine for what the fast paths leave alone.

constexpr std::int32_t kFine = 0x7F7FFFFF;  // The largest float32.

HWY_INLINE I32 magnitude_bits(F32 value) { return hn::BitCast(i32, hn::Abs(value)); }

template <typename T>
HWY_INLINE I32 load_unsigned(const std::uint8_t* in) {
  return hn::PromoteTo(i32, load(hn::Rebind<T, decltype(i32)>(), in));
}

template <typename T>
HWY_INLINE void store_unsigned(I32 codes, std::uint8_t* out) {
  store(hn::DemoteTo(hn::Rebind<T, decltype(i32)>(), codes), out);
}

struct Float32Format {
  static constexpr std::size_t kSize = 4;
  static HWY_INLINE F32 widen(const std::uint8_t* in, I32& worst) {
    const F32 value = load(f32, in);
    worst = hn::Max(worst, magnitude_bits(value));
    return value;
  }
  static HWY_INLINE void narrow(F32 value, std::uint8_t* out) { store(value, out); }
};

struct BFloat16Format {
  static constexpr std::size_t kSize = 2;
  static HWY_INLINE F32 widen(const std::uint8_t* in, I32& worst) {
    const F32 value = hn::BitCast(f32, hn::ShiftLeft<16>(load_unsigned<std::uint16_t>(in)));
    worst = hn::Max(worst, magnitude_bits(value));
    return value;
  }
  static HWY_INLINE void narrow(F32 value, std::uint8_t* out) {
    const U32 bits = hn::BitCast(u32, value);
    const U32 odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(u32, 1));
    const U32 rounded = hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(u32, 0x7FFF))));
    store_unsigned<std::uint16_t>(hn::BitCast(i32, rounded), out);
  }
};

// Highway's own conversions truncate, and lose infinities, where the processor has none.
struct Float16Format {
  static constexpr std::size_t kSize = 2;
  static constexpr hn::Rebind<hwy::float16_t, decltype(f32)> f16{};

  static HWY_INLINE F32 widen(const std::uint8_t* in, I32& worst) {
    const F32 value = hn::PromoteTo(f32, load(f16, in));
    const I32 magnitude = hn::And(load_unsigned<std::uint16_t>(in), hn::Set(i32, 0x7FFF));
    worst = hn::Max(worst, hn::Add(magnitude, hn::Set(i32, kFine - 0x7BFF)));
    return value;
  }
  static HWY_INLINE void narrow(F32 value, std::uint8_t* out) {
#if HWY_TARGET == HWY_AVX2
    store(hn::DemoteTo(f16, value), out);
#else
    const I32 bits = magnitude_bits(value);
    const I32 code =
        MagnitudeEncoder(10, 15)(hn::BitCast(f32, hn::Min(bits, hn::Set(i32, 0x47800000))));
    const I32 nan = hn::IfThenElseZero(hn::Gt(bits, hn::Set(i32, kFine + 1)), hn::Set(i32, 0x200));
    const I32 sign = hn::And(hn::ShiftRight<16>(hn::BitCast(i32, value)), hn::Set(i32, 0x8000));
    store_unsigned<std::uint16_t>(hn::Or3(code, nan, sign), out);
#endif
  }
};

struct E8m0Format {
  static constexpr std::size_t kSize = 1;
  static HWY_INLINE F32 widen(const std::uint8_t* in, I32& worst) {
    const I32 code = load_unsigned<std::uint8_t>(in);
    const I32 below = hn::And(hn::Sub(code, hn::Set(i32, 1)), hn::Set(i32, 0xFF));
    worst = hn::Max(worst, hn::Add(below, hn::Set(i32, kFine - 0xFD)));
    return hn::BitCast(f32, hn::ShiftLeft<23>(code));
  }
  static HWY_INLINE void narrow(F32 value, std::uint8_t* out) {
    store_unsigned<std::uint8_t>(hn::ShiftRight<23>(hn::BitCast(i32, value)), out);
  }
};

struct Int32Format {
  static constexpr std::size_t kSize = 4;
  static HWY_INLINE F32 widen(const std::uint8_t* in, I32& worst) {
    const F32 value = hn::ConvertTo(f32, load(i32, in));
    // The product is finite below 2^23.
    worst = hn::Max(worst, magnitude_bits(hn::Mul(value, hn::Set(f32, 0x1p105F))));
    return value;
  }
  static HWY_INLINE void narrow(F32 value, std::uint8_t* out) {
    store(hn::ConvertTo(i32, value), out);
  }
};

struct Float64Format {
  static constexpr std::size_t kSize = 8;
  static HWY_INLINE void narrow(F32 value, std::uint8_t* out) {
    const hn::Half<decltype(f32)> half;
    store(hn::PromoteTo(f64, hn::LowerHalf(half, value)), out);
    store(hn::PromoteTo(f64, hn::UpperHalf(half, value)), out + kBytes);
  }
};

template <typename Format>
bool widen_from(const std::uint8_t* in, std::size_t count, float* out) {
  I32 worst = hn::Zero(i32);
  std::size_t i = 0;
  for (; i + kFloats <= count; i += kFloats) {
    hn::StoreU(Format::widen(in + i * Format::kSize, worst), f32, out + i);
  }
  if (i < count) {
    std::uint8_t last[kFloats * Format::kSize];
    for (std::size_t k = 0; k < kFloats; ++k) {
      std::memcpy(last + k * Format::kSize, in + std::min(i + k, count - 1) * Format::kSize,
                  Format::kSize);
    }
    hn::StoreU(Format::widen(last, worst), f32, out + i);
  }
  return hn::AllFalse(i32, hn::Gt(worst, hn::Set(i32, kFine)));
}

template <typename Format>
void narrow_to(const float* in, std::size_t count, std::uint8_t* out) {
  std::size_t i = 0;
  for (; i + kFloats <= count; i += kFloats) {
    Format::narrow(hn::LoadU(f32, in + i), out + i * Format::kSize);
  }
  if (i < count) {
    std::uint8_t last[kFloats * Format::kSize];
    Format::narrow(hn::LoadU(f32, in + i), last);
    std::memcpy(out + i * Format::kSize, last, (count - i) * Format::kSize);
  }
}

bool widen(ElementType type, const std::uint8_t* in, std::size_t count, float* out) {
  switch (type) {
    case ElementType::Float16: return widen_from<Float16Format>(in, count, out);
    case ElementType::BFloat16: return widen_from<BFloat16Format>(in, count, out);
    case ElementType::Float8E8M0: return widen_from<E8m0Format>(in, count, out);
    case ElementType::Int32: return widen_from<Int32Format>(in, count, out);
    default: return widen_from<Float32Format>(in, count, out);
  }
}

void narrow(ElementType type, const float* in, std::size_t count, std::uint8_t* out) {
  switch (type) {
    case ElementType::Float16: return narrow_to<Float16Format>(in, count, out);
    case ElementType::BFloat16: return narrow_to<BFloat16Format>(in, count, out);
    case ElementType::Float64: return narrow_to<Float64Format>(in, count, out);
    case ElementType::Float8E8M0: return narrow_to<E8m0Format>(in, count, out);
    case ElementType::Int32: return narrow_to<Int32Format>(in, count, out);
    default: return narrow_to<Float32Format>(in, count, out);
  }
}
