// Moving bytes.

HWY_INLINE void stream_line(const std::uint8_t* in, std::uint8_t* out) {
  prefetch(in, 4 * kCacheLine);
  HWY_UNROLL(4)
  for (std::size_t k = 0; k < kCacheLine; k += kBytes)
    hn::Stream(hn::LoadU(u8, in + k), u8, out + k);
}

// Only whole cache lines go past the cache. The two halves of a long run are read side by side,
// which keeps more reads under way.
void stream(const std::uint8_t* in, std::size_t count, std::uint8_t* out) {
  std::size_t i = std::min(count, (0 - reinterpret_cast<std::uintptr_t>(out)) % kCacheLine);
  if (i > 0) std::memcpy(out, in, i);
  if (count >= 8192) {
    const std::size_t half = (count - i) / (2 * kCacheLine) * kCacheLine;
    for (const std::size_t end = i + half; i < end; i += kCacheLine) {
      stream_line(in + i, out + i);
      stream_line(in + half + i, out + half + i);
    }
    i += half;
  }
  for (; i + kCacheLine <= count; i += kCacheLine) stream_line(in + i, out + i);
  if (i < count) std::memcpy(out + i, in + i, count - i);
}

// Transposes 16 bytes of as many rows as a vector has lanes. Each half of a vector is a square of
// its own, and each round of interleaving moves one bit of a lane's number into its row's.
template <typename T>
HWY_INLINE void transpose_patch(const std::uint8_t* in, std::size_t in_pitch, std::uint8_t* out,
                                std::size_t out_pitch) {
  constexpr std::size_t kSide = 16 / sizeof(T);
  const hn::ScalableTag<T> tag;
  hn::Vec<decltype(tag)> rows[kSide];
  HWY_UNROLL(16)
  for (std::size_t r = 0; r < kSide; ++r) {
    rows[r] = load_apart(tag, in + r * in_pitch, in + (r + kBytes / sizeof(T) - kSide) * in_pitch);
  }
  HWY_UNROLL(4)
  for (std::size_t round = 1; round < kSide; round *= 2) {
    hn::Vec<decltype(tag)> mixed[kSide];
    HWY_UNROLL(8)
    for (std::size_t r = 0; r < kSide / 2; ++r) {
      mixed[2 * r] = hn::InterleaveLower(tag, rows[r], rows[r + kSide / 2]);
      mixed[2 * r + 1] = hn::InterleaveUpper(tag, rows[r], rows[r + kSide / 2]);
    }
    HWY_UNROLL(16)
    for (std::size_t r = 0; r < kSide; ++r) rows[r] = mixed[r];
  }
  HWY_UNROLL(16)
  for (std::size_t r = 0; r < kSide; ++r) store(rows[r], out + r * out_pitch);
}

// What is left around the first `rows` and `columns`.
template <std::size_t kSize>
void transpose_rest(const Plane plane, std::size_t rows, std::size_t columns) {
  for (std::size_t r = columns < plane.columns ? 0 : rows; r < plane.rows; ++r) {
    for (std::size_t c = r < rows ? columns : 0; c < plane.columns; ++c) {
      std::memcpy(plane.out + c * plane.out_pitch + r * kSize,
                  plane.in + r * plane.in_pitch + c * kSize, kSize);
    }
  }
}

template <typename T>
void transpose_as(const Plane plane) {
  constexpr std::size_t kRows = kBytes / sizeof(T);
  constexpr std::size_t kColumns = 16 / sizeof(T);
  const std::size_t rows = plane.rows / kRows * kRows;
  const std::size_t columns = plane.columns / kColumns * kColumns;
  for (std::size_t r = 0; r < rows; r += kRows) {
    for (std::size_t c = 0; c < columns; c += kColumns) {
      transpose_patch<T>(plane.in + r * plane.in_pitch + c * sizeof(T), plane.in_pitch,
                         plane.out + c * plane.out_pitch + r * sizeof(T), plane.out_pitch);
    }
  }
  transpose_rest<sizeof(T)>(plane, rows, columns);
}

void transpose(Plane plane, std::size_t cell_size) {
  switch (cell_size) {
    case 1: return transpose_as<std::uint8_t>(plane);
    case 2: return transpose_as<std::uint16_t>(plane);
    case 4: return transpose_as<std::uint32_t>(plane);
    case 8: return transpose_as<std::uint64_t>(plane);
    default: return transpose_rest<16>(plane, 0, 0);
  }
}

void fence() { hwy::FlushStream(); }
