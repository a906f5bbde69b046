#include "fast/entries.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/order.hpp"

namespace hurray::kernels {
namespace {

// So many entries and their coordinates stay in the first-level cache.
constexpr std::size_t kLongestEntryStrip = 512;

// The memory of an EntryStrip, and of the cells that it is chosen from.
class EntryScratch {
 public:
  EntryScratch(const Simd& simd, std::size_t rank, std::size_t longest, std::uint32_t width)
      : simd_(simd), width_(std::max(width, 8U)) {
    std::ptrdiff_t* coordinates = coordinates_.room(rank * longest);
    for (std::size_t k = 0; k < rank; ++k) strip.coordinates.push_back(coordinates + k * longest);
    std::ptrdiff_t* every = every_place_.room(longest);
    std::iota(every, every + longest, 0);
    some_places_.room(longest);
    all_cells_.room(padded_size(longest, width_ / 8));
    kept_cells_.room(longest * width_ / 8);
  }

  // Reads a row's cells, and keeps those that are not zero. False if a step refused.
  bool read(Values& values, std::size_t row, std::size_t count) {
    strip.cells = values.read(row, {nullptr, count, all_cells_.data()});
    if (strip.cells == nullptr) return false;
    find_non_zeros(count);
    strip.count = kept.size();
    if (strip.count < count) {
      gather_cells({strip.cells, width_}, 0, kept, kept_cells_.data());
      strip.cells = kept_cells_.data();
    }
    return true;
  }

  EntryStrip strip;
  std::span<const std::ptrdiff_t> kept;  // Their places in the row.

 private:
  void find_non_zeros(std::size_t count) {
    const std::size_t words = (count + kStep - 1) / kStep;
    std::uint32_t* bits = bits_.room(words);
    simd_.mark_non_zeros(strip.cells, count, width_ / 8, bits);
    const std::uint32_t last = UINT32_MAX >> (words * kStep - count);
    bits[words - 1] &= last;
    kept = {every_place_.data(), count};
    if (bits[words - 1] == last &&
        std::all_of(bits, bits + words - 1, [](auto word) { return ~word == 0; }))
      return;
    std::ptrdiff_t* place = some_places_.data();
    for (std::size_t word = 0; word < words; ++word) {
      for (std::uint32_t left = bits[word]; left != 0; left &= left - 1) {
        *place++ = static_cast<std::ptrdiff_t>(word * kStep) + std::countr_zero(left);
      }
    }
    kept = {some_places_.data(), place};
  }

  const Simd& simd_;
  std::uint32_t width_;
  Scratch<std::ptrdiff_t> coordinates_;
  Scratch<std::ptrdiff_t> every_place_;
  Scratch<std::ptrdiff_t> some_places_;
  Scratch<std::uint32_t> bits_;
  Scratch<std::uint8_t> all_cells_;
  Scratch<std::uint8_t> kept_cells_;
};

// Sets `out[i]` to entry `(first + positions[i]) * pitch` of `array`. False unless all are below
// `extent`.
bool load_coordinates(const std::uint8_t* array, std::size_t pitch, std::size_t first,
                      std::span<const std::ptrdiff_t> positions, std::uint64_t extent,
                      std::ptrdiff_t* out) {
  std::uint64_t highest = 0;
  array += first * pitch;
  for (const std::ptrdiff_t position : positions) {
    const auto value = load_le<std::uint64_t>(array + static_cast<std::size_t>(position) * pitch);
    highest = std::max(highest, value);
    *out++ = static_cast<std::ptrdiff_t>(value);
  }
  return highest < extent;
}

// The parent of each of the rising `nodes`, which count from `first`: the slice that holds it,
// which is `slice` or a later one. False if none of the `slices` does.
bool find_parents(const SortedSlices& level, std::uint64_t slices, std::size_t& slice,
                  std::size_t first, std::span<const std::ptrdiff_t> nodes,
                  std::ptrdiff_t* parents) {
  std::size_t at = slice;
  std::uint64_t end = level.pointer(at + 1);
  for (const std::ptrdiff_t node : nodes) {
    while (first + static_cast<std::size_t>(node) >= end) {
      if (++at >= slices) return false;
      end = level.pointer(at + 1);
    }
    *parents++ = static_cast<std::ptrdiff_t>(at);
  }
  slice = at;
  return true;
}

StoredIndices indices_of(const StoredData& data, std::uint64_t nnz) {
  const Layout& layout = data.descriptor().layout;
  const BufferSpans spans = data.spans();
  StoredIndices indices{static_cast<std::size_t>(nnz)};
  if (std::holds_alternative<Coo>(layout)) {
    indices.list = spans[1];
  } else if (std::holds_alternative<Csf>(layout)) {
    for (std::size_t level = 0; level < data.descriptor().rank(); ++level) {
      indices.levels.push_back({spans[2 * level + 1], spans[2 * level + 2]});
    }
  } else {
    indices.levels = {{}, {spans[2], spans[1]}};
  }
  return indices;
}

}  // namespace

EntryList::EntryList(const Execution& execution, const View::Source& source, const Input& input,
                     std::uint32_t width)
    : execution_(execution),
      shape_(source.data().descriptor().shape),
      input_(input),
      width_(width) {
  const Descriptor& descriptor = source.data().descriptor();
  if (const std::optional<std::uint64_t> nnz = layout_nnz(descriptor.layout)) {
    indices_ = indices_of(source.data(), *nnz);
    const auto* coo = std::get_if<Coo>(&descriptor.layout);
    if (coo == nullptr || coo->is_sorted) order_ = storage_order(descriptor);
    return;
  }
  for (std::uint32_t axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] == 1) order_.push_back(axis);
  }
  for (const std::uint32_t axis : axes_by_pitch(input.elements, shape_)) order_.push_back(axis);
}

EntryList::EntryList(const Execution& execution, Shape shape, const Input& cells,
                     StoredIndices indices)
    : execution_(execution),
      shape_(std::move(shape)),
      input_(cells),
      width_(cells.elements.memory.width),
      indices_(std::move(indices)) {}

bool EntryList::for_each(Visitor visit, std::optional<std::uint32_t> only_axis) const {
  if (!indices_) return for_each_element(visit);
  return indices_->count == 0 || for_each_stored(visit, only_axis);
}

bool EntryList::load_list(std::size_t first, std::span<const std::ptrdiff_t> places,
                          const EntryStrip& strip) const {
  const std::size_t rank = shape_.size();
  for (std::size_t k = 0; k < rank; ++k) {
    if (!load_coordinates(&indices_->list[k * 8], rank * 8, first, places, shape_[k],
                          strip.coordinates[k]))
      return false;
  }
  return true;
}

// From the leaves upwards, as far as `top`. A level's coordinates take the place of its nodes.
bool EntryList::load_tree(std::size_t first, std::span<const std::ptrdiff_t> nodes,
                          std::uint32_t top, PerDimension<std::size_t>& slices,
                          const EntryStrip& strip) const {
  const std::vector<SortedSlices>& levels = indices_->levels;
  for (std::size_t level = levels.size() - 1;; --level, first = 0) {
    const std::uint32_t axis = order_[level];
    std::ptrdiff_t* parents = axis != top ? strip.coordinates[order_[level - 1]] : nullptr;
    if (parents != nullptr) {
      const ByteSpan above = levels[level - 1].coordinates;
      const std::uint64_t count =
          std::min<std::uint64_t>(levels[level].pointers.size() / 8 - 1,
                                  above.empty() ? shape_[order_[0]] : above.size() / 8);
      if (!find_parents(levels[level], count, slices[level], first, nodes, parents)) return false;
    }
    const ByteSpan stored = levels[level].coordinates;
    if (!stored.empty() &&
        !load_coordinates(stored.data(), 8, first, nodes, shape_[axis], strip.coordinates[axis])) {
      return false;
    }
    if (parents == nullptr) return true;
    nodes = {parents, strip.count};
  }
}

bool EntryList::for_each_stored(Visitor visit, std::optional<std::uint32_t> only_axis) const {
  Walk walk(execution_, {indices_->count}, {}, {0}, input_.elements);
  walk.keep_order(kLongestEntryStrip);
  Values values(execution_.simd, walk, input_);
  EntryScratch scratch(execution_.simd, shape_.size(), kLongestEntryStrip, width_);
  PerDimension<std::size_t> slices(shape_.size());
  return walk.for_each([&](const Tile& tile) {
    values.move_to(tile);
    if (!scratch.read(values, 0, tile.columns)) return false;
    const bool inside = indices_->levels.empty()
                            ? load_list(tile.column, scratch.kept, scratch.strip)
                            : load_tree(tile.column, scratch.kept, only_axis.value_or(order_[0]),
                                        slices, scratch.strip);
    return inside && visit(scratch.strip);
  });
}

bool EntryList::for_each_element(Visitor visit) const {
  Axes outer = order_;
  outer.resize(order_.size() - 1);
  Walk walk(execution_, shape_, outer, {order_.back()}, input_.elements);
  walk.keep_order(kLongestStrip);
  Values values(execution_.simd, walk, input_);
  EntryScratch scratch(execution_.simd, shape_.size(), std::min(walk.columns(), kLongestStrip),
                       width_);
  const EntryStrip& strip = scratch.strip;
  return walk.for_each([&](const Tile& tile) {
    values.move_to(tile);
    for (std::size_t row = 0; row < tile.rows; ++row) {
      if (!scratch.read(values, row, tile.columns)) return false;
      if (strip.count == 0) continue;
      std::uint64_t rest = tile.row + row;
      for (std::size_t level = outer.size(); level-- > 0; rest /= shape_[outer[level]]) {
        std::fill_n(strip.coordinates[outer[level]], strip.count,
                    static_cast<std::ptrdiff_t>(rest % shape_[outer[level]]));
      }
      std::ranges::transform(scratch.kept, strip.coordinates[order_.back()],
                             [first = static_cast<std::ptrdiff_t>(tile.column)](
                                 std::ptrdiff_t place) { return first + place; });
      if (!visit(strip)) return false;
    }
    return true;
  });
}

}  // namespace hurray::kernels
