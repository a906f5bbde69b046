// Codes to float32. A decoder gives the numbers that kBytes codes stand for, before scaling. It
// reads kRead bytes.

template <typename Code>
struct IntegerDecoder {
  static constexpr std::size_t kRead = kBytes;

  HWY_INLINE explicit IntegerDecoder(const Codes* /*codes*/) {}

  static HWY_INLINE F32 one(const std::uint8_t* in) {
    return hn::ConvertTo(f32, hn::PromoteTo(i32, load(hn::Rebind<Code, decltype(i32)>(), in)));
  }

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    return {one(in), one(in + kFloats), one(in + 2 * kFloats), one(in + 3 * kFloats)};
  }
};

// Codes of more than 8 bits, which an earlier step has widened.
struct WideDecoder {
  static constexpr std::size_t kRead = 4 * kBytes;

  HWY_INLINE explicit WideDecoder(const Codes* /*codes*/) {}
  HWY_INLINE Four operator()(const std::uint8_t* in) const { return load_four(in); }
};

HWY_INLINE U8 level_byte(const Codes* codes, std::size_t byte) {
  return hn::LoadDup128(u8, codes->level_bytes[byte].data());
}

// Interleaving works within each half of a vector. Codes that go in dealt out between the halves,
// four at a time, come out in order.
HWY_INLINE U8 deal(const std::uint8_t* in) {
  static constexpr std::int32_t kOrder[] = {0, 2, 4, 6, 1, 3, 5, 7};
  return across_halves(hn::LoadU(u8, in), kOrder);
}

HWY_INLINE Four floats_of_bytes(U8 b0, U8 b1, U8 b2, U8 b3) {
  const auto low_ab = hn::BitCast(u16, hn::InterleaveLower(u8, b0, b1));
  const auto low_cd = hn::BitCast(u16, hn::InterleaveUpper(u8, b0, b1));
  const auto high_ab = hn::BitCast(u16, hn::InterleaveLower(u8, b2, b3));
  const auto high_cd = hn::BitCast(u16, hn::InterleaveUpper(u8, b2, b3));
  return {hn::BitCast(f32, hn::InterleaveLower(u16, low_ab, high_ab)),
          hn::BitCast(f32, hn::InterleaveUpper(u16, low_ab, high_ab)),
          hn::BitCast(f32, hn::InterleaveLower(u16, low_cd, high_cd)),
          hn::BitCast(f32, hn::InterleaveUpper(u16, low_cd, high_cd))};
}

// Sixteen levels, looked up a byte at a time. Only NF4's need more than the top two.
template <bool kFourBytes>
struct LevelDecoder {
  static constexpr std::size_t kRead = kBytes;

  HWY_INLINE explicit LevelDecoder(const Codes* codes)
      : b0(level_byte(codes, 0)),
        b1(level_byte(codes, 1)),
        b2(level_byte(codes, 2)),
        b3(level_byte(codes, 3)) {}

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    const U8 codes = deal(in);
    return floats_of_bytes(kFourBytes ? hn::TableLookupBytes(b0, codes) : hn::Zero(u8),
                           kFourBytes ? hn::TableLookupBytes(b1, codes) : hn::Zero(u8),
                           hn::TableLookupBytes(b2, codes), hn::TableLookupBytes(b3, codes));
  }

  U8 b0, b1, b2, b3;
};

// The same from codes that are two to a byte.
template <bool kFourBytes>
struct PairDecoder : LevelDecoder<kFourBytes> {
  static constexpr std::size_t kRead = kBytes / 2;

  HWY_INLINE explicit PairDecoder(const Codes* codes) : LevelDecoder<kFourBytes>(codes) {}

  // Two bytes of the input in each 32-bit lane. Their four codes are those of one lane of two
  // vectors of floats, and of the next lane of both, so that few of the steps after are shuffles.
  static HWY_INLINE U32 deal_pairs(const std::uint8_t* in) {
    constexpr std::uint8_t o = 0x80;
#if HWY_TARGET == HWY_AVX2
    static constexpr std::uint8_t kOrder[] = {0, 4, o, o, 1, 5, o, o, 8,  12, o, o, 9,  13, o, o,
                                              2, 6, o, o, 3, 7, o, o, 10, 14, o, o, 11, 15, o, o};
    const U8 bytes = hn::LoadDup128(u8, in);
#else
    static constexpr std::uint8_t kOrder[] = {0, 2, o, o, 1, 3, o, o, 4, 6, o, o, 5, 7, o, o};
    const auto bytes = hn::LoadU(hn::Half<decltype(u8)>(), in);
#endif
    return hn::BitCast(u32, hn::TableLookupBytesOr0(bytes, hn::LoadU(u8, kOrder)));
  }

  // Each 32-bit lane of the arguments holds half of a float of `first`, and then of `second`.
  static HWY_INLINE void join(U8 lows, U8 highs, F32& first, F32& second) {
    U32 even = hn::ShiftLeft<16>(hn::BitCast(u32, highs));
    U32 odd = hn::And(hn::BitCast(u32, highs), hn::Set(u32, 0xFFFF0000));
    if (kFourBytes) {
      even = hn::OrAnd(even, hn::BitCast(u32, lows), hn::Set(u32, 0xFFFF));
      odd = hn::Or(odd, hn::ShiftRight<16>(hn::BitCast(u32, lows)));
    }
    first = hn::BitCast(f32, even);
    second = hn::BitCast(f32, odd);
  }

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    const U32 pairs = deal_pairs(in);
    const U8 codes =
        hn::And(hn::BitCast(u8, hn::Or(pairs, hn::ShiftLeft<12>(pairs))), hn::Set(u8, 15));
    const U8 v0 = hn::TableLookupBytes(this->b0, codes);
    const U8 v1 = hn::TableLookupBytes(this->b1, codes);
    const U8 v2 = hn::TableLookupBytes(this->b2, codes);
    const U8 v3 = hn::TableLookupBytes(this->b3, codes);
    Four v;
    join(hn::InterleaveLower(u8, v0, v1), hn::InterleaveLower(u8, v2, v3), v.a, v.b);
    join(hn::InterleaveUpper(u8, v0, v1), hn::InterleaveUpper(u8, v2, v3), v.c, v.d);
    return v;
  }
};

// 6-bit and 8-bit floats, which fill the top two bytes of a float32. Normal ones only need their
// fields moved and their bias changed; the few others are looked up.
template <int kMantissa>
struct FloatDecoder {
  static constexpr std::size_t kRead = kBytes;

  HWY_INLINE explicit FloatDecoder(const Codes* codes)
      : b2(level_byte(codes, 2)),
        b3(level_byte(codes, 3)),
        rebias(hn::Set(u8, static_cast<std::uint8_t>((127 - codes->bias) / 2))),
        sign(hn::Set(u8, static_cast<std::uint8_t>(1 << (codes->width - 1)))) {}

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    const U8 codes = deal(in);
    const U8 magnitude = hn::AndNot(sign, codes);
    const U8 entry = hn::And(hn::Add(magnitude, hn::Set(u8, 4)), hn::Set(u8, 0x7F));
    const auto normal = hn::RebindMask(u8, hn::Gt(hn::BitCast(i8, entry), hn::Set(i8, 15)));
    const U8 low = hn::IfThenElse(normal, hn::ShiftLeft<7 - kMantissa>(magnitude),
                                  hn::TableLookupBytes(b2, entry));
    const U8 high =
        hn::IfThenElse(normal, hn::Add(hn::ShiftRight<kMantissa + 1>(magnitude), rebias),
                       hn::TableLookupBytes(b3, entry));
    const U8 top_bit = hn::IfThenZeroElse(hn::Eq(codes, magnitude), hn::Set(u8, 0x80));
    return floats_of_bytes(hn::Zero(u8), hn::Zero(u8), low, hn::Or(high, top_bit));
  }

  U8 b2, b3, rebias, sign;
};

HWY_INLINE Four times(Four v, Four s) {
  return {hn::Mul(v.a, s.a), hn::Mul(v.b, s.b), hn::Mul(v.c, s.c), hn::Mul(v.d, s.d)};
}

template <typename Decoder, Sharing kSharing, bool kZeroPoints>
void decode_strip(const Codes* codes, const Strip strip) {
  const Decoder decoder(codes);
  const Applied& applied = strip.applied;
  // The usual case in the cache, where each instruction counts: a scale for each turn of the loop.
  if (kSharing == Sharing::Four && !kZeroPoints && !strip.stream &&
      std::size_t{1} << applied.shift == kBytes) {
    HWY_UNROLL(2)
    for (std::size_t block = 0; block < (strip.count + kBytes - 1) / kBytes; ++block) {
      const F32 s = broadcast(applied.scales, block);
      put_four(times(decoder(strip.in + block * Decoder::kRead), {s, s, s, s}),
               strip.out + block * 4 * kBytes, false);
    }
    return;
  }
  for (std::size_t i = 0; i < strip.count; i += kBytes) {
    const std::uint8_t* in = strip.in + i / kBytes * Decoder::kRead;
    Four v = decoder(in);
    if (kZeroPoints) {
      const Four z = parameters<kSharing>(applied.zero_points, applied.shift, i);
      v = {hn::Sub(v.a, z.a), hn::Sub(v.b, z.b), hn::Sub(v.c, z.c), hn::Sub(v.d, z.d)};
    }
    v = times(v, parameters<kSharing>(applied.scales, applied.shift, i));
    read_ahead<Decoder::kRead>(in, strip.ahead);
    put_four(v, strip.out + 4 * i, strip.stream);
  }
}

template <typename Decoder, bool kZeroPoints = false>
void decode_by(const Codes* codes, const Strip& strip) {
  switch (sharing_of(strip.applied)) {
    case Sharing::Four: return decode_strip<Decoder, Sharing::Four, kZeroPoints>(codes, strip);
    case Sharing::Vector: return decode_strip<Decoder, Sharing::Vector, kZeroPoints>(codes, strip);
    default: return decode_strip<Decoder, Sharing::None, kZeroPoints>(codes, strip);
  }
}

template <typename Decoder>
void decode_affine(const Codes* codes, const Strip& strip) {
  if (strip.applied.zero_points == nullptr) return decode_by<Decoder>(codes, strip);
  decode_by<Decoder, true>(codes, strip);
}

auto decoder_for(const Codes* codes, bool pairs) {
  using enum Codes::Kind;
  if (codes == nullptr) return &decode_affine<WideDecoder>;
  if (pairs && codes->kind == Nf4) return &decode_by<PairDecoder<true>>;
  if (pairs) return &decode_affine<PairDecoder<false>>;
  if (codes->kind == Signed) return &decode_affine<IntegerDecoder<std::int8_t>>;
  if (codes->kind == Nf4) return &decode_by<LevelDecoder<true>>;
  if (codes->kind != Float) return &decode_affine<IntegerDecoder<std::uint8_t>>;
  if (codes->width == 4) return &decode_by<LevelDecoder<false>>;
  if (codes->mantissa_bits == 2) return &decode_by<FloatDecoder<2>>;
  return &decode_by<FloatDecoder<3>>;
}

bool decode(const Step& step, const Strip& strip) {
  decoder_for(step.codes, strip.pairs_in)(step.codes, strip);
  return true;
}
