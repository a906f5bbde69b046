// Putting elements in order by their place in a shape.
#pragma once

#include <cstdint>
#include <vector>

#include "hurray/core/shape.hpp"

namespace hurray {

/// The inverse of row_major_position().
Index index_at(const Shape& shape, std::uint64_t position);

struct Keyed {
  std::uint64_t key;
  std::size_t item;
};

/// A stable radix sort: the time grows as the items do, and it can be stopped.
Status sort_by_key(std::vector<Keyed>& items);

}  // namespace hurray
