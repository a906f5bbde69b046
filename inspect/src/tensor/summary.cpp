#include "tensor/summary.hpp"

#include <cmath>

#include "hurray/tensor/slice.hpp"

namespace hurray::inspect {
namespace {

class Tally {
 public:
  void add(const Number& value, std::uint64_t times) {
    const double real = real_or_magnitude(value);
    summary_.count += times;
    if (!std::isfinite(real)) {
      (std::isnan(real) ? summary_.nans : summary_.infinities) += times;
      return;
    }
    if (real == 0) summary_.zeros += times;
    // Integers stay exact.
    const Number exact = std::holds_alternative<Complex>(value) ? Number(real) : value;
    if (!summary_.lowest || is_less(exact, *summary_.lowest)) summary_.lowest = exact;
    if (!summary_.highest || is_less(*summary_.highest, exact)) summary_.highest = exact;
    // Scaled, so that no sum of 2^63 finite doubles overflows where long double is a double.
    sum_ += static_cast<long double>(real) * kScale * static_cast<long double>(times);
  }

  Summary finish() {
    const std::uint64_t finite = summary_.count - summary_.nans - summary_.infinities;
    if (finite > 0) {
      summary_.mean = static_cast<double>(sum_ / static_cast<long double>(finite) / kScale);
    }
    return summary_;
  }

  std::uint64_t count() const { return summary_.count; }

 private:
  static constexpr long double kScale = 0x1p-64L;

  static bool is_less(const Number& a, const Number& b) {
    if (a.index() != b.index() || std::holds_alternative<double>(a)) {
      return to_double(a) < to_double(b);
    }
    const auto* integer = std::get_if<std::int64_t>(&a);
    return integer != nullptr ? *integer < std::get<std::int64_t>(b)
                              : std::get<std::uint64_t>(a) < std::get<std::uint64_t>(b);
  }

  Summary summary_;
  long double sum_ = 0;
};

// The tensor with one index in each dimension that repeats its elements, where a view can be that.
Item without_broadcast(Item item) {
  const Descriptor& descriptor = item.tensor.descriptor;
  const auto* strided = std::get_if<Strided>(&descriptor.layout);
  if (strided == nullptr || descriptor.grouping().by != Grouping::By::Tensor) return item;
  std::vector<Range> ranges;
  for (std::size_t k = 0; k < descriptor.rank(); ++k) {
    const std::uint64_t extent = descriptor.shape[k];
    ranges.push_back({0, strided->strides[k] == 0 ? std::min<std::uint64_t>(extent, 1) : extent});
  }
  if (Result<Tensor> part = slice(item.tensor, ranges)) item.tensor = std::move(*part);
  return item;
}

}  // namespace

double real_or_magnitude(const Number& value) {
  const auto* complex = std::get_if<Complex>(&value);
  return complex != nullptr ? std::hypot(complex->real, complex->imag) : to_double(value);
}

Result<Summary> summarize(const Item& item, const Options& options) {
  const Item once = without_broadcast(item);
  HURRAY_ASSIGN(const View view, open_view(once, options));
  HURRAY_TRY(check_work(once.tensor, options));
  HURRAY_ASSIGN(const std::uint64_t total, element_count(item.tensor.descriptor.shape));
  HURRAY_ASSIGN(const std::uint64_t distinct, element_count(view.shape()));
  Tally tally;
  HURRAY_TRY(view.for_each_stored([&](const Index& index, ElementRef element) -> Status {
    HURRAY_ASSIGN(const Number value, view.value_of(index, element));
    tally.add(value, total / distinct);
    return {};
  }));
  if (tally.count() < total) {
    const ElementType type = view.descriptor().type;
    const bool is_plain = find_info(type) != nullptr && !view.descriptor().quantization;
    tally.add(is_plain ? decode_element(type, {}) : Number(0.0), total - tally.count());
  }
  return tally.finish();
}

}  // namespace hurray::inspect
