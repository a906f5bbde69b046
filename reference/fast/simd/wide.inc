// Cells of two halves: complex numbers, and float128.

template <typename V>
struct Halves {
  V first, second;
};

template <typename D>
HWY_INLINE Halves<hn::Vec<D>> load_halves(D tag, const std::uint8_t* in, std::size_t ahead) {
  prefetch(in, ahead);
  const auto lower = load(tag, in);
  const auto upper = load(tag, in + kBytes);
  return {hn::ConcatEven(tag, upper, lower), hn::ConcatOdd(tag, upper, lower)};
}

// Interleaving works within each 16 bytes of a vector.
template <typename V>
HWY_INLINE void put_halves(V first, V second, std::uint8_t* out, bool stream) {
  const hn::DFromV<V> tag;
  const V lower = hn::InterleaveLower(tag, first, second);
  const V upper = hn::InterleaveUpper(tag, first, second);
  put(kBytes == 16 ? lower : hn::ConcatLowerLower(tag, upper, lower), out, stream);
  put(kBytes == 16 ? upper : hn::ConcatUpperUpper(tag, upper, lower), out + kBytes, stream);
}

template <typename T>
bool from_complex(const Step& /*step*/, const Strip& given) {
  constexpr hn::ScalableTag<T> tag;
  const Strip strip = given;
  auto imaginary = hn::FirstN(tag, 0);
  for (std::size_t i = 0; i < strip.count; i += hn::MaxLanes(tag)) {
    const auto parts = load_halves(tag, strip.in + 2 * i * sizeof(T), strip.ahead);
    const auto present = hn::FirstN(tag, strip.count - i);
    imaginary = hn::Or(imaginary, hn::AndNot(hn::Eq(parts.second, hn::Zero(tag)), present));
    put(without_payload(parts.first), strip.out + i * sizeof(T), strip.stream);
  }
  return hn::AllFalse(tag, imaginary);
}

template <typename T>
bool to_complex(const Step& /*step*/, const Strip& given) {
  constexpr hn::ScalableTag<T> tag;
  const Strip strip = given;
  for (std::size_t i = 0; i < strip.count * sizeof(T); i += kBytes) {
    put_halves(without_payload(load(tag, strip.in + i)), hn::Zero(tag), strip.out + 2 * i,
               strip.stream);
  }
  return true;
}

// What float128's exponent field has more than float64's, where it stands in the high half.
constexpr std::uint64_t kQuadRebias = std::uint64_t{16383 - 1023} << 48;

// Of float64 exponents.
HWY_INLINE auto are_normal(U64 exponents) {
  const I64 field = hn::BitCast(i64, exponents);
  return hn::RebindMask(u64,
                        hn::And(hn::Gt(field, hn::Zero(i64)), hn::Lt(field, hn::Set(i64, 2047))));
}

// The fields of a normal number only move. The plain path's function takes all others but zero.
bool from_float128(const Step& /*step*/, const Strip& given) {
  const Strip strip = given;
  for (std::size_t i = 0; i < strip.count; i += kDoubles) {
    const auto [low, high] = load_halves(u64, strip.in + 16 * i, strip.ahead);
    const U64 sign = hn::And(high, hn::SignBit(u64));
    const U64 rebiased = hn::Sub(hn::Xor(high, sign), hn::Set(u64, kQuadRebias));
    const auto normal = are_normal(hn::ShiftRight<48>(rebiased));
    const auto zero = hn::Eq(hn::Or(hn::Xor(high, sign), low), hn::Zero(u64));
    if (hn::AllTrue(u64, hn::Or(normal, zero))) {
      const U64 kept = hn::Or(hn::ShiftLeft<4>(rebiased), hn::ShiftRight<60>(low));
      const U64 dropped = hn::And(low, hn::Set(u64, UINT64_MAX >> 4));
      const U64 to_even = hn::Add(hn::Set(u64, UINT64_MAX >> 5), hn::And(kept, hn::Set(u64, 1)));
      const U64 rounded = hn::Add(kept, hn::ShiftRight<60>(hn::Add(dropped, to_even)));
      put(hn::Or(sign, hn::IfThenElseZero(normal, rounded)), strip.out + 8 * i, strip.stream);
      continue;
    }
    for (std::size_t k = i; k < i + kDoubles; ++k) {
      const std::uint8_t* cell = strip.in + 16 * k;
      const double value =
          decode_float128({load_le<std::uint64_t>(cell), load_le<std::uint64_t>(cell + 8)});
      store_le(strip.out + 8 * k, std::bit_cast<std::uint64_t>(value));
    }
  }
  return true;
}

bool to_float128(const Step& /*step*/, const Strip& given) {
  const Strip strip = given;
  for (std::size_t i = 0; i < strip.count; i += kDoubles) {
    const U64 bits = load(u64, strip.in + 8 * i);
    const U64 size = hn::AndNot(hn::SignBit(u64), bits);
    const auto normal = are_normal(hn::ShiftRight<52>(size));
    if (hn::AllTrue(u64, hn::Or(normal, hn::Eq(size, hn::Zero(u64))))) {
      const U64 moved = hn::Add(hn::ShiftRight<4>(size), hn::Set(u64, kQuadRebias));
      put_halves(hn::ShiftLeft<60>(bits),
                 hn::Or(hn::Xor(bits, size), hn::IfThenElseZero(normal, moved)), strip.out + 16 * i,
                 strip.stream);
      continue;
    }
    for (std::size_t k = i; k < i + kDoubles; ++k) {
      const ElementBits cell =
          encode_float128(std::bit_cast<double>(load_le<std::uint64_t>(strip.in + 8 * k)));
      store_le(strip.out + 16 * k, cell.low);
      store_le(strip.out + 16 * k + 8, cell.high);
    }
  }
  return true;
}
