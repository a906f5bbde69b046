// No layout is inverted by a formula of its own: candidates are tried against the library's
// offsets.
#include "tensor/reverse.hpp"

#include <algorithm>
#include <cmath>

#include "hurray/descriptor/sizes.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

using FoundIndex = Result<std::optional<Index>>;

// Strides that overlap make the search a knapsack problem.
constexpr std::uint64_t kMostTries = std::uint64_t{1} << 22;

Error too_many_tries() {
  return {ErrorKind::LimitExceeded, "the layout has too many ways to reach this element"};
}

// In every dense layout but Hilbert's, an index splits into digits (its coordinates; or its tile
// and the place in that; or its bits), and the offset is the sum of each digit times a stride.
class DigitSearch {
 public:
  explicit DigitSearch(const Descriptor& descriptor)
      : descriptor_(descriptor), index_(descriptor.rank()) {
    for (std::size_t axis = 0; axis < descriptor.rank(); ++axis) add_digits(axis);
    std::ranges::sort(digits_, std::greater(), [](const Digit& d) { return std::abs(d.stride); });
    // In doubles, as tiles that do not nest can give sums that no index has, of any size.
    double lowest = 0;
    double highest = 0;
    for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit) {
      digit->lowest_after = lowest;
      digit->highest_after = highest;
      (digit->stride < 0 ? lowest : highest) +=
          static_cast<double>(digit->stride) * static_cast<double>(digit->count - 1);
    }
  }

  FoundIndex find(std::int64_t target) {
    if (search(0, static_cast<double>(target), target)) return index_;
    if (tries_ > kMostTries) return too_many_tries();
    return std::nullopt;
  }

 private:
  struct Digit {
    std::size_t axis;
    std::uint64_t weight;  // In the coordinate.
    std::uint64_t count;
    std::int64_t stride;
    double lowest_after = 0;  // What the later digits can add.
    double highest_after = 0;
  };

  void add_digits(std::size_t axis) {
    std::uint64_t span = descriptor_.shape[axis];
    const auto add = [&](std::uint64_t weight) {
      if (weight >= span) return;
      Index unit(descriptor_.rank());
      unit[axis] = weight;
      const Result<std::int64_t> stride = element_offset(descriptor_, unit);
      if (stride && *stride != 0)
        digits_.push_back({axis, weight, ceil_div(span, weight), *stride});
      span = weight;
    };
    if (const auto* tiled = std::get_if<Tiled>(&descriptor_.layout)) {
      for (const TileLevel& level : tiled->levels) add(level.tile_shape[axis]);
    } else if (std::holds_alternative<Morton>(descriptor_.layout)) {
      for (int bit = 62; bit > 0; --bit) add(std::uint64_t{1} << bit);
    }
    add(1);
  }

  bool search(std::size_t depth, double left, std::int64_t target) {
    if (depth == digits_.size()) {
      const Result<std::int64_t> offset = element_offset(descriptor_, index_);
      return offset && *offset == target;
    }
    const Digit& digit = digits_[depth];
    const auto stride = static_cast<double>(digit.stride);
    const auto [from, to] =
        std::minmax({(left - digit.highest_after) / stride, (left - digit.lowest_after) / stride});
    if (to < 0 || from >= static_cast<double>(digit.count)) return false;
    const std::uint64_t before = index_[digit.axis];
    for (auto value = static_cast<std::uint64_t>(std::max(std::ceil(from), 0.0));
         value < digit.count && static_cast<double>(value) <= to; ++value) {
      if (++tries_ > kMostTries) return false;
      index_[digit.axis] = before + value * digit.weight;
      if (search(depth + 1, left - static_cast<double>(value) * stride, target)) return true;
    }
    index_[digit.axis] = before;
    return false;
  }

  const Descriptor& descriptor_;
  std::vector<Digit> digits_;
  Index index_;
  std::uint64_t tries_ = 0;
};

// The curve fills one half-sized cube before it enters the next, at every scale.
FoundIndex on_hilbert_curve(const Hilbert& layout, const Shape& shape, std::uint64_t target) {
  const std::uint64_t corners = std::uint64_t{1} << layout.rank;
  if (corners > kMostTries) return too_many_tries();
  Index index(layout.rank);
  for (std::uint32_t bit = layout.order; bit-- > 0;) {
    const Index cube = index;
    const auto is_on_target = [&] {
      const auto offset = static_cast<std::uint64_t>(layout.offset(shape, index));
      return (offset ^ target) >> (bit * layout.rank) == 0;
    };
    for (std::uint64_t corner = 1; !is_on_target(); ++corner) {
      if (corner == corners) return std::nullopt;
      for (std::size_t k = 0; k < layout.rank; ++k) index[k] = cube[k] | (corner >> k & 1) << bit;
    }
  }
  return index;
}

FoundIndex in_pages(const Locator& locator, const BlockPaged& layout, std::uint64_t target) {
  const Shape& shape = locator.view().shape();
  const std::vector<ByteSpan> spans = spans_of(locator.item().tensor);
  const std::uint64_t slot = target / shape[2] / shape[1];
  std::uint64_t before = 0;
  for (std::uint32_t sequence = 0; sequence < layout.num_seqs; ++sequence) {
    const std::uint64_t length = locator.sequence_lengths()[sequence];
    for (std::uint64_t token = slot % layout.page_size; token < length; token += layout.page_size) {
      if (layout.slot(spans, sequence, token) != slot) continue;
      return Index{before + token, target / shape[2] % shape[1], target % shape[2]};
    }
    before += length;
  }
  return std::nullopt;
}

FoundIndex among_entries(const View& view, std::int64_t target) {
  std::optional<Index> found;
  HURRAY_TRY(view.for_each_stored([&](const Index& index, ElementRef element) {
    if (element.offset == target) found = index;
    return Status{};
  }));
  return found;
}

}  // namespace

FoundIndex index_of_entry(const Locator& locator, std::uint64_t entry) {
  const Descriptor& descriptor = locator.item().tensor.descriptor;
  const std::uint64_t position = entry - locator.arrays()[0].origin;
  const auto target = static_cast<std::int64_t>(position);
  if (is_empty(descriptor.shape)) return std::nullopt;
  if (addressing(descriptor.layout) == Addressing::Sparse) {
    return among_entries(locator.view(), target);
  }
  if (const auto* paged = std::get_if<BlockPaged>(&descriptor.layout)) {
    return in_pages(locator, *paged, position);
  }
  if (const auto* hilbert = std::get_if<Hilbert>(&descriptor.layout)) {
    return on_hilbert_curve(*hilbert, descriptor.shape, position);
  }
  return DigitSearch(descriptor).find(target);
}

std::string elements_of_parameter(const Descriptor& descriptor, std::uint64_t entry) {
  const Result<std::uint64_t> count = parameter_count(descriptor, *descriptor.scheme());
  if (!count || entry >= *count) return "";
  const Grouping groups = descriptor.grouping();
  const bool by_block = groups.by == Grouping::By::Block;
  if (by_block && std::holds_alternative<BlockPaged>(descriptor.layout)) {
    return cat("the token in slot ", entry);
  }
  const Shape& shape = descriptor.shape;
  std::vector<std::string> parts(shape.size(), ":");
  parts[groups.axis] = cat(entry);
  if (by_block) {
    // The block's coordinate varies fastest, whatever the axis (ruling scale-order).
    const std::uint64_t blocks = ceil_div(shape[groups.axis], groups.block_size);
    const std::uint64_t first = entry % blocks * groups.block_size;
    parts[groups.axis] = cat(first, ":", std::min(first + groups.block_size, shape[groups.axis]));
    entry /= blocks;
    for (std::size_t k = shape.size(); k-- > 0;) {
      if (k == groups.axis) continue;
      parts[k] = cat(entry % shape[k]);
      entry /= shape[k];
    }
  }
  return cat("[", comma_separated(parts), "]");
}

}  // namespace hurray::inspect
