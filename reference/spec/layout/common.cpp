#include "hurray/layout/common.hpp"

#include "layout/rules.hpp"

namespace hurray {

std::string name(LayoutTag tag) {
  for (const LayoutInfo& info : kLayouts) {
    if (info.tag == tag) return std::string(info.name);
  }
  return is_private(tag) ? "private-extension" : "unknown";
}

Result<Extent> contiguous_extent(const Shape& shape) {
  HURRAY_ASSIGN(const std::int64_t count, volume(shape).get("the element count"));
  return Extent{0, count};
}

Status require_not_scalar(const Shape& shape, LayoutTag tag) {
  HURRAY_REQUIRE(!shape.empty(), "shape.scalar-layout"_clause, InvalidLayout, "rank",
                 cat("at least 1 for the ", name(tag), " layout"), 0);
  return {};
}

Status require_per_dimension(const char* field, std::size_t entries, std::size_t rank,
                             Clause clause) {
  HURRAY_REQUIRE(entries == rank, clause, InvalidLayout, cat("the length of ", field), rank,
                 entries);
  return {};
}

}  // namespace hurray
