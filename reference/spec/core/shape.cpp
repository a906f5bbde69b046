#include "hurray/core/shape.hpp"

#include <algorithm>

#include "hurray/core/stop.hpp"

namespace hurray {

bool is_dynamic(const Shape& shape) {
  return std::find(shape.begin(), shape.end(), kDynamic) != shape.end();
}

bool is_empty(const Shape& shape) {
  return std::find(shape.begin(), shape.end(), 0U) != shape.end();
}

Checked volume(const Shape& shape) {
  Checked product = 1;
  for (const std::uint64_t extent : shape) {
    if (extent == 0) return 0;  // Whatever has overflowed before it.
    product = product * extent;
  }
  return product;
}

Result<std::uint64_t> element_count(const Shape& shape) {
  for (std::size_t k = 0; k < shape.size(); ++k) {
    HURRAY_REQUIRE(shape[k] != kDynamic, "shape.dynamic-unresolved"_clause, InvalidShape,
                   indexed("shape", k), "a known extent", "dynamic");
  }
  return volume(shape).size("the element count");
}

Status check_index(const Shape& shape, const Index& index) {
  HURRAY_EXPECT(index.size() == shape.size(), InvalidArgument, "the index's rank", shape.size(),
                index.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    HURRAY_REQUIRE(index[k] < shape[k], "view.index-bounds"_clause, IndexOutOfBounds,
                   indexed("index", k), cat("less than ", shape[k]), index[k]);
  }
  return {};
}

std::uint64_t row_major_position(const Shape& shape, const Index& index) {
  std::uint64_t position = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) position = position * shape[k] + index[k];
  return position;
}

Status for_each_index(const Shape& shape, FunctionRef<Status(const Index&)> visit) {
  if (is_empty(shape)) return {};
  Index index(shape.size());
  while (true) {
    HURRAY_TRY(poll_stop());
    HURRAY_TRY(visit(index));
    std::size_t k = shape.size();
    while (k > 0 && ++index[k - 1] == shape[k - 1]) index[--k] = 0;
    if (k == 0) return {};
  }
}

}  // namespace hurray
