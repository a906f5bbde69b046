#include "hurray/layout/common.hpp"

namespace hurray {

std::string name(LayoutTag tag) {
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (tag == LayoutTag::type) return name;
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  return is_private(tag) ? "private-extension" : "unknown";
}

Addressing addressing(LayoutTag tag) {
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (tag == LayoutTag::type) return Addressing::addressing;
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  return Addressing::Opaque;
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
