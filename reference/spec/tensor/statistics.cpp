#include "hurray/tensor/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "tensor/strides.hpp"
#include "tensor/summary.hpp"

namespace hurray {
namespace {

bool is_zero(const Number& value) {
  const auto* complex = std::get_if<Complex>(&value);
  return to_double(value) == 0 && (complex == nullptr || complex->imag == 0);
}

// The source of a valid `tensor`, cut down to `shape`.
Result<SourcePtr> open_within(Tensor tensor, const Shape& shape, const ViewOptions& options) {
  tensor.descriptor.shape = shape;
  Budget budget(options);
  return open_for_visiting(tensor, options, budget);
}

Status check_pattern(const Tensor& tensor, const Statistics& declared, const ViewOptions& options) {
  const Shape& whole = tensor.descriptor.shape;
  if (declared.nm_m == 0 || whole.empty()) return {};
  Shape shape = shape_without_broadcast(tensor.descriptor);
  shape.back() = std::max(shape.back(), std::min<std::uint64_t>(whole.back(), declared.nm_m));

  // The non-zeros in each group, by its first element: a page of counts where there are any.
  constexpr std::size_t kPage = 64;
  std::unordered_map<std::uint64_t, std::array<std::uint8_t, kPage>> non_zeros;
  HURRAY_ASSIGN(const SourcePtr source, open_within(tensor, shape, options));
  return source->for_each_value([&](const Index& index, const Number& value) -> Status {
    if (is_zero(value)) return {};
    Index first = index;
    first.back() -= first.back() % declared.nm_m;
    const std::uint64_t group = row_major_position(shape, first);
    const std::uint32_t count = ++non_zeros[group / kPage][group % kPage];
    HURRAY_REQUIRE(count <= declared.nm_n, "statistics.unknown-omitted"_clause, InvalidStatistics,
                   "stats.nm_n", cat("at least ", count, " for the group at ", first),
                   declared.nm_n);
    return {};
  });
}

}  // namespace

Result<Statistics> statistics_by(Summarize summarize, const Tensor& tensor,
                                 const ViewOptions& options) {
  HURRAY_TRY(validate_for_view(tensor));
  HURRAY_ASSIGN(const std::uint64_t total, element_count(tensor.descriptor.shape));
  // A broadcast repeats every value equally often, which changes only the counts.
  const Shape shape = shape_without_broadcast(tensor.descriptor);
  HURRAY_ASSIGN(const std::uint64_t distinct, element_count(shape));
  HURRAY_ASSIGN(const SourcePtr source, open_within(tensor, shape, options));
  HURRAY_ASSIGN(Summary summary, summarize(*source));
  auto& [moments, tally] = summary;
  Statistics stats{.computed_mask = Statistics::kNnzValid | Statistics::kNanInfValid};
  if (total == 0) return stats;

  if (const double unstored = static_cast<double>(distinct) - moments.count; unstored > 0) {
    moments.merge({.count = unstored});
    tally.merge({.lowest = 0, .highest = 0});
  }
  stats.has_nan = tally.has_nan;
  stats.has_inf = tally.lowest == -HUGE_VAL || tally.highest == HUGE_VAL;
  stats.nnz = layout_nnz(tensor.descriptor.layout).value_or(tally.non_zeros * (total / distinct));
  stats.computed_mask |= Statistics::kSparsityValid;
  stats.sparsity_ratio = static_cast<double>(total - stats.nnz) / static_cast<double>(total);
  const ElementTypeInfo* info = find_info(tensor.descriptor.type);
  if (stats.has_nan != 0 || info == nullptr || info->category == TypeCategory::Complex)
    return stats;
  stats.computed_mask |= Statistics::kValueRangeValid;
  // Adding zero makes -0 into 0, so that it does not matter which of the two came first.
  stats.value_min = tally.lowest + 0.0;
  stats.value_max = tally.highest + 0.0;
  stats.value_abs_max = std::max(std::fabs(tally.lowest), std::fabs(tally.highest));
  if (!std::isfinite(moments.mean) || !std::isfinite(moments.squares)) return stats;
  stats.computed_mask |= Statistics::kValueStatsValid;
  stats.value_mean = moments.mean;
  stats.value_stddev = std::sqrt(moments.squares / moments.count);
  return stats;
}

Status check_statistics(const Tensor& tensor, const ViewOptions& options) {
  if (!tensor.descriptor.statistics) return {};
  const Statistics& declared = *tensor.descriptor.statistics;
  HURRAY_ASSIGN(const Statistics actual, statistics_by(&plain_summarize, tensor, options));
  constexpr Clause kTruthful = "statistics.unknown-omitted"_clause;
  HURRAY_REQUIRE(!declared.has(Statistics::kNnzValid) || declared.nnz == actual.nnz, kTruthful,
                 InvalidStatistics, "stats.nnz", actual.nnz, declared.nnz);
  struct Figure {
    const char* name;
    std::uint32_t bit;
    double Statistics::* value;
    double scale;
  };
  const double largest = std::isfinite(actual.value_abs_max) ? actual.value_abs_max : 0;
  for (const auto& [name, bit, value, scale] : {
           Figure{"stats.sparsity_ratio", Statistics::kSparsityValid, &Statistics::sparsity_ratio,
                  1},
           Figure{"stats.value_min", Statistics::kValueRangeValid, &Statistics::value_min, largest},
           Figure{"stats.value_max", Statistics::kValueRangeValid, &Statistics::value_max, largest},
           Figure{"stats.value_abs_max", Statistics::kValueRangeValid, &Statistics::value_abs_max,
                  largest},
           Figure{"stats.value_mean", Statistics::kValueStatsValid, &Statistics::value_mean,
                  largest},
           Figure{"stats.value_stddev", Statistics::kValueStatsValid, &Statistics::value_stddev,
                  largest},
       }) {
    // Where we compute nothing, the specification leaves the figure to the writer.
    if (!declared.has(bit) || !actual.has(bit) || declared.*value == actual.*value) continue;
    HURRAY_REQUIRE(std::fabs(declared.*value - actual.*value) <= 1e-6 * scale, kTruthful,
                   InvalidStatistics, name, actual.*value, declared.*value);
  }
  if (declared.has(Statistics::kNanInfValid)) {
    HURRAY_REQUIRE(declared.has_nan == actual.has_nan, kTruthful, InvalidStatistics,
                   "stats.has_nan", actual.has_nan, declared.has_nan);
    HURRAY_REQUIRE(declared.has_inf == actual.has_inf, kTruthful, InvalidStatistics,
                   "stats.has_inf", actual.has_inf, declared.has_inf);
  }
  if (!declared.has(Statistics::kNmSparsityValid)) return {};
  return check_pattern(tensor, declared, options);
}

}  // namespace hurray
