// What stands between the brackets of NAME[0, 2:10, ::-1], with NumPy's meaning.
#pragma once

#include <string_view>
#include <vector>

#include "hurray/tensor/slice.hpp"

namespace hurray::inspect {

struct Subscript {
  std::vector<Range> ranges;  ///< One for each dimension.
  Shape shape;                ///< Of what it selects: a single index leaves no dimension.

  /// The number of indices in each dimension.
  Shape counts() const;

  /// The tensor's index for one inside counts().
  Index index_of(const Index& selected) const;
};

/// Dimensions that `text` leaves out, at its end or with "...", are taken whole.
Result<Subscript> parse_subscript(std::string_view text, const Shape& shape);

}  // namespace hurray::inspect
