// The ranges of groups of values, and the parameters that follow from them.

// Lane by lane, as in Ranges.
struct Extremes {
  I32 high;
  U32 low;
};

HWY_INLINE Extremes extremes_of(const std::uint8_t* in) { return {load(i32, in), load(u32, in)}; }

HWY_INLINE Extremes merge(Extremes a, Extremes b) {
  return {hn::Max(a.high, b.high), hn::Max(a.low, b.low)};
}

// `count` is a positive multiple of kFloats.
HWY_INLINE Extremes scan(const std::uint8_t* in, std::size_t count) {
  Extremes all = extremes_of(in);
  HWY_UNROLL(4)
  for (std::size_t i = kFloats; i < count; i += kFloats) all = merge(all, extremes_of(in + 4 * i));
  return all;
}

// One round of a transposition, which halves the lanes that each block still has. After `kBlocks`
// lanes of `a` come as many of `b`.
template <std::size_t kBlocks, typename V>
HWY_INLINE V fold(V a, V b) {
  const hn::DFromV<V> tag;
  if constexpr (kBlocks == 1) {
    return hn::Max(hn::InterleaveLower(tag, a, b), hn::InterleaveUpper(tag, a, b));
  } else if constexpr (kBlocks == 2) {
    const auto x = hn::BitCast(u64, a);
    const auto y = hn::BitCast(u64, b);
    return hn::Max(hn::BitCast(tag, hn::InterleaveLower(u64, x, y)),
                   hn::BitCast(tag, hn::InterleaveUpper(u64, x, y)));
  } else {
    return hn::Max(hn::ConcatLowerLower(tag, b, a), hn::ConcatUpperUpper(tag, b, a));
  }
}

// Of `kBlocks` blocks of `size` values.
template <std::size_t kBlocks>
HWY_INLINE Extremes scan_blocks(const std::uint8_t* in, std::size_t size) {
  if constexpr (kBlocks == 1) {
    return scan(in, size);
  } else {
    const Extremes a = scan_blocks<kBlocks / 2>(in, size);
    const Extremes b = scan_blocks<kBlocks / 2>(in + kBlocks / 2 * size * 4, size);
    return {fold<kBlocks / 2>(a.high, b.high), fold<kBlocks / 2>(a.low, b.low)};
  }
}

HWY_INLINE void extend_by_lanes(Extremes found, Ranges ranges) {
  const Extremes both = merge({hn::LoadU(i32, ranges.highs), hn::LoadU(u32, ranges.lows)}, found);
  hn::StoreU(both.high, i32, ranges.highs);
  hn::StoreU(both.low, u32, ranges.lows);
}

HWY_INLINE void extend_by_one(const std::uint8_t* in, Ranges range) {
  const auto bits = load_le<std::uint32_t>(in);
  *range.highs = std::max(*range.highs, static_cast<std::int32_t>(bits));
  *range.lows = std::max(*range.lows, bits);
}

void extend_range(const std::uint8_t* in, std::size_t count, Ranges range) {
  const std::size_t whole = count / kFloats * kFloats;
  if (whole > 0) {
    const Extremes all = scan(in, whole);
    *range.highs = std::max(*range.highs, hn::GetLane(hn::MaxOfLanes(i32, all.high)));
    *range.lows = std::max(*range.lows, hn::GetLane(hn::MaxOfLanes(u32, all.low)));
  }
  for (std::size_t i = whole; i < count; ++i) extend_by_one(in + 4 * i, range);
}

// A vector of ranges at a time, and then one by one.
void measure(const std::uint8_t* in, std::size_t count, std::uint32_t shift, Ranges ranges) {
  const std::size_t size = std::size_t{1} << shift;
  std::size_t block = 0;
  for (; block + kFloats <= count >> shift; block += kFloats) {
    const std::uint8_t* first = in + block * size * 4;
    const Extremes found = size == 1    ? extremes_of(first)
                           : size == 32 ? scan_blocks<kFloats>(first, 32)  // The usual, unrolled.
                                        : scan_blocks<kFloats>(first, size);
    extend_by_lanes(found, ranges.from(block));
  }
  for (; block * size < count; ++block) {
    extend_range(in + block * size * 4, std::min(size, count - block * size), ranges.from(block));
  }
}

template <typename V>
HWY_INLINE V binade_of(V value) {
  return hn::And(value, hn::Set(hn::DFromV<V>(), HUGE_VALF));
}

// A positive value of the scale's type: the nearest to `exact`, or the least that is not below it.
template <bool kUp, typename V>
HWY_INLINE V round_scale(V exact, const ScaleRule& rule) {
  const hn::DFromV<V> tag;
  using Lane = hn::TFromD<decltype(tag)>;
  const V binade = hn::Max(binade_of(exact), hn::Set(tag, static_cast<Lane>(rule.least_normal)));
  const V step = hn::Mul(binade, hn::Set(tag, 1 / static_cast<Lane>(1 << rule.mantissa_bits)));
  const V large = hn::Mul(step, hn::Set(tag, 1 / std::numeric_limits<Lane>::epsilon()));
  const V nearest = hn::Sub(hn::Add(exact, large), large);
  return kUp ? hn::Add(nearest, hn::IfThenElseZero(hn::Lt(nearest, exact), step))
             : hn::Max(nearest, step);
}

// A function of doubles whose results a float holds exactly, for each half of two vectors.
template <typename Function>
HWY_INLINE F32 in_double(Function function, F32 a, F32 b) {
  const hn::Half<decltype(f32)> half;
  const F64 lower = function(hn::PromoteTo(f64, hn::LowerHalf(half, a)),
                             hn::PromoteTo(f64, hn::LowerHalf(half, b)));
  const F64 upper = function(hn::PromoteTo(f64, hn::UpperHalf(half, a)),
                             hn::PromoteTo(f64, hn::UpperHalf(half, b)));
  return hn::Combine(f32, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
}

// The size of an affine scheme's scale, which covers the sum of the two lengths if it is asymmetric
// and otherwise the first.
template <ScaleRule::Kind kKind>
struct AffineScale {
  HWY_INLINE F64 operator()(F64 length, F64 depth) const {
    if (kKind == ScaleRule::Kind::FullRange) {
      return round_scale<false>(hn::Mul(length, hn::Set(f64, -1 / rule.lowest_code)), rule);
    }
    if (kKind == ScaleRule::Kind::Symmetric) {
      return round_scale<true>(hn::Div(length, hn::Set(f64, rule.highest_code)), rule);
    }
    const F64 steps = hn::Set(f64, rule.highest_code - rule.lowest_code);
    return round_scale<true>(hn::Div(hn::Add(length, depth), steps), rule);
  }

  ScaleRule rule;
};

struct ZeroPoint {
  HWY_INLINE F64 operator()(F64 depth, F64 scale) const {
    return hn::Add(hn::Set(f64, lowest_code), hn::Round(hn::Div(depth, scale)));
  }

  double lowest_code;
};

// The schemes' `choose`. What could round otherwise is in double, as it is there.
template <ScaleRule::Kind kKind>
bool choose_by(const ScaleRule rule, Ranges ranges, std::size_t count, float* scales,
               float* zero_points) {
  using Kind = ScaleRule::Kind;
  const F32 zero = hn::Zero(f32);
  const F32 highest = hn::Set(f32, static_cast<float>(rule.highest_code));
  const F32 per_code =
      hn::Set(f32, kKind == Kind::FullRange ? static_cast<float>(-1 / rule.lowest_code) : 0);
  // Nearer to the largest float32, a code could stand for infinity.
  const F32 most_high = hn::Set(f32, 0x1p125F);
  const F32 most_deep = kKind == Kind::Symmetric && rule.lowest_code == 0 ? zero : most_high;
  auto fine = hn::Eq(zero, zero);
  for (std::size_t i = 0; i < count; i += kFloats) {
    const I32 low = hn::BitCast(i32, hn::LoadU(u32, ranges.lows + i));
    const F32 depth = hn::Abs(hn::BitCast(f32, hn::And(low, hn::BroadcastSignBit(low))));
    const F32 high = hn::BitCast(f32, hn::LoadU(i32, ranges.highs + i));
    fine = hn::And(fine, hn::And(hn::Le(high, most_high), hn::Le(depth, most_deep)));
    const F32 magnitude = hn::Max(high, depth);

    F32 scale = magnitude;
    if constexpr (kKind == Kind::PowerOfTwo) {
      scale = hn::Max(hn::Div(binade_of(magnitude), binade_of(highest)), hn::Set(f32, 0x1p-126F));
    } else if constexpr (kKind != Kind::Magnitude) {
      // A float16 is far enough inside float32's range, and this quotient is by a power of two.
      scale = kKind == Kind::FullRange && rule.mantissa_bits == 10
                  ? round_scale<false>(hn::Mul(magnitude, per_code), rule)
                  : in_double(AffineScale<kKind>{rule},
                              kKind == Kind::Asymmetric ? high : magnitude, depth);
      fine = hn::And(fine, hn::Le(scale, hn::Set(f32, static_cast<float>(rule.largest))));
      const auto all_zero = hn::Eq(magnitude, zero);
      scale = hn::IfThenElse(all_zero, hn::Set(f32, 1), scale);
      if (kKind == Kind::FullRange)
        scale = hn::IfThenElse(hn::Gt(high, depth), hn::Neg(scale), scale);
      if (kKind == Kind::Asymmetric) {
        const F32 zero_point = in_double(ZeroPoint{rule.lowest_code}, depth, scale);
        hn::StoreU(hn::IfThenZeroElse(all_zero, zero_point), f32, zero_points + i);
      }
    }
    hn::StoreU(scale, f32, scales + i);
  }
  return hn::AllTrue(f32, fine);
}

bool choose(const ScaleRule& rule, Ranges ranges, std::size_t count, float* scales,
            float* zero_points) {
  using enum ScaleRule::Kind;
  const auto by = rule.kind == Symmetric    ? choose_by<Symmetric>
                  : rule.kind == FullRange  ? choose_by<FullRange>
                  : rule.kind == Asymmetric ? choose_by<Asymmetric>
                  : rule.kind == Magnitude  ? choose_by<Magnitude>
                                            : choose_by<PowerOfTwo>;
  return by(rule, ranges, count, scales, zero_points);
}
