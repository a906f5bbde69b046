// What the inner loops share. Like its neighbours, this file is read once for each instruction set,
// inside simd.cpp's namespace. Vectors have 128 or 256 bits.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> f32;
constexpr hn::ScalableTag<double> f64;
constexpr hn::ScalableTag<std::int32_t> i32;
constexpr hn::ScalableTag<std::uint32_t> u32;
constexpr hn::ScalableTag<std::int16_t> i16;
constexpr hn::ScalableTag<std::uint16_t> u16;
constexpr hn::ScalableTag<std::int8_t> i8;
constexpr hn::ScalableTag<std::uint8_t> u8;

using F32 = hn::Vec<decltype(f32)>;
using F64 = hn::Vec<decltype(f64)>;
using I32 = hn::Vec<decltype(i32)>;
using U32 = hn::Vec<decltype(u32)>;
using U8 = hn::Vec<decltype(u8)>;

constexpr std::size_t kFloats = hn::MaxLanes(f32);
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

template <typename V>
HWY_INLINE void store(V vector, std::uint8_t* out) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, vector), bytes, out);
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
  const bool fours = (std::size_t{1} << applied.shift) >= kBytes && applied.phase % kBytes == 0;
  return fours ? Sharing::Four : Sharing::Vector;
}

// The parameters of the Four that starts at element `i` of a span.
template <Sharing kSharing>
HWY_INLINE Four parameters(const float* values, std::uint32_t shift, std::size_t i) {
  if (kSharing == Sharing::None) {
    return {hn::LoadU(f32, values + i), hn::LoadU(f32, values + i + kFloats),
            hn::LoadU(f32, values + i + 2 * kFloats), hn::LoadU(f32, values + i + 3 * kFloats)};
  }
  const F32 first = hn::Set(f32, values[i >> shift]);
  if (kSharing == Sharing::Four) return {first, first, first, first};
  return {first, hn::Set(f32, values[(i + kFloats) >> shift]),
          hn::Set(f32, values[(i + 2 * kFloats) >> shift]),
          hn::Set(f32, values[(i + 3 * kFloats) >> shift])};
}

// Rounds magnitudes into a narrower float format, ties to even, and gives their codes. Adding a
// power of two whose last bit is worth one step of the result makes the processor do the rounding.
class MagnitudeEncoder {
 public:
  HWY_INLINE MagnitudeEncoder(int mantissa_bits, int bias)
      : dropped_(23 - mantissa_bits),
        least_normal_(hn::Set(i32, (128 - bias) << 23)),
        raise_(hn::Set(i32, dropped_ << 23)) {}

  HWY_INLINE I32 operator()(F32 magnitude) const {
    const I32 binade =
        hn::Max(hn::And(hn::BitCast(i32, magnitude), hn::Set(i32, 0x7F800000)), least_normal_);
    const I32 large = hn::Add(binade, raise_);
    const I32 significand =
        hn::Sub(hn::BitCast(i32, hn::Add(magnitude, hn::BitCast(f32, large))), large);
    return hn::Add(significand, hn::ShiftRightSame(hn::Sub(binade, least_normal_), dropped_));
  }

 private:
  int dropped_;
  I32 least_normal_;
  I32 raise_;
};
