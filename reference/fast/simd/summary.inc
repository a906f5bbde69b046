// The plain path's sums over one batch, in its order (tensor/summary.cpp).

// The sum of `term(value)`. The first value stands in for any beyond the last, and those terms are
// left out.
template <typename Term>
HWY_INLINE double sum_over(const std::uint8_t* in, std::size_t count, F64 first, Term term) {
  constexpr std::size_t kSums = kPartialSums / kDoubles;
  F64 sums[kSums];
  for (F64& sum : sums) sum = hn::Zero(f64);
  std::size_t i = 0;
  while (i + kPartialSums <= count) {
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < kSums; ++k, i += kDoubles) {
      sums[k] = hn::Add(sums[k], term(load(f64, in + i * 8), hn::FirstN(f64, kDoubles)));
    }
  }
  std::array<double, kPartialSums> partial;
  HWY_UNROLL(4)
  for (std::size_t k = 0; k < kSums; ++k, i += kDoubles) {
    if (i < count) {
      const auto present = hn::FirstN(f64, count - i);
      const F64 value = hn::IfThenElse(present, load(f64, in + i * 8), first);
      sums[k] = hn::Add(sums[k], hn::IfThenElseZero(present, term(value, present)));
    }
    hn::StoreU(sums[k], f64, &partial[k * kDoubles]);
  }
  return std::accumulate(partial.begin(), partial.end(), 0.0);
}

using Present = hn::Mask<decltype(f64)>;

// A Tally for each lane.
class Tallies {
 public:
  HWY_INLINE Tallies()
      : lowest_(hn::Set(f64, HUGE_VAL)),
        highest_(hn::Neg(lowest_)),
        zeros_(hn::Zero(i64)),
        ordered_(hn::Eq(lowest_, lowest_)) {}

  HWY_INLINE void extend(F64 value) {
    // These pass over a NaN as their first operand; on Arm only a quiet one, which the sum makes
    // it.
    const F64 quiet = hn::Add(value, hn::Zero(f64));
    lowest_ = hn::Min(quiet, lowest_);
    highest_ = hn::Max(quiet, highest_);
    ordered_ = hn::And(ordered_, hn::Eq(value, value));
  }

  HWY_INLINE void count_zeros(F64 value, Present present) {
    const Present zero = hn::And(present, hn::Eq(value, hn::Zero(f64)));
    zeros_ = hn::Sub(zeros_, hn::BitCast(i64, hn::VecFromMask(f64, zero)));
  }

  HWY_INLINE Tally of_all(std::size_t count) const {
    return {hn::GetLane(hn::MinOfLanes(f64, lowest_)), hn::GetLane(hn::MaxOfLanes(f64, highest_)),
            count - static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(i64, zeros_))),
            !hn::AllTrue(f64, ordered_)};
  }

 private:
  F64 lowest_, highest_;
  I64 zeros_;
  Present ordered_;
};

Summary summarize(const std::uint8_t* in, std::size_t count) {
  const auto origin = std::bit_cast<double>(load_le<std::uint64_t>(in));
  const F64 first = hn::Set(f64, origin);
  Tallies tallies;
  const double sum = sum_over(in, count, first, [&](F64 value, Present present) HWY_ATTR {
    tallies.extend(value);
    tallies.count_zeros(value, present);
    return hn::Sub(value, first);
  });

  const double mean = origin + sum / static_cast<double>(count);
  const double squares = sum_over(in, count, first, [&](F64 value, Present /*present*/) HWY_ATTR {
    const F64 distance = hn::Sub(value, hn::Set(f64, mean));
    return hn::Mul(distance, distance);
  });
  return {{static_cast<double>(count), mean, squares}, tallies.of_all(count)};
}

// Complex numbers have no moments but their count, and are zero only if both parts are.
Summary summarize_complex(const std::uint8_t* in, std::size_t count) {
  const F64 first = hn::Set(f64, std::bit_cast<double>(load_le<std::uint64_t>(in)));
  Tallies tallies;
  for (std::size_t i = 0; i < count; i += kDoubles) {
    const auto [real, imaginary] = load_halves(f64, in + 16 * i, 16 * kBatchSize);
    const Present present = hn::FirstN(f64, count - i);
    tallies.extend(hn::IfThenElse(present, real, first));
    tallies.extend(hn::IfThenElse(present, imaginary, first));
    tallies.count_zeros(hn::Or(real, imaginary), present);
  }
  return {{.count = static_cast<double>(count)}, tallies.of_all(count)};
}
