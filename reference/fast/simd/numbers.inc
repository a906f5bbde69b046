// Between the types of more than 8 bits, by way of float32 and float64. Each function takes one
// vector of the wider side.

template <typename V>
HWY_INLINE V clamped(V value, Bounds bounds) {
  const hn::DFromV<V> tag;
  return hn::Min(hn::Max(value, hn::Set(tag, static_cast<hn::TFromV<V>>(bounds.lowest))),
                 hn::Set(tag, static_cast<hn::TFromV<V>>(bounds.highest)));
}

// Gives each vector of `Wide` lanes to `kConvert`, which takes cells of `In` and gives a vector.
template <typename Wide, typename In, auto kConvert>
bool each_vector(const Step& step, const Strip& given) {
  constexpr hn::Rebind<In, hn::ScalableTag<Wide>> tag;
  constexpr std::size_t kTurn = std::min(kStep, 4 * hn::MaxLanes(tag));
  const Bounds bounds = step.bounds;
  const Strip strip = given;  // Or each store could change it, for all that the compiler knows.
  for (std::size_t first = 0; first < strip.count; first += kTurn) {
    read_ahead<kTurn * sizeof(In)>(strip.in + first * sizeof(In), strip.ahead);
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < kTurn; k += hn::MaxLanes(tag)) {
      const auto result = kConvert(load(tag, strip.in + (first + k) * sizeof(In)), bounds);
      using Out = hn::TFromV<std::remove_const_t<decltype(result)>>;
      put(result, strip.out + (first + k) * sizeof(Out), strip.stream);
    }
  }
  return true;
}

template <typename T>
using By32 = hn::Vec<hn::Rebind<T, hn::ScalableTag<float>>>;
template <typename T>
using By64 = hn::Vec<hn::Rebind<T, hn::ScalableTag<double>>>;

HWY_INLINE F32 from_bfloat16(By32<std::uint16_t> codes, Bounds /*bounds*/) {
  return without_payload(hn::BitCast(f32, hn::ShiftLeft<16>(hn::PromoteTo(i32, codes))));
}

HWY_INLINE By32<std::uint16_t> to_bfloat16(F32 value, Bounds /*bounds*/) {
  const U32 bits = hn::BitCast(u32, without_payload(value));
  const U32 odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(u32, 1));
  const U32 rounded = hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(u32, 0x7FFF))));
  return hn::DemoteTo(hn::DFromV<By32<std::uint16_t>>(), hn::BitCast(i32, rounded));
}

// Highway's own conversions truncate, and lose infinities, where the processor has none.
HWY_INLINE F32 from_float16(By32<std::uint16_t> codes, Bounds /*bounds*/) {
  F32 value = hn::PromoteTo(f32, hn::BitCast(hn::DFromV<By32<hwy::float16_t>>(), codes));
#if HWY_TARGET == HWY_SSE4
  const auto special = hn::Gt(hn::Abs(value), hn::Set(f32, 65504));
  value = hn::Or(value, hn::IfThenElseZero(special, hn::Set(f32, HUGE_VALF)));
#endif
  return without_payload(value);
}

HWY_INLINE By32<std::uint16_t> to_float16(F32 value, Bounds /*bounds*/) {
  const hn::DFromV<By32<std::uint16_t>> tag;
#if HWY_TARGET == HWY_AVX2
  return hn::BitCast(tag, hn::DemoteTo(hn::DFromV<By32<hwy::float16_t>>(), without_payload(value)));
#else
  return hn::DemoteTo(tag, FloatRounder({Codes::Kind::Float, 16, 10, 15, 0x7E00}, 65536)(value));
#endif
}

// The reserved codes give zero and infinity.
HWY_INLINE F32 from_e8m0(By32<std::uint8_t> codes, Bounds /*bounds*/) {
  return hn::BitCast(f32, hn::ShiftLeft<23>(hn::PromoteTo(i32, codes)));
}

HWY_INLINE By32<std::uint8_t> to_e8m0(F32 value, Bounds /*bounds*/) {
  const I32 bits = hn::BitCast(i32, clamped(value, {0x1p-126, 0x1p127}));
  return hn::DemoteTo(hn::DFromV<By32<std::uint8_t>>(),
                      hn::ShiftRight<23>(hn::Add(bits, hn::Set(i32, 1 << 22))));
}

template <typename T>
HWY_INLINE F32 from_16_bits(By32<T> codes, Bounds /*bounds*/) {
  return hn::ConvertTo(f32, hn::PromoteTo(i32, codes));
}

template <typename T>
HWY_INLINE By32<T> to_16_bits(F32 value, Bounds bounds) {
  return hn::DemoteTo(hn::DFromV<By32<T>>(), hn::NearestInt(clamped(value, bounds)));
}

HWY_INLINE F64 from_float32(By64<float> value, Bounds /*bounds*/) {
  return hn::PromoteTo(f64, without_payload(value));
}

HWY_INLINE By64<float> to_float32(F64 value, Bounds /*bounds*/) {
  return without_payload(hn::DemoteTo(hn::DFromV<By64<float>>(), value));
}

HWY_INLINE F64 from_int32(By64<std::int32_t> codes, Bounds /*bounds*/) {
  return hn::PromoteTo(f64, codes);
}

HWY_INLINE F64 from_uint32(By64<std::int32_t> codes, Bounds /*bounds*/) {
  const auto lowered = hn::Xor(codes, hn::Set(hn::DFromV<decltype(codes)>(), INT32_MIN));
  return hn::Add(hn::PromoteTo(f64, lowered), hn::Set(f64, 0x1p31));
}

// The sum's last bit is worth one, so it is rounded to even and its low bits are the integer.
HWY_INLINE By64<std::uint32_t> to_32_bits(F64 value, Bounds bounds) {
  const F64 sum = hn::Add(clamped(value, bounds), hn::Set(f64, 0x1.8p52));
  return hn::TruncateTo(hn::DFromV<By64<std::uint32_t>>(), hn::BitCast(u64, sum));
}

template <typename T>
HWY_INLINE F64 from_64_bits(By64<T> codes, Bounds /*bounds*/) {
  return hn::ConvertTo(f64, codes);
}

HWY_INLINE I64 to_int64(F64 value, Bounds /*bounds*/) {
  // x86 has no such instruction. For the usual values, the sum's low bits are the integer.
  const F64 large = hn::Set(f64, 0x1.8p52);
  if (hn::AllTrue(f64, hn::Lt(hn::Abs(value), hn::Set(f64, 0x1p51)))) {
    return hn::Sub(hn::BitCast(i64, hn::Add(value, large)), hn::BitCast(i64, large));
  }
  return hn::ConvertTo(i64, hn::Round(value));
}

HWY_INLINE I64 to_uint64(F64 value, Bounds bounds) {
  const F64 half = hn::Set(f64, 0x1p63);
  const auto upper = hn::Ge(value, half);
  const F64 rest = hn::Sub(hn::Max(value, hn::Zero(f64)), hn::IfThenElseZero(upper, half));
  const F64 top_bit = hn::IfThenElseZero(upper, hn::SignBit(f64));
  return hn::Or(to_int64(rest, bounds), hn::BitCast(i64, top_bit));
}

HWY_INLINE I64 clamp_64_bits(I64 codes, Bounds bounds) {
  const I64 limit = hn::Set(i64, bounds.lowest < 0 ? INT64_MAX : 0);
  return hn::IfThenElse(hn::Lt(codes, hn::Zero(i64)), limit, codes);
}

// Clears the bits of `dropped`, and sets the next if any of them was set.
HWY_INLINE I64 to_odd(I64 bits, I64 dropped) {
  return hn::AndNot(dropped, hn::Or(bits, hn::Add(hn::And(bits, dropped), dropped)));
}

// Values below 1 keep only 16 bits, so that float32's subnormals hold those that are near
// bfloat16's. None that is smaller still becomes zero.
HWY_INLINE By64<float> float64_to_odd(F64 value, Bounds /*bounds*/) {
  const F64 least = hn::Set(f64, 0x1p-140);
  const F64 size = hn::Abs(value);
  const auto tiny = hn::And(hn::Lt(size, least), hn::Gt(size, hn::Zero(f64)));
  const F64 raised = hn::IfThenElse(tiny, hn::CopySignToAbs(least, value), value);
  const I64 dropped =
      hn::IfThenElse(hn::RebindMask(i64, hn::Lt(size, hn::Set(f64, 1))),
                     hn::Set(i64, (std::int64_t{1} << 37) - 1), hn::Set(i64, (1 << 29) - 1));
  return hn::DemoteTo(hn::DFromV<By64<float>>(),
                      hn::BitCast(f64, to_odd(hn::BitCast(i64, raised), dropped)));
}

HWY_INLINE I64 integer_to_odd(I64 codes, Bounds bounds) {
  const I64 lowest = hn::Set(i64, bounds.lowest < 0 ? -(std::int64_t{1} << 53) : 0);
  const auto large =
      hn::Or(hn::Lt(codes, lowest), hn::Gt(codes, hn::Set(i64, std::int64_t{1} << 53)));
  return to_odd(codes, hn::IfThenElseZero(large, hn::Set(i64, 0x7FF)));
}

Loop widen(ElementType type) {
  using enum ElementType;
  switch (type) {
    case Float16: return each_vector<float, std::uint16_t, from_float16>;
    case BFloat16: return each_vector<float, std::uint16_t, from_bfloat16>;
    case Float8E8M0: return each_vector<float, std::uint8_t, from_e8m0>;
    case Int16: return each_vector<float, std::int16_t, from_16_bits<std::int16_t>>;
    case UInt16: return each_vector<float, std::uint16_t, from_16_bits<std::uint16_t>>;
    case Float32: return each_vector<double, float, from_float32>;
    case Int32: return each_vector<double, std::int32_t, from_int32>;
    case UInt32: return each_vector<double, std::int32_t, from_uint32>;
    case Int64: return each_vector<double, std::int64_t, from_64_bits<std::int64_t>>;
    case UInt64: return each_vector<double, std::uint64_t, from_64_bits<std::uint64_t>>;
    case Float128: return from_float128;
    case Complex64: return from_complex<float>;
    case Complex128: return from_complex<double>;
    default: return nullptr;
  }
}

Loop narrow(ElementType type) {
  using enum ElementType;
  switch (type) {
    case Float16: return each_vector<float, float, to_float16>;
    case BFloat16: return each_vector<float, float, to_bfloat16>;
    case Float8E8M0: return each_vector<float, float, to_e8m0>;
    case Int16: return each_vector<float, float, to_16_bits<std::int16_t>>;
    case UInt16: return each_vector<float, float, to_16_bits<std::uint16_t>>;
    case Float32: return each_vector<double, double, to_float32>;
    case Int32:
    case UInt32: return each_vector<double, double, to_32_bits>;
    case Int64: return each_vector<double, double, to_int64>;
    case UInt64: return each_vector<double, double, to_uint64>;
    case Float128: return to_float128;
    case Complex64: return to_complex<float>;
    case Complex128: return to_complex<double>;
    default: return nullptr;
  }
}

template <typename T>
bool check_bounds(const Step& step, const Strip& strip) {
  constexpr hn::ScalableTag<T> tag;
  const auto lowest = hn::Set(tag, static_cast<T>(step.bounds.lowest));
  const auto highest = hn::Set(tag, static_cast<T>(step.bounds.highest));
  const auto within = [&](std::size_t i) HWY_ATTR {
    const auto value = load(tag, strip.in + i * sizeof(T));
    return hn::And(hn::Ge(value, lowest), hn::Le(value, highest));
  };
  auto fine = hn::Eq(lowest, lowest);
  std::size_t i = 0;
  for (; i + 2 * hn::MaxLanes(tag) <= strip.count; i += 2 * hn::MaxLanes(tag)) {
    prefetch(strip.in + i * sizeof(T), strip.ahead);
    fine = hn::And(fine, hn::And(within(i), within(i + hn::MaxLanes(tag))));
  }
  for (; i < strip.count; i += hn::MaxLanes(tag)) {
    fine = hn::And(fine, hn::Or(within(i), hn::Not(hn::FirstN(tag, strip.count - i))));
  }
  return hn::AllTrue(tag, fine);
}
