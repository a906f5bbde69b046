// Between elements of 1, 2, 4 or 6 bits and cells. No byte outside the elements is touched.

// One element in the low bits of each byte, and zeros above.
template <int kWidth>
HWY_INLINE U8 spread(const std::uint8_t* in) {
  if constexpr (kWidth == 1) {
    std::uint8_t bits[8] = {};
    std::memcpy(bits, in, kBytes / 8);
    return hn::IfThenElseZero(hn::LoadMaskBits(u8, bits), hn::Set(u8, 1));
  } else if constexpr (kWidth == 2) {
    const I32 bytes = hn::PromoteTo(i32, load(hn::Rebind<std::uint8_t, decltype(i32)>(), in));
    const I32 pairs = hn::Or(bytes, hn::ShiftLeft<12>(bytes));
    return hn::And(hn::BitCast(u8, hn::Or(pairs, hn::ShiftLeft<6>(pairs))), hn::Set(u8, 3));
  } else {
    const I16 bytes = hn::PromoteTo(i16, load(hn::Rebind<std::uint8_t, decltype(i16)>(), in));
    return hn::And(hn::BitCast(u8, hn::Or(bytes, hn::ShiftLeft<4>(bytes))), hn::Set(u8, 15));
  }
}

template <int kWidth>
void unpack_as(std::uint8_t sign, const std::uint8_t* in, std::size_t count, std::uint8_t* out) {
  const U8 signs = hn::Set(u8, sign);
  HWY_UNROLL(2)
  for (std::size_t i = 0; i < count; i += kBytes, in += kBytes * kWidth / 8) {
    store(hn::Sub(hn::Xor(spread<kWidth>(in), signs), signs), out + i);
  }
}

// Each 24 bytes are read as their first sixteen and their last sixteen. Each 16-bit lane gets two
// elements: in its low twelve bits, or every other time its high twelve.
void unpack_six_bits(const std::uint8_t* in, std::size_t count, std::uint8_t* out) {
  static constexpr std::uint8_t kPairs[] = {0, 1, 1, 2, 3, 4, 4, 5, 6,  7,  7,  8,  9,  10, 10, 11,
                                            4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11, 12, 13, 14, 14, 15};
  HWY_UNROLL(2)
  for (std::size_t i = 0; i < count; i += kBytes) {
    const std::uint8_t* first = in + i / kStep * 24 + i % kStep / 2;
    const U8 bytes = load_apart(u8, first, first + 8);
    const auto lanes = hn::BitCast(u16, hn::TableLookupBytes(bytes, load(u8, kPairs + i % kStep)));
    const auto pairs = hn::OddEven(hn::ShiftRight<4>(lanes), lanes);
    store(hn::Or(hn::And(pairs, hn::Set(u16, 0x3F)),
                 hn::And(hn::ShiftLeft<2>(pairs), hn::Set(u16, 0x3F00))),
          out + i);
  }
}

void unpack(std::uint32_t width, std::uint8_t sign, const std::uint8_t* in, std::size_t count,
            std::uint8_t* out) {
  if (width == 1) return unpack_as<1>(sign, in, count, out);
  if (width == 2) return unpack_as<2>(sign, in, count, out);
  if (width == 4) return unpack_as<4>(sign, in, count, out);
  unpack_six_bits(in, count, out);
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

HWY_INLINE void store_pairs(U8 cells, std::uint8_t* out) {
  store(hn::DemoteTo(hn::Rebind<std::uint8_t, decltype(i16)>(), join_pairs<4>(i16, cells)), out);
}

template <typename T>
HWY_INLINE std::uint32_t non_zeros_in_step(const std::uint8_t* in) {
  constexpr hn::ScalableTag<T> tag;
  std::uint32_t zeros = 0;
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < kStep; i += hn::MaxLanes(tag)) {
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(tag, hn::Eq(load(tag, in + i * sizeof(T)), hn::Zero(tag)), bits);
    zeros |= (hn::MaxLanes(tag) <= 8 ? std::uint32_t{bits[0]} : load_le<std::uint32_t>(bits)) << i;
  }
  return ~zeros;
}

void pack(std::uint32_t width, const std::uint8_t* in, std::size_t count, std::uint8_t* out) {
  if (width == 4) {
    for (std::size_t i = 0; i < count; i += kBytes) store_pairs(load(u8, in + i), out + i / 2);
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
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < count; i += kStep) {
      store_le(out + i / 8, non_zeros_in_step<std::uint8_t>(in + i));
    }
  }
}

HWY_INLINE std::uint32_t non_zeros_in_step(const std::uint8_t* in, std::size_t size) {
  switch (size) {
    case 1: return non_zeros_in_step<std::uint8_t>(in);
    case 2: return non_zeros_in_step<std::uint16_t>(in);
    case 4: return non_zeros_in_step<std::uint32_t>(in);
    case 8: return non_zeros_in_step<std::uint64_t>(in);
    default: break;
  }
  std::uint32_t found = 0;
  for (std::size_t i = 0; i < kStep; ++i) {
    std::uint8_t any = 0;
    for (std::size_t byte = 0; byte < size; ++byte) any |= in[i * size + byte];
    found |= (any != 0 ? 1U : 0U) << i;
  }
  return found;
}

void mark_non_zeros(const std::uint8_t* in, std::size_t count, std::size_t cell_size,
                    std::uint32_t* bits) {
  for (std::size_t i = 0; i < count; i += kStep)
    *bits++ = non_zeros_in_step(in + i * cell_size, cell_size);
}
