// What statistics are worked out from. The last bits of a sum depend on the order of its terms, so
// the order is fixed here, and is one that vectors and threads can keep to.
#pragma once

#include <cstdint>
#include <limits>

#include "hurray/tensor/statistics.hpp"
#include "tensor/source.hpp"

namespace hurray {

/// Values are summed in batches of at most this many, and no batch crosses the end of a line.
inline constexpr std::size_t kBatchSize = 256;

/// Value `i` of a batch is added to partial sum `i % kPartialSums`.
inline constexpr std::size_t kPartialSums = 8;

/// The first of the dimensions that make a line: the fewest last ones that fill a batch, or all.
std::size_t first_axis_of_line(const Shape& shape);

/// Of batches that are merged in order. A sum of squared values would be lost to cancellation.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.

  void merge(const Moments& next);
};

/// What does not depend on the order of the values.
struct Tally {
  double lowest = std::numeric_limits<double>::infinity();  ///< NaNs aside, like the next.
  double highest = -std::numeric_limits<double>::infinity();
  std::uint64_t non_zeros = 0;
  bool has_nan = false;

  void merge(const Tally& other);
};

/// Of the stored values. The moments mean nothing for a complex type.
struct Summary {
  Moments moments;
  Tally tally;
};

using Summarize = FunctionRef<Result<Summary>(const View::Source&)>;

Result<Summary> plain_summarize(const View::Source& source);

/// compute_statistics(), with the one pass over the values left to `summarize`.
Result<Statistics> statistics_by(Summarize summarize, const Tensor& tensor,
                                 const ViewOptions& options);

}  // namespace hurray
