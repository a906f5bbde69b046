// The plain path's sums over one batch, in its order (tensor/summary.cpp).

// The sum of `term(value)`. The first value stands in for any beyond the last, and those terms are
// left out.
template <typename Term>
HWY_INLINE double sum_over(const std::uint8_t* in, std::size_t count, F64 first, Term term) {
  F64 sums[kPartialSums / kDoubles];
  for (F64& sum : sums) sum = hn::Zero(f64);
  std::size_t i = 0;
  while (i + kPartialSums <= count) {
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < std::size(sums); ++k, i += kDoubles) {
      sums[k] = hn::Add(sums[k], term(load(f64, in + i * 8), hn::FirstN(f64, kDoubles)));
    }
  }
  std::array<double, kPartialSums> partial;
  HWY_UNROLL(4)
  for (std::size_t k = 0; k < std::size(sums); ++k, i += kDoubles) {
    if (i < count) {
      const auto present = hn::FirstN(f64, count - i);
      const F64 value = hn::IfThenElse(present, load(f64, in + i * 8), first);
      sums[k] = hn::Add(sums[k], hn::IfThenElseZero(present, term(value, present)));
    }
    hn::StoreU(sums[k], f64, &partial[k * kDoubles]);
  }
  return std::accumulate(partial.begin(), partial.end(), 0.0);
}

Summary summarize(const std::uint8_t* in, std::size_t count) {
  using Present = hn::Mask<decltype(f64)>;
  const auto origin = std::bit_cast<double>(load_le<std::uint64_t>(in));
  const F64 first = hn::Set(f64, origin);
  F64 lowest = hn::Set(f64, HUGE_VAL);
  F64 highest = hn::Neg(lowest);
  I64 zeros = hn::Zero(i64);
  auto ordered = hn::Eq(lowest, lowest);
  const double sum = sum_over(in, count, first, [&](F64 value, Present present) HWY_ATTR {
    // These pass over a NaN as their first operand; on Arm only a quiet one, which the sum makes
    // it.
    const F64 quiet = hn::Add(value, hn::Zero(f64));
    lowest = hn::Min(quiet, lowest);
    highest = hn::Max(quiet, highest);
    const Present zero = hn::And(present, hn::Eq(value, hn::Zero(f64)));
    zeros = hn::Sub(zeros, hn::BitCast(i64, hn::VecFromMask(f64, zero)));
    ordered = hn::And(ordered, hn::Eq(value, value));
    return hn::Sub(value, first);
  });

  const double mean = origin + sum / static_cast<double>(count);
  const double squares = sum_over(in, count, first, [&](F64 value, Present /*present*/) HWY_ATTR {
    const F64 distance = hn::Sub(value, hn::Set(f64, mean));
    return hn::Mul(distance, distance);
  });
  return {{static_cast<double>(count), mean, squares},
          {hn::GetLane(hn::MinOfLanes(f64, lowest)), hn::GetLane(hn::MaxOfLanes(f64, highest)),
           count - static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(i64, zeros))),
           !hn::AllTrue(f64, ordered)}};
}
