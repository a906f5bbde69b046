#include "tensor/compare.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "tensor/summary.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

std::string row_text(const Row& row) { return row.text.empty() ? hex_bytes(row.bytes) : row.text; }

Result<std::vector<Row>> rows_of(const Descriptor& descriptor) {
  HURRAY_ASSIGN(const Bytes bytes, encode(descriptor, {.mode = Mode::Permissive}));
  return annotate(bytes, Kind::Descriptor).rows;
}

bool same_double(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

double imaginary(const Number& value) {
  const auto* complex = std::get_if<Complex>(&value);
  return complex != nullptr ? complex->imag : 0.0;
}

// Exact across types: a 64-bit integer equals a double only if it converts without rounding.
bool same_value(const Number& a, const Number& b) {
  const auto low_bits = [](const Number& value) -> std::uint64_t {
    if (const auto* natural = std::get_if<std::uint64_t>(&value)) return *natural;
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      return static_cast<std::uint64_t>(*integer);
    }
    const double real = to_double(value);
    if (!std::isfinite(real)) return 0;
    const auto magnitude = static_cast<std::uint64_t>(std::fmod(std::abs(real), 0x1p64));
    return real < 0 ? 0 - magnitude : magnitude;
  };
  return same_double(to_double(a), to_double(b)) && same_double(imaginary(a), imaginary(b)) &&
         low_bits(a) == low_bits(b);
}

// Between values that are not the same. Large integers that differ may be equal as doubles.
double distance(const Number& a, const Number& b) {
  const auto exact = [](const Number& value) -> long double {
    if (const auto* natural = std::get_if<std::uint64_t>(&value)) return *natural;
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
    return to_double(value);
  };
  const double error =
      std::hypot(static_cast<double>(exact(a) - exact(b)), imaginary(a) - imaginary(b));
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

// Measures the differing values of two tensors of one shape, and keeps the first in row-major
// order.
class ValueComparer {
 public:
  ValueComparer(View a, View b, std::optional<double> tolerance)
      : a_(std::move(a)), b_(std::move(b)), tolerance_(tolerance.value_or(0)) {}

  Status run(std::uint64_t budget) {
    const Error too_many(ErrorKind::LimitExceeded, "too many values");
    if (a_.is_complete() || b_.is_complete()) {
      HURRAY_ASSIGN(const std::uint64_t count, element_count(a_.shape()));
      if (count > budget) return too_many;
      return for_each_index(a_.shape(), [&](const Index& index) { return compare_at(index); });
    }
    // Two sparse tensors differ only where one of them is not zero.
    const auto compare_non_zeros = [&](const View& view, const View* done) {
      return view.for_each_stored([&](const Index& index, ElementRef element) -> Status {
        if (budget-- == 0) return too_many;
        HURRAY_ASSIGN(const Number value, view.value_of(index, element));
        if (same_value(value, 0.0)) return {};
        if (done != nullptr) {
          HURRAY_ASSIGN(const Number other, done->value(index));
          if (!same_value(other, 0.0)) return {};
        }
        return compare_at(index);
      });
    };
    HURRAY_TRY(compare_non_zeros(a_, nullptr));
    return compare_non_zeros(b_, &a_);
  }

  std::uint64_t differing() const { return differing_; }
  const Difference& first() const { return first_; }

  Deviation deviation(std::uint64_t count) const {
    Deviation found = deviation_;
    if (count > 0) found.rms = static_cast<double>(std::sqrt(squared_errors_ / count));
    if (squares_ > 0)
      found.relative_rms = static_cast<double>(std::sqrt(squared_errors_ / squares_));
    return found;
  }

 private:
  Status compare_at(const Index& index) {
    HURRAY_ASSIGN(const Number a, a_.value(index));
    HURRAY_ASSIGN(const Number b, b_.value(index));
    if (const long double size = real_or_magnitude(a); std::isfinite(size)) squares_ += size * size;
    if (same_value(a, b)) return {};
    const double error = distance(a, b);
    squared_errors_ += static_cast<long double>(error) * error;
    if (error > tolerance_) ++deviation_.beyond_tolerance;
    if (differing_ == 0 || error > deviation_.largest) {
      deviation_.largest = error;
      deviation_.largest_at = index;
    }
    const std::uint64_t position = row_major_position(a_.shape(), index);
    if (differing_++ == 0 || position < first_position_) {
      first_position_ = position;
      first_ = {cat("values", index), to_string(a), to_string(b)};
    }
    return {};
  }

  View a_;
  View b_;
  double tolerance_;
  Deviation deviation_;
  long double squared_errors_ = 0;
  long double squares_ = 0;  // Of the finite values of A.
  std::uint64_t differing_ = 0;
  std::uint64_t first_position_ = 0;
  Difference first_;
};

// Why a tensor gives no values to compare, if it is not damaged.
std::optional<std::string> excuse(const Descriptor& descriptor, const Error& error) {
  if (is_beyond_library(error)) return why_uninterpreted(descriptor, error);
  if (error.kind() == ErrorKind::LimitExceeded)
    return "there are too many of them for --work-limit";
  if (lacks_sequence_lengths(error)) return "nothing records a paged tensor's token counts";
  return std::nullopt;
}

Status compare_values(const Item& first, const Item& second, const Options& options,
                      Comparison& comparison) {
  const Tensor& a = first.tensor;
  const Tensor& b = second.tensor;
  const auto give_up = [&](const Tensor& tensor, const Error& error) -> Status {
    const std::optional<std::string> reason = excuse(tensor.descriptor, error);
    if (!reason) return error;
    comparison.summary = "the values were not compared: " + *reason;
    return {};
  };
  const Result<View> view_a = open_view(first, options);
  if (!view_a) return give_up(a, view_a.error().within("in the first input"));
  const Result<View> view_b = open_view(second, options);
  if (!view_b) return give_up(b, view_b.error().within("in the second input"));

  ValueComparer comparer(*view_a, *view_b, options.tolerance);
  if (const Status status =
          comparer.run(std::max(work_allowed(a, options), work_allowed(b, options)));
      !status) {
    return give_up(find_info(a.descriptor.type) == nullptr ? a : b, status.error());
  }
  HURRAY_ASSIGN(const std::uint64_t count, element_count(a.descriptor.shape));
  comparison.deviation = comparer.deviation(count);
  comparison.values_equal = comparer.differing() == 0;
  if (comparer.differing() == 0) {
    const bool rounded =
        a.descriptor.type == ElementType::Float128 || b.descriptor.type == ElementType::Float128;
    comparison.summary = cat("the values are equal", rounded ? " when rounded to float64" : "");
    return {};
  }
  comparison.differences.push_back(comparer.first());
  comparison.summary =
      cat("the values differ at ", comparer.differing(), " of ", counted(count, "element"));
  return {};
}

// For tensors with one descriptor, whose buffers therefore have the same sizes.
void add_first_differing_byte(const Tensor& a, const Tensor& b, std::vector<Difference>& list) {
  for (std::size_t i = 0; i < a.buffers.size(); ++i) {
    const ByteSpan first = a.buffers[i].bytes();
    const auto [x, y] = std::ranges::mismatch(first, b.buffers[i].bytes());
    if (x == first.end()) continue;
    list.push_back({cat(indexed("data", i), " byte ", x - first.begin()), hex(*x), hex(*y)});
    return;
  }
}

}  // namespace

std::vector<Difference> compare_rows(const std::vector<Row>& a, const std::vector<Row>& b) {
  // Tile levels repeat their names, and a multimap keeps those in order.
  std::multimap<std::string_view, const Row*> unmatched;
  for (const Row& row : b) unmatched.emplace(row.name, &row);
  std::vector<Difference> differences;
  for (const Row& row : a) {
    const auto other = unmatched.lower_bound(row.name);
    if (other == unmatched.end() || other->first != row.name) {
      differences.push_back({row.name, row_text(row), std::nullopt});
      continue;
    }
    const Row& twin = *other->second;
    unmatched.erase(other);
    if (row.bytes == twin.bytes) continue;
    const bool alike = row_text(row) == row_text(twin);  // As two NaNs are.
    differences.push_back({row.name, alike ? hex_bytes(row.bytes) : row_text(row),
                           alike ? hex_bytes(twin.bytes) : row_text(twin)});
  }
  std::map<std::uint64_t, const Row*> only_in_b;
  for (const auto& [name, row] : unmatched) only_in_b.emplace(row->offset, row);
  for (const auto& [offset, row] : only_in_b) {
    differences.push_back({row->name, std::nullopt, row_text(*row)});
  }
  return differences;
}

bool is_identical(const Tensor& a, const Tensor& b) {
  const auto same_bytes = [](const Buffer& x, const Buffer& y) {
    return std::equal(x.bytes().begin(), x.bytes().end(), y.bytes().begin(), y.bytes().end());
  };
  return a.descriptor == b.descriptor && std::ranges::equal(a.buffers, b.buffers, same_bytes) &&
         std::ranges::equal(a.members, b.members, is_identical);
}

Result<Comparison> compare(const Item& a, const Item& b, const Options& options) {
  const Descriptor& first = a.tensor.descriptor;
  const Descriptor& second = b.tensor.descriptor;
  HURRAY_ASSIGN(const std::vector<Row> rows_a, rows_of(first));
  HURRAY_ASSIGN(const std::vector<Row> rows_b, rows_of(second));
  Comparison comparison{compare_rows(rows_a, rows_b)};
  if (a.has_data != b.has_data) {
    const auto presence = [](const Item& item) { return item.has_data ? "present" : "absent"; };
    comparison.differences.push_back({"data", presence(a), presence(b)});
  }
  if (!a.has_data || !b.has_data || is_group(first) || is_group(second)) return comparison;
  if (first.shape == second.shape) {
    HURRAY_TRY(compare_values(a, b, options, comparison));
  } else {
    comparison.summary = "the values were not compared: the shapes differ";
  }
  if (comparison.differences.empty()) {
    add_first_differing_byte(a.tensor, b.tensor, comparison.differences);
  }
  return comparison;
}

}  // namespace hurray::inspect
