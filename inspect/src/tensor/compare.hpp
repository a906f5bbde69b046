// How two tensors differ: in their fields, their bytes and their logical values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "survey/contents.hpp"

namespace hurray::inspect {

/// One thing that differs. A side that lacks it has no text.
struct Difference {
  std::string field;
  std::optional<std::string> a = {};
  std::optional<std::string> b = {};
};

/// The rows of two descriptors that differ, matched by name, in the wire order of `a` and then `b`.
std::vector<Difference> compare_rows(const std::vector<Row>& a, const std::vector<Row>& b);

/// How far the values of B are from those of A. A NaN or an infinity on one side alone is an
/// infinite error.
struct Deviation {
  double largest = 0;
  Index largest_at = {};
  double rms = 0;
  std::optional<double> relative_rms = {};  ///< Over the root mean square of A, unless that is 0.
  std::uint64_t beyond_tolerance = 0;
};

struct Comparison {
  /// Empty if the tensors are the same, bit for bit. Members are not listed.
  std::vector<Difference> differences = {};
  /// Whether the logical values are equal, if they could be compared.
  std::optional<bool> values_equal = {};
  /// That in words, or why they could not be.
  std::string summary = {};
  /// If the values could be compared.
  std::optional<Deviation> deviation = {};
};

/// Whether two tensors and their members have the same descriptors and data.
bool is_identical(const Tensor& a, const Tensor& b);

/// For tensors that are not identical. Fails if the data of one is damaged.
Result<Comparison> compare(const Item& a, const Item& b, const Options& options);

}  // namespace hurray::inspect
