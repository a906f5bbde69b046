#pragma once

#include <numeric>

#include "hurray/core/shape.hpp"

namespace hurray {

/// The identity permutation: 0, 1, … up to `rank`.
inline PerDimension<std::uint32_t> axes_in_order(std::size_t rank) {
  PerDimension<std::uint32_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0U);
  return axes;
}

}  // namespace hurray
