// Codes to float32. A decoder gives the numbers that kBytes codes stand for, before scaling.

template <bool kSigned>
struct ByteDecoder {
  static constexpr std::size_t kWidth = 8;
  using Code = std::conditional_t<kSigned, std::int8_t, std::uint8_t>;

  HWY_INLINE explicit ByteDecoder(const Codes& /*codes*/) {}

  static HWY_INLINE F32 one(const std::uint8_t* in) {
    return hn::ConvertTo(f32, hn::PromoteTo(i32, load(hn::Rebind<Code, decltype(i32)>(), in)));
  }

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    return {one(in), one(in + kFloats), one(in + 2 * kFloats), one(in + 3 * kFloats)};
  }
};

// Each lane gets the same word, and shifts its own code to the top and back.
template <bool kSigned>
struct TwoBitDecoder {
  static constexpr std::size_t kWidth = 2;

  HWY_INLINE explicit TwoBitDecoder(const Codes& /*codes*/)
      : to_top(
            hn::Sub(hn::Set(u32, 32 - kWidth), hn::Mul(hn::Iota(u32, 0), hn::Set(u32, kWidth)))) {}

  HWY_INLINE F32 one(const std::uint8_t* in) const {
    const U32 top = hn::Shl(hn::Set(u32, load_le<std::uint32_t>(in)), to_top);
    return hn::ConvertTo(f32, kSigned ? hn::ShiftRight<32 - kWidth>(hn::BitCast(i32, top))
                                      : hn::BitCast(i32, hn::ShiftRight<32 - kWidth>(top)));
  }

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    constexpr std::size_t kPitch = kFloats * kWidth / 8;
    return {one(in), one(in + kPitch), one(in + 2 * kPitch), one(in + 3 * kPitch)};
  }

  U32 to_top;
};

HWY_INLINE U8 level_byte(const Codes& codes, std::size_t byte) {
  return hn::LoadDup128(u8, codes.level_bytes[byte].data());
}

// Sixteen levels, looked up a byte at a time. Only NF4's need more than the top two.
template <bool kFourBytes>
struct LevelDecoder {
  static constexpr std::size_t kWidth = 4;

  HWY_INLINE explicit LevelDecoder(const Codes& codes)
      : b0(level_byte(codes, 0)),
        b1(level_byte(codes, 1)),
        b2(level_byte(codes, 2)),
        b3(level_byte(codes, 3)) {}

  // Two bytes of the input in each 32-bit lane. Their four codes are those of one lane of two
  // vectors of floats, and of the next lane of both, so that few of the steps after are shuffles.
  static HWY_INLINE U32 spread(const std::uint8_t* in) {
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
    const U32 pairs = spread(in);
    const U8 codes =
        hn::And(hn::BitCast(u8, hn::Or(pairs, hn::ShiftLeft<12>(pairs))), hn::Set(u8, 15));
    const U8 v0 = hn::TableLookupBytes(b0, codes);
    const U8 v1 = hn::TableLookupBytes(b1, codes);
    const U8 v2 = hn::TableLookupBytes(b2, codes);
    const U8 v3 = hn::TableLookupBytes(b3, codes);
    Four v;
    join(hn::InterleaveLower(u8, v0, v1), hn::InterleaveLower(u8, v2, v3), v.a, v.b);
    join(hn::InterleaveUpper(u8, v0, v1), hn::InterleaveUpper(u8, v2, v3), v.c, v.d);
    return v;
  }

  U8 b0, b1, b2, b3;
};

// Interleaving works within each half of a vector. Codes that go in dealt out between the halves,
// four at a time, come out in order.
HWY_INLINE U8 deal(U8 codes) {
  static constexpr std::int32_t kOrder[] = {0, 2, 4, 6, 1, 3, 5, 7};
  return across_halves(codes, kOrder);
}

HWY_INLINE Four floats_of_top_bytes(U8 b2, U8 b3) {
  const auto zero = hn::Zero(u16);
  const auto first = hn::BitCast(u16, hn::InterleaveLower(u8, b2, b3));
  const auto second = hn::BitCast(u16, hn::InterleaveUpper(u8, b2, b3));
  return {hn::BitCast(f32, hn::InterleaveLower(u16, zero, first)),
          hn::BitCast(f32, hn::InterleaveUpper(u16, zero, first)),
          hn::BitCast(f32, hn::InterleaveLower(u16, zero, second)),
          hn::BitCast(f32, hn::InterleaveUpper(u16, zero, second))};
}

// 6-bit and 8-bit floats, which fill the top two bytes of a float32. Normal ones only need their
// fields moved and their bias changed; the few others are looked up.
template <std::size_t kBits, int kMantissa>
struct FloatDecoder {
  static constexpr std::size_t kWidth = kBits;

  HWY_INLINE explicit FloatDecoder(const Codes& codes)
      : b2(level_byte(codes, 2)),
        b3(level_byte(codes, 3)),
        rebias(hn::Set(u8, static_cast<std::uint8_t>((127 - codes.bias) / 2))) {}

  // One code in the low bits of each byte.
  static HWY_INLINE U8 unpack(const std::uint8_t* in) {
    if (kBits == 8) return hn::LoadU(u8, in);
#if HWY_TARGET == HWY_AVX2
    const hn::Half<decltype(u8)> half;
    const U8 packed = hn::Combine(u8, hn::LoadU(half, in + 12), hn::LoadU(half, in));
#else
    const U8 packed = hn::LoadU(u8, in);
#endif
    // Each 16-bit lane gets two codes: in its low twelve bits, or every other time its high twelve.
    static constexpr std::uint8_t kPairs[] = {0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11};
    const auto lanes = hn::BitCast(u16, hn::TableLookupBytes(packed, hn::LoadDup128(u8, kPairs)));
    const auto pairs = hn::OddEven(hn::ShiftRight<4>(lanes), lanes);
    return hn::BitCast(u8, hn::Or(hn::And(pairs, hn::Set(u16, 0x3F)),
                                  hn::And(hn::ShiftLeft<2>(pairs), hn::Set(u16, 0x3F00))));
  }

  HWY_INLINE Four operator()(const std::uint8_t* in) const {
    const U8 codes = deal(unpack(in));
    const U8 magnitude = hn::And(codes, hn::Set(u8, (1 << (kBits - 1)) - 1));
    const U8 top = hn::BitCast(u8, hn::ShiftLeft<8 - kBits>(hn::BitCast(u16, codes)));
    const U8 entry = hn::And(hn::Add(magnitude, hn::Set(u8, 4)), hn::Set(u8, 0x7F));
    const auto normal = hn::RebindMask(u8, hn::Gt(hn::BitCast(i8, entry), hn::Set(i8, 15)));
    const U8 low = hn::IfThenElse(normal, hn::ShiftLeft<7 - kMantissa>(magnitude),
                                  hn::TableLookupBytes(b2, entry));
    const U8 high =
        hn::IfThenElse(normal, hn::Add(hn::ShiftRight<kMantissa + 1>(magnitude), rebias),
                       hn::TableLookupBytes(b3, entry));
    return floats_of_top_bytes(low, hn::Or(high, hn::And(top, hn::Set(u8, 0x80))));
  }

  U8 b2, b3, rebias;
};

HWY_INLINE Four times(Four v, Four s) {
  return {hn::Mul(v.a, s.a), hn::Mul(v.b, s.b), hn::Mul(v.c, s.c), hn::Mul(v.d, s.d)};
}

HWY_INLINE void store_four(Four v, std::uint8_t* out) {
  store(v.a, out);
  store(v.b, out + kBytes);
  store(v.c, out + 2 * kBytes);
  store(v.d, out + 3 * kBytes);
}

template <typename Decoder, Sharing kSharing, bool kZeroPoints>
void decode_span(const Codes& codes, const std::uint8_t* in, const Applied applied,
                 std::size_t count, std::uint8_t* out, bool stream) {
  const Decoder decoder(codes);
  // The usual case in the cache, where each instruction counts: a scale for each turn of the loop.
  if (kSharing == Sharing::Four && !kZeroPoints && !stream &&
      std::size_t{1} << applied.shift == kBytes) {
    const float* scales = applied.scales + applied.phase / kBytes;
    HWY_UNROLL(2)
    for (std::size_t block = 0; block < count / kBytes; ++block) {
      const F32 s = hn::Set(f32, scales[block]);
      store_four(times(decoder(in + block * kBytes * Decoder::kWidth / 8), {s, s, s, s}),
                 out + block * 4 * kBytes);
    }
    return;
  }
  for (std::size_t i = applied.phase; i < applied.phase + count; i += kBytes) {
    Four v = decoder(in);
    if (kZeroPoints) {
      const Four z = parameters<kSharing>(applied.zero_points, applied.shift, i);
      v = {hn::Sub(v.a, z.a), hn::Sub(v.b, z.b), hn::Sub(v.c, z.c), hn::Sub(v.d, z.d)};
    }
    v = times(v, parameters<kSharing>(applied.scales, applied.shift, i));
    if (HWY_UNLIKELY(stream)) {
      prefetch(in, 16 * kCacheLine);
      auto* floats = reinterpret_cast<float*>(out);
      hn::Stream(v.a, f32, floats);
      hn::Stream(v.b, f32, floats + kFloats);
      hn::Stream(v.c, f32, floats + 2 * kFloats);
      hn::Stream(v.d, f32, floats + 3 * kFloats);
    } else {
      store_four(v, out);
    }
    in += kBytes * Decoder::kWidth / 8;
    out += 4 * kBytes;
  }
}

using DecodeSpan = decltype(Simd::decode);

template <typename Decoder, bool kZeroPoints = false>
DecodeSpan decode_span_for(const Applied& applied) {
  switch (sharing_of(applied)) {
    case Sharing::Four: return decode_span<Decoder, Sharing::Four, kZeroPoints>;
    case Sharing::Vector: return decode_span<Decoder, Sharing::Vector, kZeroPoints>;
    default: return decode_span<Decoder, Sharing::None, kZeroPoints>;
  }
}

template <typename Decoder>
DecodeSpan decode_integers(const Applied& applied) {
  return applied.zero_points == nullptr ? decode_span_for<Decoder>(applied)
                                        : decode_span_for<Decoder, true>(applied);
}

template <std::size_t kBits>
DecodeSpan decode_floats(int mantissa_bits, const Applied& applied) {
  return mantissa_bits == 2 ? decode_span_for<FloatDecoder<kBits, 2>>(applied)
                            : decode_span_for<FloatDecoder<kBits, 3>>(applied);
}

DecodeSpan decode_span_for(const Codes& codes, const Applied& applied) {
  if (codes.kind == Codes::Kind::Nf4) return decode_span_for<LevelDecoder<true>>(applied);
  if (codes.width == 4) return decode_integers<LevelDecoder<false>>(applied);
  if (codes.kind == Codes::Kind::Signed) {
    return codes.width == 8 ? decode_integers<ByteDecoder<true>>(applied)
                            : decode_integers<TwoBitDecoder<true>>(applied);
  }
  if (codes.kind == Codes::Kind::Unsigned) {
    return codes.width == 8 ? decode_integers<ByteDecoder<false>>(applied)
                            : decode_integers<TwoBitDecoder<false>>(applied);
  }
  return codes.width == 6 ? decode_floats<6>(codes.mantissa_bits, applied)
                          : decode_floats<8>(codes.mantissa_bits, applied);
}

void decode(const Codes& codes, const std::uint8_t* in, Applied applied, std::size_t count,
            std::uint8_t* out, bool stream) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(out) % kBytes == 0;
  decode_span_for(codes, applied)(codes, in, applied, count, out, stream && aligned);
}
