// The box is cut in two where its offsets jump furthest, again and again, until a part fills enough
// of its window: the stretch of the file from its first element to its last. Each window is one
// read. The offsets are the pipeline's, which are a sum with a term for each dimension.
#include "access/winding.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "core/order.hpp"
#include "fast/hilbert_cubes.hpp"
#include "fast/scratch.hpp"
#include "hurray/core/stop.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

// Runs of so many elements are quicker to copy one at a time, as gather() does.
constexpr std::size_t kLongRun = 64;

// The offsets of so many elements stay in the cache.
constexpr std::size_t kLargestPart = 1 << 14;

// Reading so many bytes more takes less time than another read.
constexpr std::uint64_t kSpareBytes = 2048;

// How many elements the box steps over for each that it takes, up to a cache line of them. They are
// quicker to read than to leave out.
std::uint64_t spread_of(const Box& box, std::uint32_t width) {
  double spread = 1;
  for (const Range& range : box) {
    if (range.count > 1 && range.step != 0) spread *= std::abs(static_cast<double>(range.step));
  }
  return static_cast<std::uint64_t>(std::min(spread, kernels::kCacheLine * 8.0 / width));
}

// The indices of a part along one dimension of the box.
struct Side {
  std::size_t first;
  std::size_t count;
};

using BoxPart = PerDimension<Side>;

// Adds a slower dimension to the first `count` of `sums`, by repeating them with each of its terms.
template <typename Term>
void repeat_with(std::ptrdiff_t* sums, std::size_t count, Side side, Term term) {
  for (std::size_t i = side.count; i-- > 0;) {
    const std::ptrdiff_t added = term(side.first + i);
    for (std::size_t j = 0; j < count; ++j) sums[i * count + j] = sums[j] + added;
  }
}

class WindowReader {
 public:
  WindowReader(const StoredArray& array, const kernels::Array& elements, const Box& box,
               const Destination& destination)
      : array_(array),
        elements_(elements),
        destination_(destination),
        spread_(spread_of(box, array.width)),
        order_(axes_in_order(box.size())) {
    for (std::size_t k = 0; k < box.size(); ++k) {
      std::vector<std::ptrdiff_t>& terms =
          terms_.emplace_back(static_cast<std::size_t>(box[k].count));
      elements.axes[k].tabulate(0, terms.size(), terms.data());
    }
    std::ranges::sort(order_, {}, [&](std::uint32_t k) { return std::abs(destination.steps[k]); });
    if (elements.curve != nullptr) cubes_.emplace(*elements.curve);
  }

  Status read() {
    std::vector<BoxPart> left(1);
    for (const auto& terms : terms_) left[0].push_back({0, terms.size()});
    while (!left.empty()) {
      BoxPart part = std::move(left.back());
      left.pop_back();
      std::uint64_t count = 1;
      for (const Side& side : part) count *= side.count;
      HURRAY_TRY(poll_stop(std::min<std::uint64_t>(count, kLargestPart)));
      if (count <= kLargestPart) {
        const Extent window = window_of(part);
        const auto length = static_cast<std::uint64_t>(window.end - window.begin);
        if (length <= 2 * spread_ * count + kSpareBytes * 8 / array_.width) {
          HURRAY_TRY(copy(part, static_cast<std::size_t>(count), window));
          continue;
        }
      }
      left.push_back(cut(part));
      left.push_back(std::move(part));
    }
    return {};
  }

 private:
  std::span<const std::ptrdiff_t> terms_of(const BoxPart& part, std::size_t k) const {
    return std::span(terms_[k]).subspan(part[k].first, part[k].count);
  }

  Extent window_of(const BoxPart& part) {
    std::ptrdiff_t lowest = elements_.origin;
    std::ptrdiff_t highest = elements_.origin;
    for (std::size_t k = 0; k < part.size(); ++k) {
      const auto [least, most] = std::ranges::minmax(terms_of(part, k));
      lowest += least;
      highest += most;
    }
    if (!cubes_) return {lowest, highest + 1};
    // Those are Morton codes. Hilbert's curve fills the cube that holds both in one stretch.
    const std::uint32_t rank = elements_.curve->rank;
    const auto bits = std::bit_width(static_cast<std::size_t>(lowest ^ highest));
    const auto volume = std::ptrdiff_t{1}
                        << (ceil_div(static_cast<std::uint64_t>(bits), rank) * rank);
    std::ptrdiff_t inside = 0;
    cubes_->translate(0, {&lowest, 1}, &inside);
    return {inside & -volume, (inside & -volume) + volume};
  }

  // Leaves `part` what comes before its furthest jump, and gives the rest. Of equal jumps it takes
  // the one nearest the middle.
  BoxPart cut(BoxPart& part) const {
    std::pair<std::ptrdiff_t, std::size_t> best{-1, 0};
    std::size_t axis = 0;
    std::size_t at = 0;
    for (std::size_t k = 0; k < part.size(); ++k) {
      const std::span<const std::ptrdiff_t> terms = terms_of(part, k);
      for (std::size_t i = 1; i < terms.size(); ++i) {
        const std::pair merit(std::abs(terms[i] - terms[i - 1]), std::min(i, terms.size() - i));
        if (merit <= best) continue;
        best = merit;
        axis = k;
        at = i;
      }
    }
    BoxPart rest = part;
    rest[axis] = {part[axis].first + at, part[axis].count - at};
    part[axis].count = at;
    return rest;
  }

  Status copy(const BoxPart& part, std::size_t count, Extent window) {
    const std::uint32_t width = array_.width;
    const std::int64_t first = window.begin & -static_cast<std::int64_t>(8 / std::gcd(width, 8U));
    const std::uint64_t start = array_.origin + static_cast<std::uint64_t>(first * width / 8);
    const std::uint64_t size = ceil_div(static_cast<std::uint64_t>(window.end - first) * width, 8);
    HURRAY_ASSIGN(const Buffer bytes, array_.bytes.read(start, size));

    const std::span<std::ptrdiff_t> from(from_.room(count), count);
    const std::span<std::ptrdiff_t> to(to_.room(count), count);
    from[0] = elements_.origin;
    to[0] = static_cast<std::ptrdiff_t>(destination_.first);
    std::size_t done = 1;
    for (const std::uint32_t k : order_) {
      const auto step = static_cast<std::ptrdiff_t>(destination_.steps[k]);
      repeat_with(from.data(), done, part[k], [&](std::size_t i) { return terms_[k][i]; });
      repeat_with(to.data(), done, part[k],
                  [&](std::size_t i) { return static_cast<std::ptrdiff_t>(i) * step; });
      done *= part[k].count;
    }
    if (cubes_) cubes_->translate(0, from, from.data());
    std::uint8_t* cells = cells_.room(count * kernels::cell_size(width));
    kernels::gather_cells({bytes.address(), width}, static_cast<std::ptrdiff_t>(-first), from,
                          cells);
    kernels::scatter_cells({destination_.data, width}, 0, to, cells);
    return {};
  }

  const StoredArray& array_;
  const kernels::Array& elements_;
  const Destination& destination_;
  std::uint64_t spread_;
  kernels::Axes order_;                             // The destination's fastest dimension first.
  std::vector<std::vector<std::ptrdiff_t>> terms_;  // For each index of each dimension.
  std::optional<kernels::HilbertCubes> cubes_;
  kernels::Scratch<std::ptrdiff_t> from_;
  kernels::Scratch<std::ptrdiff_t> to_;
  kernels::Scratch<std::uint8_t> cells_;
};

}  // namespace

std::optional<kernels::Array> winding_elements(const Descriptor& dense, const Box& box) {
  if (addressing(dense.layout) != Addressing::Dense || strides_of(dense)) return std::nullopt;
  // The pipeline's offsets are those of memory, and a file may be larger.
  if (dense.buffers[0].byte_size > PTRDIFF_MAX / 8) return std::nullopt;
  std::optional<kernels::Array> elements = kernels::elements_of(dense, nullptr, box);
  // A window starts with a whole group of 6-bit elements, which negative strides may leave no room
  // for.
  if (!elements || (elements->memory.width == 6 && dense.byte_offset != 0)) return std::nullopt;
  const std::optional<kernels::Array> whole =
      kernels::elements_of(dense, nullptr, kernels::whole_box(dense.shape));
  for (std::size_t k = 0; k < box.size(); ++k) {
    const bool has_runs = box[k].count >= kLongRun && whole->axes[k].run_from(0) >= kLongRun;
    if (has_runs) return std::nullopt;
  }
  return elements;
}

Status gather_by_windows(const StoredArray& array, const kernels::Array& elements, const Box& box,
                         const Destination& destination) {
  return WindowReader(array, elements, box, destination).read();
}

}  // namespace hurray
