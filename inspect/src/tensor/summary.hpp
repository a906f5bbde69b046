// A tensor's values in a few figures. Unlike the statistics section, they leave out NaNs and
// infinities and count them, so that one bad value does not hide the rest.
#pragma once

#include <optional>

#include "tensor/views.hpp"

namespace hurray::inspect {

struct Summary {
  std::uint64_t count = 0;
  std::uint64_t zeros = 0;
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;

  /// Of the finite values, if there are any; of complex ones, of their magnitudes.
  std::optional<Number> lowest = {};
  std::optional<Number> highest = {};
  std::optional<double> mean = {};
};

/// The work follows what is stored.
Result<Summary> summarize(const Item& item, const Options& options);

/// A real number as it is, and a complex one's magnitude.
double real_or_magnitude(const Number& value);

}  // namespace hurray::inspect
