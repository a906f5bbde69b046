#include "layout/sorted_slices.hpp"

#include <algorithm>

#include "core/polling.hpp"

namespace hurray {

std::pair<std::uint64_t, std::uint64_t> SortedSlices::positions(std::uint64_t slice) const {
  if (slice + 1 >= pointers.size() / 8) return {0, 0};
  const std::uint64_t end = std::min<std::uint64_t>(pointer(slice + 1), coordinates.size() / 8);
  return {std::min(pointer(slice), end), end};
}

Status SortedSlices::check_pointers(const SliceRules& rules, std::uint64_t slices,
                                    std::uint64_t count) const {
  HURRAY_REQUIRE(pointer(0) == 0, rules.start, InvalidIndexData, indexed(rules.pointers, 0), 0,
                 pointer(0));
  for (std::uint64_t i = 1; i <= slices; ++i) {
    HURRAY_TRY(poll_stop_at(i));
    HURRAY_REQUIRE(pointer(i) >= pointer(i - 1), rules.monotonic, InvalidIndexData,
                   indexed(rules.pointers, i), cat("at least ", pointer(i - 1)), pointer(i));
  }
  HURRAY_REQUIRE(pointer(slices) == count, rules.end, InvalidIndexData,
                 indexed(rules.pointers, slices), count, pointer(slices));
  return {};
}

Status SortedSlices::check_coordinates(const SliceRules& rules, std::uint64_t slices,
                                       std::uint64_t extent) const {
  for (std::uint64_t slice = 0; slice < slices; ++slice) {
    HURRAY_TRY(poll_stop_at(slice));
    const auto [begin, end] = positions(slice);
    std::uint64_t least = 0;
    for (std::uint64_t i = begin; i < end; ++i) {
      HURRAY_TRY(poll_stop_at(i));
      const std::uint64_t found = coordinate(i);
      HURRAY_REQUIRE(found < extent, rules.bounds, InvalidIndexData, indexed(rules.coordinates, i),
                     cat("less than ", extent), coordinate(i));
      HURRAY_REQUIRE(found >= least, rules.order, InvalidIndexData, indexed(rules.coordinates, i),
                     cat("more than ", coordinate(i - 1)), coordinate(i));
      least = found + 1;
    }
  }
  return {};
}

std::optional<std::uint64_t> SortedSlices::find(std::uint64_t slice, std::uint64_t wanted) const {
  const auto [begin, end] = positions(slice);
  const std::uint64_t position =
      first_not(begin, end, [&](std::uint64_t i) { return coordinate(i) < wanted; });
  if (position == end || coordinate(position) != wanted) return std::nullopt;
  return position;
}

}  // namespace hurray
