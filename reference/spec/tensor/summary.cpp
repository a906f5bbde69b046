#include "tensor/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

namespace hurray {
namespace {

template <typename Term>
double sum_over(std::span<const double> batch, Term term) {
  std::array<double, kPartialSums> sums{};
  for (std::size_t i = 0; i < batch.size(); ++i) sums[i % kPartialSums] += term(batch[i]);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

// Measuring from the first value makes the mean of equal values exact.
Moments moments_of(std::span<const double> batch) {
  if (batch.empty()) return {};
  const auto count = static_cast<double>(batch.size());
  const double mean = batch[0] + sum_over(batch, [&](double x) { return x - batch[0]; }) / count;
  return {count, mean, sum_over(batch, [&](double x) { return (x - mean) * (x - mean); })};
}

Tally tally_of(const Number& value) {
  const auto* complex = std::get_if<Complex>(&value);
  const double real = to_double(value);
  const double imag = complex != nullptr ? complex->imag : real;
  return {std::fmin(real, imag), std::fmax(real, imag), real != 0 || imag != 0 ? 1U : 0U,
          std::isnan(real) || std::isnan(imag)};
}

}  // namespace

std::size_t first_axis_of_line(const Shape& shape) {
  std::size_t axis = shape.size();
  for (std::uint64_t length = 1; axis > 0 && length < kBatchSize;) length *= shape[--axis];
  return axis;
}

// Chan, Golub and LeVeque's formula.
void Moments::merge(const Moments& next) {
  if (count == 0) {
    *this = next;
  } else if (next.count > 0) {
    const double distance = next.mean - mean;
    const double share = next.count / (count + next.count);
    mean += distance * share;
    squares += next.squares + distance * distance * (count * share);
    count += next.count;
  }
}

void Tally::merge(const Tally& other) {
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
  non_zeros += other.non_zeros;
  has_nan = has_nan || other.has_nan;
}

Result<Summary> plain_summarize(const View::Source& source) {
  // What a sparse tensor stores is one line.
  const Shape& shape = source.data().descriptor().shape;
  std::uint64_t line = UINT64_MAX;
  if (source.is_complete()) {
    line = std::accumulate(shape.begin() + first_axis_of_line(shape), shape.end(), std::uint64_t{1},
                           std::multiplies());
  }
  Summary summary;
  std::vector<double> batch;
  std::uint64_t visited = 0;
  HURRAY_TRY(source.for_each_value([&](const Index& /*index*/, const Number& value) {
    summary.tally.merge(tally_of(value));
    batch.push_back(to_double(value));
    if (++visited % line == 0 || batch.size() == kBatchSize) {
      summary.moments.merge(moments_of(batch));
      batch.clear();
    }
    return Status{};
  }));
  summary.moments.merge(moments_of(batch));
  return summary;
}

}  // namespace hurray
