// float32 to codes. An encoder takes values divided by their scales, and gives codes in the low 16
// bits of each lane; `finish` then sees those of two vectors at once.

using I16 = hn::Vec<decltype(i16)>;

struct IntegerEncoder {
  HWY_INLINE explicit IntegerEncoder(const Codes& codes)
      : lowest(hn::Set(i16, static_cast<std::int16_t>(codes.lowest))),
        highest(hn::Set(i16, static_cast<std::int16_t>(codes.highest))) {}

  // The sum's last bit is worth one, so it is rounded to even and its low bits are the integer.
  HWY_INLINE I32 operator()(F32 steps) const {
    return hn::BitCast(i32, hn::Add(steps, hn::Set(f32, 0x1.8p23F)));
  }
  HWY_INLINE I16 finish(I16 codes) const { return hn::Min(hn::Max(codes, lowest), highest); }

  I16 lowest, highest;
};

struct FloatEncoder {
  HWY_INLINE explicit FloatEncoder(const Codes& codes)
      : magnitudes(codes.mantissa_bits, codes.bias),
        highest(hn::Set(f32, codes.highest)),
        sign(hn::Set(i32, 1 << (codes.width - 1))) {}

  HWY_INLINE I32 operator()(F32 value) const {
    return hn::OrAnd(magnitudes(hn::Min(hn::Abs(value), highest)), sign,
                     hn::BroadcastSignBit(hn::BitCast(i32, value)));
  }
  static HWY_INLINE I16 finish(I16 codes) { return codes; }

  MagnitudeEncoder magnitudes;
  F32 highest;
  I32 sign;
};

struct Nf4Encoder {
  HWY_INLINE explicit Nf4Encoder(const Codes& /*codes*/) {}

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

template <bool kEach, bool kZeroPoints, typename Encoder>
HWY_INLINE I32 code_of(const Encoder& encoder, const std::uint8_t* in, const Applied& applied,
                       std::size_t i) {
  const I32 code = encoder(hn::Div(load(f32, in), parameter<kEach>(applied.scales, applied, i)));
  if (!kZeroPoints) return code;
  return hn::BitCast(
      i32, hn::Add(hn::BitCast(f32, code), parameter<kEach>(applied.zero_points, applied, i)));
}

HWY_INLINE I16 side_by_side(I32 even, I32 odd) {
  return hn::OddEven(hn::BitCast(i16, hn::ShiftLeft<16>(odd)), hn::BitCast(i16, even));
}

template <typename Encoder, bool kEach, bool kZeroPoints>
void encode_span(const Codes& codes, const std::uint8_t* in, const Applied applied,
                 std::size_t count, std::uint8_t* out) {
  static constexpr std::uint8_t kByVector[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                               2, 6, 10, 14, 3, 7, 11, 15};
  static constexpr std::int32_t kJoinHalves[] = {0, 4, 1, 5, 2, 6, 3, 7};
  const Encoder encoder(codes);
  for (std::size_t i = applied.phase; i < applied.phase + count; i += kBytes) {
    const I32 a = code_of<kEach, kZeroPoints>(encoder, in, applied, i);
    const I32 b = code_of<kEach, kZeroPoints>(encoder, in + kBytes, applied, i + kFloats);
    const I32 c = code_of<kEach, kZeroPoints>(encoder, in + 2 * kBytes, applied, i + 2 * kFloats);
    const I32 d = code_of<kEach, kZeroPoints>(encoder, in + 3 * kBytes, applied, i + 3 * kFloats);
    const I16 abcd = hn::OrAnd(hn::ShiftLeft<8>(encoder.finish(side_by_side(b, d))),
                               encoder.finish(side_by_side(a, c)), hn::Set(i16, 0xFF));
    const U8 halves = hn::TableLookupBytes(hn::BitCast(u8, abcd), hn::LoadDup128(u8, kByVector));
    store(across_halves(halves, kJoinHalves), out);
    in += 4 * kBytes;
    out += kBytes;
  }
}

template <typename Encoder, bool kZeroPoints = false>
decltype(Simd::encode) encode_span_for(const Applied& applied) {
  return applied.shift == 0 ? encode_span<Encoder, true, kZeroPoints>
                            : encode_span<Encoder, false, kZeroPoints>;
}

void encode(const Codes& codes, const std::uint8_t* in, Applied applied, std::size_t count,
            std::uint8_t* out) {
  const auto span = codes.kind == Codes::Kind::Float ? encode_span_for<FloatEncoder>(applied)
                    : codes.kind == Codes::Kind::Nf4 ? encode_span_for<Nf4Encoder>(applied)
                    : applied.zero_points == nullptr
                        ? encode_span_for<IntegerEncoder>(applied)
                        : encode_span_for<IntegerEncoder, true>(applied);
  span(codes, in, applied, count, out);
}

// Joins the low `kBits` bits of each lane's two halves.
template <int kBits, typename D, typename V>
HWY_INLINE hn::Vec<D> join_pairs(D tag, V halves) {
  constexpr int kHalf = 4 * sizeof(hn::TFromD<D>);
  const auto lanes = hn::BitCast(tag, halves);
  return hn::Or(
      hn::And(lanes, hn::Set(tag, (1 << kBits) - 1)),
      hn::And(hn::ShiftRight<kHalf - kBits>(lanes), hn::Set(tag, ((1 << kBits) - 1) << kBits)));
}

void pack(std::uint32_t width, const std::uint8_t* in, std::size_t count, std::uint8_t* out) {
  if (width == 4) {
    const hn::Rebind<std::uint8_t, decltype(i16)> bytes;
    for (std::size_t i = 0; i < count; i += kBytes) {
      store(hn::DemoteTo(bytes, join_pairs<4>(i16, load(u8, in + i))), out + i / 2);
    }
  } else if (width == 2) {
    const hn::Rebind<std::uint8_t, decltype(i32)> bytes;
    for (std::size_t i = 0; i < count; i += kBytes) {
      store(hn::DemoteTo(bytes, join_pairs<4>(i32, join_pairs<2>(i16, load(u8, in + i)))),
            out + i / 4);
    }
  } else if (width == 6) {
    static constexpr std::uint8_t kThrees[] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
    for (std::size_t i = 0; i < count; i += kBytes) {
      const I32 groups = join_pairs<12>(i32, join_pairs<6>(i16, load(u8, in + i)));
      std::uint8_t halves[kBytes];
      store(hn::TableLookupBytes(hn::BitCast(u8, groups), hn::LoadDup128(u8, kThrees)), halves);
      for (std::size_t at = 0; at < kBytes; at += 16)
        std::memcpy(out + (i + at) / 4 * 3, halves + at, 12);
    }
  } else {
    std::memcpy(out, in, count);
  }
}
