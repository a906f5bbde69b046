// float32 to codes. An encoder takes values divided by their scales, and gives codes in the low 16
// bits of each lane; `finish` then sees those of two vectors at once.

struct IntegerEncoder {
  HWY_INLINE explicit IntegerEncoder(const Step& step)
      : lowest(hn::Set(i16, static_cast<std::int16_t>(step.bounds.lowest))),
        highest(hn::Set(i16, static_cast<std::int16_t>(step.bounds.highest))) {}

  // The sum's last bit is worth one, so it is rounded to even and its low bits are the integer.
  HWY_INLINE I32 operator()(F32 steps) const {
    return hn::BitCast(i32, hn::Add(steps, hn::Set(f32, 0x1.8p23F)));
  }
  HWY_INLINE I16 finish(I16 codes) const { return hn::Min(hn::Max(codes, lowest), highest); }

  I16 lowest, highest;
};

// For values that no scale has brought near the codes.
struct AnyIntegerEncoder : IntegerEncoder {
  HWY_INLINE explicit AnyIntegerEncoder(const Step& step) : IntegerEncoder(step) {}

  HWY_INLINE I32 operator()(F32 value) const {
    return IntegerEncoder::operator()(clamped(value, {-256, 256}));
  }
};

struct BoolEncoder {
  HWY_INLINE explicit BoolEncoder(const Step& /*step*/) {}

  HWY_INLINE I32 operator()(F32 value) const {
    return hn::Min(hn::BitCast(i32, hn::Abs(value)), hn::Set(i32, 1));
  }
  static HWY_INLINE I16 finish(I16 codes) { return codes; }
};

template <bool kFinite>
struct FloatEncoder {
  HWY_INLINE explicit FloatEncoder(const Step& step) : round(*step.codes, step.bounds.highest) {}

  HWY_INLINE I32 operator()(F32 value) const {
    return kFinite ? round.finite(value) : round(value);
  }
  static HWY_INLINE I16 finish(I16 codes) { return codes; }

  FloatRounder round;
};

struct Nf4Encoder {
  HWY_INLINE explicit Nf4Encoder(const Step& /*step*/) {}

  // A scale of zero makes NaNs, which are above no midpoint and below none: level 7, which is zero.
  HWY_INLINE I32 operator()(F32 value) const {
    I32 code = hn::Set(i32, 7);
    HWY_UNROLL(15)
    for (std::size_t level = 0; level < 15; ++level) {
      const F32 midpoint = hn::Set(f32, (kNf4Levels[level] + kNf4Levels[level + 1]) / 2);
      const auto beyond = level < 7 ? hn::Le(value, midpoint) : hn::Gt(value, midpoint);
      const I32 minus_one = hn::BitCast(i32, hn::VecFromMask(f32, beyond));
      code = level < 7 ? hn::Add(code, minus_one) : hn::Sub(code, minus_one);
    }
    return code;
  }
  static HWY_INLINE I16 finish(I16 codes) { return codes; }
};

HWY_INLINE I16 side_by_side(I32 even, I32 odd) {
  return hn::OddEven(hn::BitCast(i16, hn::ShiftLeft<16>(odd)), hn::BitCast(i16, even));
}

struct NoDivider {
  static constexpr Sharing kShared = Sharing::Four;

  HWY_INLINE Four operator()(Four v, const Applied& /*applied*/, std::size_t /*i*/) const {
    return v;
  }
};

template <Sharing kSharing>
struct Divider {
  static constexpr Sharing kShared = kSharing;

  HWY_INLINE Four operator()(Four v, const Applied& applied, std::size_t i) const {
    const Four s = parameters<kSharing>(applied.scales, applied.shift, i);
    return {hn::Div(v.a, s.a), hn::Div(v.b, s.b), hn::Div(v.c, s.c), hn::Div(v.d, s.d)};
  }
};

// Divides by multiplying with 1 / scale, kept as the sum of two floats, and rounding once. That is
// within 2^-45 of the quotient, relatively. A quotient by a scale of 11 significant bits, as a
// float16 has, is at least 2^-36 from any midpoint of two floats, so both round alike. Below 2^-60
// they may not, but there every code is a zero, and both have its sign.
class ReciprocalDivider {
 public:
  static constexpr Sharing kShared = Sharing::Four;

  // False if a scale is too long or too far from 1.
  HWY_INLINE bool prepare(const Applied& applied, std::size_t count) {
    const std::size_t slots = ((count - 1) >> applied.shift) + 1;
    const F32 one = hn::Set(f32, 1);
    auto fine = hn::Eq(one, one);
    for (std::size_t i = 0; i < slots; i += kFloats) {
      const F32 scale =
          hn::IfThenElse(hn::FirstN(f32, slots - i), load(f32, float_at(applied.scales, i)), one);
      const F32 shortened = hn::And(hn::BitCast(f32, hn::Set(u32, 0x7FFFE000)), scale);
      const F32 usable = hn::Min(hn::Max(shortened, hn::Set(f32, 0x1p-60F)), hn::Set(f32, 0x1p60F));
      fine = hn::And(fine, hn::Eq(usable, hn::Abs(scale)));
      // The first part falls short, so that the second has the same sign and zeros keep theirs.
      const F32 nearest = hn::Div(one, scale);
      const auto beyond =
          hn::VecFromMask(f32, hn::Lt(hn::NegMulAdd(nearest, scale, one), hn::Zero(f32)));
      const F32 high =
          hn::BitCast(f32, hn::Add(hn::BitCast(i32, nearest), hn::BitCast(i32, beyond)));
      hn::StoreU(high, f32, &highs_[i]);
      hn::StoreU(hn::Mul(hn::NegMulAdd(high, scale, one), nearest), f32, &lows_[i]);
    }
    return hn::AllTrue(f32, fine);
  }

  HWY_INLINE Four operator()(Four v, const Applied& applied, std::size_t i) const {
    const std::size_t slot = i >> applied.shift;
    const F32 high = hn::Set(f32, highs_[slot]);
    const F32 low = hn::Set(f32, lows_[slot]);
    return {hn::MulAdd(v.a, high, hn::Mul(v.a, low)), hn::MulAdd(v.b, high, hn::Mul(v.b, low)),
            hn::MulAdd(v.c, high, hn::Mul(v.c, low)), hn::MulAdd(v.d, high, hn::Mul(v.d, low))};
  }

 private:
  std::array<float, kLongestStrip / kBytes + kFloats> highs_;
  std::array<float, kLongestStrip / kBytes + kFloats> lows_;
};

template <bool kZeroPoints, typename Encoder>
HWY_INLINE I32 code_of(const Encoder& encoder, F32 steps, F32 zero_point) {
  const I32 code = encoder(steps);
  return kZeroPoints ? hn::BitCast(i32, hn::Add(hn::BitCast(f32, code), zero_point)) : code;
}

// Each half of the result has four codes of each vector in turn.
template <bool kZeroPoints, typename Encoder>
HWY_INLINE U8 codes_of(const Encoder& encoder, Four v, Four z) {
  static constexpr std::uint8_t kByVector[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                               2, 6, 10, 14, 3, 7, 11, 15};
  const I16 ac = side_by_side(code_of<kZeroPoints>(encoder, v.a, z.a),
                              code_of<kZeroPoints>(encoder, v.c, z.c));
  const I16 bd = side_by_side(code_of<kZeroPoints>(encoder, v.b, z.b),
                              code_of<kZeroPoints>(encoder, v.d, z.d));
  const I16 abcd =
      hn::OrAnd(hn::ShiftLeft<8>(encoder.finish(bd)), encoder.finish(ac), hn::Set(i16, 0xFF));
  return hn::TableLookupBytes(hn::BitCast(u8, abcd), hn::LoadDup128(u8, kByVector));
}

#if HWY_TARGET == HWY_AVX2
// Signed codes take half as many instructions with packs that saturate, which Highway lacks.
struct SignedEncoder {
  HWY_INLINE explicit SignedEncoder(const Step& step) : bounds(step.bounds) {}

  Bounds bounds;
};

template <bool kZeroPoints>
HWY_INLINE U8 codes_of(const SignedEncoder& encoder, Four v, Four /*z*/) {
  const __m256i ab = _mm256_packs_epi32(_mm256_cvtps_epi32(v.a.raw), _mm256_cvtps_epi32(v.b.raw));
  const __m256i cd = _mm256_packs_epi32(_mm256_cvtps_epi32(v.c.raw), _mm256_cvtps_epi32(v.d.raw));
  return hn::BitCast(u8,
                     clamped(hn::Vec<decltype(i8)>{_mm256_packs_epi16(ab, cd)}, encoder.bounds));
}
#else
using SignedEncoder = IntegerEncoder;
#endif

template <typename Encoder, bool kZeroPoints, typename Divide>
void encode_strip(const Divide& divide, const Step& step, const Strip strip) {
  static constexpr std::int32_t kJoinHalves[] = {0, 4, 1, 5, 2, 6, 3, 7};
  const Encoder encoder(step);
  const Applied& applied = strip.applied;
  for (std::size_t i = 0; i < strip.count; i += kBytes) {
    const std::uint8_t* in = strip.in + 4 * i;
    read_ahead<4 * kBytes>(in, strip.ahead);
    const Four v = divide(load_four(in), applied, i);
    const F32 zero = hn::Zero(f32);
    const Four z = kZeroPoints ? parameters<Divide::kShared>(applied.zero_points, applied.shift, i)
                               : Four{zero, zero, zero, zero};
    const U8 codes = across_halves(codes_of<kZeroPoints>(encoder, v, z), kJoinHalves);
    if (strip.pairs_out) {
      store_pairs(codes, strip.out + i / 2);
    } else {
      store(codes, strip.out + i);
    }
  }
}

template <typename Encoder, bool kZeroPoints = false>
void encode_by(const Step& step, const Strip& strip) {
  const auto with = [&](const auto& divide) {
    encode_strip<Encoder, kZeroPoints>(divide, step, strip);
  };
  const Sharing sharing = sharing_of(strip.applied);
  if (sharing == Sharing::None) return with(Divider<Sharing::None>());
  if (sharing == Sharing::Vector) return with(Divider<Sharing::Vector>());
  // NF4's scales are any float32, and SSE4 cannot multiply and add with one rounding.
  if constexpr (!std::is_same_v<Encoder, Nf4Encoder> && HWY_TARGET != HWY_SSE4) {
    ReciprocalDivider reciprocals;
    if (reciprocals.prepare(strip.applied, strip.count)) return with(reciprocals);
  }
  with(Divider<Sharing::Four>());
}

// Codes of more than 8 bits, which a later step narrows.
void encode_wide(const Strip strip) {
  const std::uint32_t shift = strip.applied.shift;
  const auto parameter = [&](const void* floats, std::size_t i) HWY_ATTR {
    if (floats == nullptr) return hn::Zero(f32);
    return shift == 0 ? load(f32, float_at(floats, i)) : broadcast(floats, i >> shift);
  };
  for (std::size_t i = 0; i < strip.count; i += kFloats) {
    const F32 steps = hn::Div(load(f32, strip.in + 4 * i), parameter(strip.applied.scales, i));
    store(hn::Add(hn::Round(steps), parameter(strip.applied.zero_points, i)), strip.out + 4 * i);
  }
}

bool encode(const Step& step, const Strip& strip) {
  if (step.codes == nullptr) {
    encode_wide(strip);
  } else if (step.codes->kind == Codes::Kind::Float) {
    encode_by<FloatEncoder<true>>(step, strip);
  } else if (step.codes->kind == Codes::Kind::Nf4) {
    encode_by<Nf4Encoder>(step, strip);
  } else if (strip.applied.zero_points != nullptr) {
    encode_by<IntegerEncoder, true>(step, strip);
  } else if (step.bounds.lowest < 0) {
    encode_by<SignedEncoder>(step, strip);
  } else {
    encode_by<IntegerEncoder>(step, strip);
  }
  return true;
}

bool round_to_codes(const Step& step, const Strip& strip) {
  if (step.codes->kind == Codes::Kind::Float) {
    encode_strip<FloatEncoder<false>, false>(NoDivider(), step, strip);
  } else if (step.codes->kind == Codes::Kind::Bool) {
    encode_strip<BoolEncoder, false>(NoDivider(), step, strip);
  } else {
    encode_strip<AnyIntegerEncoder, false>(NoDivider(), step, strip);
  }
  return true;
}

// The Codes say how to take the cells.
bool clamp_codes(const Step& step, const Strip& strip) {
  if (step.codes->kind == Codes::Kind::Signed) {
    return each_vector<std::int8_t, std::int8_t, clamped<hn::Vec<decltype(i8)>>>(step, strip);
  }
  return each_vector<std::uint8_t, std::uint8_t, clamped<U8>>(step, strip);
}
