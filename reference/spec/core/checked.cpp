#include "hurray/core/checked.hpp"

namespace hurray {

Result<std::int64_t> Checked::get(std::string_view what) const {
  HURRAY_REQUIRE(!overflowed_, "shape.size-overflow"_clause, SizeOverflow, what, "at most 2^63-1",
                 "too large");
  return value_;
}

Result<std::uint64_t> Checked::size(std::string_view what) const {
  HURRAY_ASSIGN(const std::int64_t value, get(what));
  return static_cast<std::uint64_t>(value);
}

}  // namespace hurray
