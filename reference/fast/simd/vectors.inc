// What the inner loops share. Like its neighbours, this file is read once for each instruction set,
// inside simd.cpp's namespace. Vectors have 128 or 256 bits.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> f32;
constexpr hn::ScalableTag<double> f64;
constexpr hn::ScalableTag<std::int64_t> i64;
constexpr hn::ScalableTag<std::uint64_t> u64;
constexpr hn::ScalableTag<std::int32_t> i32;
constexpr hn::ScalableTag<std::uint32_t> u32;
constexpr hn::ScalableTag<std::int16_t> i16;
constexpr hn::ScalableTag<std::uint16_t> u16;
constexpr hn::ScalableTag<std::int8_t> i8;
constexpr hn::ScalableTag<std::uint8_t> u8;

using F32 = hn::Vec<decltype(f32)>;
using F64 = hn::Vec<decltype(f64)>;
using I64 = hn::Vec<decltype(i64)>;
using U64 = hn::Vec<decltype(u64)>;
using I32 = hn::Vec<decltype(i32)>;
using U32 = hn::Vec<decltype(u32)>;
using I16 = hn::Vec<decltype(i16)>;
using U8 = hn::Vec<decltype(u8)>;

constexpr std::size_t kFloats = hn::MaxLanes(f32);
constexpr std::size_t kDoubles = hn::MaxLanes(f64);
constexpr std::size_t kBytes = hn::MaxLanes(u8);
static_assert(kFloats == 4 || kFloats == kLanes);

// As many floats as one vector has bytes.
struct Four {
  F32 a, b, c, d;
};

template <typename D>
HWY_INLINE hn::Vec<D> load(D tag, const std::uint8_t* in) {
  return hn::BitCast(tag, hn::LoadU(hn::Repartition<std::uint8_t, D>(), in));
}

// Sixteen bytes from `lower`, and if the vector has room, as many from `upper`.
template <typename D>
HWY_INLINE hn::Vec<D> load_apart(D tag, const std::uint8_t* lower,
                                 [[maybe_unused]] const std::uint8_t* upper) {
  if constexpr (kBytes == 16) {
    return load(tag, lower);
  } else {
    return hn::Combine(tag, load(hn::Half<D>(), upper), load(hn::Half<D>(), lower));
  }
}

template <typename V>
HWY_INLINE void store(V vector, std::uint8_t* out) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, vector), bytes, out);
}

// As store(), or past the cache if the vector is large enough for that.
template <typename V>
HWY_INLINE void put(V vector, std::uint8_t* out, bool stream) {
  constexpr hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  if constexpr (hn::MaxLanes(bytes) >= 16) {
    if (HWY_UNLIKELY(stream)) return hn::Stream(hn::BitCast(bytes, vector), bytes, out);
  }
  store(vector, out);
}

// Asks for what comes `ahead` of `kSize` bytes.
template <std::size_t kSize>
HWY_INLINE void read_ahead(const std::uint8_t* in, std::size_t ahead) {
  HWY_UNROLL(4)
  for (std::size_t line = 0; line < kSize; line += kCacheLine) prefetch(in, ahead + line);
}

// The quiet NaN that encode_element() gives, in place of any other.
template <typename V>
HWY_INLINE V without_payload(V value) {
  const V quiet = hn::Set(hn::DFromV<V>(), std::numeric_limits<hn::TFromV<V>>::quiet_NaN());
  return hn::IfThenElse(hn::Eq(value, value), value, hn::CopySignToAbs(quiet, value));
}

// `order` names a 32-bit lane for each of eight. With four lanes nothing moves.
HWY_INLINE U8 across_halves(U8 bytes, const std::int32_t* order) {
  if (kFloats == 4) return bytes;
  return hn::BitCast(
      u8, hn::TableLookupLanes(hn::BitCast(i32, bytes), hn::SetTableIndices(i32, order)));
}

// How many neighbours share their parameters: Four, one vector, or none.
enum class Sharing : std::uint8_t { Four, Vector, None };

HWY_INLINE Sharing sharing_of(const Applied& applied) {
  if (applied.shift == 0) return Sharing::None;
  return (std::size_t{1} << applied.shift) >= kBytes ? Sharing::Four : Sharing::Vector;
}

HWY_INLINE Four load_four(const std::uint8_t* in) {
  return {load(f32, in), load(f32, in + kBytes), load(f32, in + 2 * kBytes),
          load(f32, in + 3 * kBytes)};
}

HWY_INLINE void put_four(Four v, std::uint8_t* out, bool stream) {
  put(v.a, out, stream);
  put(v.b, out + kBytes, stream);
  put(v.c, out + 2 * kBytes, stream);
  put(v.d, out + 3 * kBytes, stream);
}

HWY_INLINE const std::uint8_t* float_at(const void* floats, std::size_t i) {
  return static_cast<const std::uint8_t*>(floats) + i * sizeof(float);
}

HWY_INLINE F32 broadcast(const void* floats, std::size_t i) {
  float value = 0;
  std::memcpy(&value, float_at(floats, i), sizeof value);
  return hn::Set(f32, value);
}

// The parameters of the Four that starts at cell `i` of a strip.
template <Sharing kSharing>
HWY_INLINE Four parameters(const void* floats, std::uint32_t shift, std::size_t i) {
  if (kSharing == Sharing::None) return load_four(float_at(floats, i));
  const F32 first = broadcast(floats, i >> shift);
  if (kSharing == Sharing::Four) return {first, first, first, first};
  return {first, broadcast(floats, (i + kFloats) >> shift),
          broadcast(floats, (i + 2 * kFloats) >> shift),
          broadcast(floats, (i + 3 * kFloats) >> shift)};
}

// Rounds into a narrower float format, ties to even, and gives the codes. Adding a power of two
// whose last bit is worth one step of the result makes the processor do the rounding.
class FloatRounder {
 public:
  // Larger magnitudes become `highest`: the largest value, or what the infinity's code would be.
  HWY_INLINE FloatRounder(const Codes& codes, double highest)
      : dropped_(23 - codes.mantissa_bits),
        least_normal_(hn::Set(i32, (128 - codes.bias) << 23)),
        raise_(hn::Set(i32, dropped_ << 23)),
        highest_(hn::BitCast(i32, hn::Set(f32, static_cast<float>(highest)))),
        nan_(hn::Set(i32, codes.nan)),
        sign_(hn::Set(i32, 1 << (codes.width - 1))) {}

  HWY_INLINE I32 operator()(F32 value) const {
    const auto is_number = hn::RebindMask(i32, hn::Eq(value, value));
    return with_sign(hn::IfThenElse(is_number, magnitude(value), nan_), value);
  }

  HWY_INLINE I32 finite(F32 value) const { return with_sign(magnitude(value), value); }

 private:
  HWY_INLINE I32 magnitude(F32 value) const {
    const I32 bits = hn::Min(hn::BitCast(i32, hn::Abs(value)), highest_);
    const I32 binade = hn::Max(hn::And(bits, hn::Set(i32, 0x7F800000)), least_normal_);
    const I32 large = hn::Add(binade, raise_);
    const F32 sum = hn::Add(hn::BitCast(f32, bits), hn::BitCast(f32, large));
    return hn::Add(hn::Sub(hn::BitCast(i32, sum), large),
                   hn::ShiftRightSame(hn::Sub(binade, least_normal_), dropped_));
  }

  HWY_INLINE I32 with_sign(I32 code, F32 value) const {
    return hn::OrAnd(code, sign_, hn::BroadcastSignBit(hn::BitCast(i32, value)));
  }

  int dropped_;
  I32 least_normal_, raise_, highest_, nan_, sign_;
};
