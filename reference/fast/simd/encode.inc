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

HWY_INLINE I16 side_by_side(I32 even, I32 odd) {
  return hn::OddEven(hn::BitCast(i16, hn::ShiftLeft<16>(odd)), hn::BitCast(i16, even));
}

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

  // For at most kPiece values. False if a scale is too long or too far from 1.
  HWY_INLINE bool prepare(const Applied& applied, std::size_t count) {
    first_ = applied.phase >> applied.shift;
    const std::size_t slots = ((applied.phase + count - 1) >> applied.shift) + 1 - first_;
    const F32 one = hn::Set(f32, 1);
    auto fine = hn::Eq(one, one);
    for (std::size_t i = 0; i < slots; i += kFloats) {
      const F32 scale = hn::IfThenElse(hn::FirstN(f32, slots - i),
                                       hn::LoadU(f32, applied.scales + first_ + i), one);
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
    const std::size_t slot = (i >> applied.shift) - first_;
    const F32 high = hn::Set(f32, highs_[slot]);
    const F32 low = hn::Set(f32, lows_[slot]);
    return {hn::MulAdd(v.a, high, hn::Mul(v.a, low)), hn::MulAdd(v.b, high, hn::Mul(v.b, low)),
            hn::MulAdd(v.c, high, hn::Mul(v.c, low)), hn::MulAdd(v.d, high, hn::Mul(v.d, low))};
  }

 private:
  std::size_t first_ = 0;
  std::array<float, kPiece / kBytes + kFloats> highs_;
  std::array<float, kPiece / kBytes + kFloats> lows_;
};

template <bool kZeroPoints, typename Encoder>
HWY_INLINE I32 code_of(const Encoder& encoder, F32 steps, F32 zero_point) {
  const I32 code = encoder(steps);
  return kZeroPoints ? hn::BitCast(i32, hn::Add(hn::BitCast(f32, code), zero_point)) : code;
}

template <typename Encoder, bool kZeroPoints, typename Divide>
void encode_span(const Divide& divide, const Codes& codes, const std::uint8_t* in,
                 const Applied applied, std::size_t count, std::uint8_t* out) {
  static constexpr std::uint8_t kByVector[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                               2, 6, 10, 14, 3, 7, 11, 15};
  static constexpr std::int32_t kJoinHalves[] = {0, 4, 1, 5, 2, 6, 3, 7};
  const Encoder encoder(codes);
  for (std::size_t i = applied.phase; i < applied.phase + count; i += kBytes) {
    // The next piece arrives while this one is worked on.
    for (std::size_t line = 0; line < 4 * kBytes; line += kCacheLine)
      prefetch(in, 4 * kPiece + line);
    const Four v = divide({load(f32, in), load(f32, in + kBytes), load(f32, in + 2 * kBytes),
                           load(f32, in + 3 * kBytes)},
                          applied, i);
    const F32 zero = hn::Zero(f32);
    const Four z = kZeroPoints ? parameters<Divide::kShared>(applied.zero_points, applied.shift, i)
                               : Four{zero, zero, zero, zero};
    const I16 ac = side_by_side(code_of<kZeroPoints>(encoder, v.a, z.a),
                                code_of<kZeroPoints>(encoder, v.c, z.c));
    const I16 bd = side_by_side(code_of<kZeroPoints>(encoder, v.b, z.b),
                                code_of<kZeroPoints>(encoder, v.d, z.d));
    const I16 abcd =
        hn::OrAnd(hn::ShiftLeft<8>(encoder.finish(bd)), encoder.finish(ac), hn::Set(i16, 0xFF));
    const U8 halves = hn::TableLookupBytes(hn::BitCast(u8, abcd), hn::LoadDup128(u8, kByVector));
    store(across_halves(halves, kJoinHalves), out);
    in += 4 * kBytes;
    out += kBytes;
  }
}

template <typename Encoder, bool kZeroPoints = false>
void encode_by(const Codes& codes, const std::uint8_t* in, Applied applied, std::size_t count,
               std::uint8_t* out) {
  const auto with = [&](const auto& divide) {
    encode_span<Encoder, kZeroPoints>(divide, codes, in, applied, count, out);
  };
  const Sharing sharing = sharing_of(applied);
  if (sharing == Sharing::None) return with(Divider<Sharing::None>());
  if (sharing == Sharing::Vector) return with(Divider<Sharing::Vector>());
  // NF4's scales are any float32, and SSE4 cannot multiply and add with one rounding.
  if constexpr (!std::is_same_v<Encoder, Nf4Encoder> && HWY_TARGET != HWY_SSE4) {
    ReciprocalDivider reciprocals;
    if (count > 0 && reciprocals.prepare(applied, count)) return with(reciprocals);
  }
  with(Divider<Sharing::Four>());
}

void encode(const Codes& codes, const std::uint8_t* in, Applied applied, std::size_t count,
            std::uint8_t* out) {
  const auto span = codes.kind == Codes::Kind::Float ? encode_by<FloatEncoder>
                    : codes.kind == Codes::Kind::Nf4 ? encode_by<Nf4Encoder>
                    : applied.zero_points == nullptr ? encode_by<IntegerEncoder>
                                                     : encode_by<IntegerEncoder, true>;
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
