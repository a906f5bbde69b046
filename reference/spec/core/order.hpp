// Putting elements in order by their place in a shape.
#pragma once

#include <cstdint>
#include <vector>

#include "hurray/core/shape.hpp"

namespace hurray {

/// The identity permutation: 0, 1, … up to `rank`.
PerDimension<std::uint32_t> axes_in_order(std::size_t rank);

/// The inverse of row_major_position().
Index index_at(const Shape& shape, std::uint64_t position);

struct Keyed {
  std::uint64_t key;
  std::size_t item;
};

/// A stable radix sort: the time grows as the items do, and it can be stopped.
Status sort_by_key(std::vector<Keyed>& items);

}  // namespace hurray
