#include "core/order.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/polling.hpp"

namespace hurray {

PerDimension<std::uint32_t> axes_in_order(std::size_t rank) {
  PerDimension<std::uint32_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0U);
  return axes;
}

Index index_at(const Shape& shape, std::uint64_t position) {
  Index index(shape.size());
  for (std::size_t k = shape.size(); k-- > 0; position /= shape[k]) index[k] = position % shape[k];
  return index;
}

Status sort_by_key(std::vector<Keyed>& items) {
  constexpr int kDigitBits = 10;
  constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;
  if (std::ranges::is_sorted(items, {}, &Keyed::key)) return {};
  const std::uint64_t highest = std::ranges::max(items, {}, &Keyed::key).key;
  std::vector<Keyed> moved(items.size());
  for (int shift = 0; shift < 64 && (highest >> shift) != 0; shift += kDigitBits) {
    const auto digit = [&](const Keyed& item) {
      return static_cast<std::size_t>((item.key >> shift) % kDigits);
    };
    std::array<std::size_t, kDigits> starts{};
    for (const Keyed& item : items) ++starts[digit(item)];
    std::size_t total = 0;
    for (std::size_t& start : starts) total += std::exchange(start, total);
    for (std::size_t i = 0; i < items.size(); ++i) {
      HURRAY_TRY(poll_stop_at(i));
      moved[starts[digit(items[i])]++] = items[i];
    }
    items.swap(moved);
  }
  return {};
}

}  // namespace hurray
