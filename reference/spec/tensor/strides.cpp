#include "tensor/strides.hpp"

#include <cstdlib>
#include <utility>
#include <vector>

#include "core/polling.hpp"

namespace hurray {
namespace {

// Marks the `count - 1` places that follow each marked one, `step` apart.
Status spread(std::vector<bool>& reached, std::size_t step, std::uint64_t count) {
  std::uint64_t done = 0;
  for (std::size_t first = 0; first < step; ++first) {
    std::uint64_t left = 0;
    for (std::size_t at = first; at < reached.size(); at += step) {
      HURRAY_TRY(poll_stop_at(done++));
      if (reached[at]) left = count;
      reached[at] = left > 0;
      if (left > 0) --left;
    }
  }
  return {};
}

}  // namespace

std::optional<Strides> strides_of(const Descriptor& descriptor) {
  const Layout& layout = descriptor.layout;
  if (const auto* strided = std::get_if<Strided>(&layout)) return strided->strides;
  if (std::holds_alternative<RowMajor>(layout)) return RowMajor::strides(descriptor.shape);
  if (std::holds_alternative<ColumnMajor>(layout)) return ColumnMajor::strides(descriptor.shape);
  return std::nullopt;
}

Status check_range(const Range& range, std::uint64_t extent, std::size_t k) {
  if (range.count == 0) return {};
  const Result<std::int64_t> last = (Checked(range.step) * (range.count - 1) + range.start).get("");
  HURRAY_REQUIRE(range.start < extent && last && *last >= 0 && std::cmp_less(*last, extent),
                 "view.index-bounds"_clause, IndexOutOfBounds, indexed("ranges", k),
                 cat("one inside an extent of ", extent),
                 cat(range.count, " indices from ", range.start, " in steps of ", range.step));
  return {};
}

bool parameters_vary_along(const Grouping& groups, std::size_t k) {
  return groups.by == Grouping::By::Block ||
         (groups.by == Grouping::By::Channel && groups.axis == k);
}

Shape shape_without_broadcast(const Descriptor& descriptor) {
  Shape shape = descriptor.shape;
  const auto* strided = std::get_if<Strided>(&descriptor.layout);
  if (strided == nullptr || is_empty(shape)) return shape;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (strided->strides[k] == 0 && !parameters_vary_along(descriptor.grouping(), k)) shape[k] = 1;
  }
  return shape;
}

Status for_each_reached_offset(const Shape& shape, const Strided& layout,
                               FunctionRef<Status(std::int64_t)> visit) {
  HURRAY_ASSIGN(const Extent extent, layout.extent(shape));
  std::vector<bool> reached(static_cast<std::size_t>(extent.end - extent.begin));
  reached[0] = true;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == 1) continue;
    HURRAY_TRY(spread(reached, static_cast<std::size_t>(std::abs(layout.strides[k])), shape[k]));
  }
  for (std::size_t at = 0; at < reached.size(); ++at) {
    HURRAY_TRY(poll_stop_at(at));
    if (reached[at]) HURRAY_TRY(visit(extent.begin + static_cast<std::int64_t>(at)));
  }
  return {};
}

}  // namespace hurray
