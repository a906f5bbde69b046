#include "fast/entries.hpp"

#include <algorithm>
#include <utility>

#include "core/order.hpp"

namespace hurray::kernels {
namespace {

// So many entries and their coordinates stay in the first-level cache.
constexpr std::size_t kLongestEntryStrip = 512;

// The memory of an EntryStrip, and of the cells that it is chosen from.
class EntryScratch {
 public:
  EntryScratch(std::size_t rank, std::size_t longest, std::uint32_t width) : width_(width) {
    std::ptrdiff_t* coordinates = coordinates_.room(rank * longest);
    for (std::size_t k = 0; k < rank; ++k) strip.coordinates.push_back(coordinates + k * longest);
    kept_.room(longest);
    all_cells_.room(padded_size(longest, cell_size(width)));
    kept_cells_.room(longest * cell_size(width));
  }

  // Reads a row's cells, and keeps those that are not zero. False if a step refused.
  bool read(Values& values, std::size_t row, std::size_t count) {
    const std::uint8_t* cells = values.read(row, {nullptr, count, all_cells_.data()});
    if (cells == nullptr) return false;
    strip.count = find_non_zeros(cells, count, width_, kept_.data());
    strip.cells = cells;
    if (strip.count == count) return true;
    gather_cells({cells, std::max(width_, 8U)}, 0, kept(), kept_cells_.data());
    strip.cells = kept_cells_.data();
    return true;
  }

  // Their places in the row.
  std::span<std::ptrdiff_t> kept() const { return {kept_.data(), strip.count}; }

  EntryStrip strip;

 private:
  std::uint32_t width_;
  Scratch<std::ptrdiff_t> coordinates_;
  Scratch<std::ptrdiff_t> kept_;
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

// Replaces each of the rising `nodes`, which count from `first`, by its parent: the slice that
// holds it, which is `slice` or a later one. False if none of the `slices` does.
bool find_parents(const SortedSlices& level, std::size_t slices, std::size_t& slice,
                  std::size_t first, std::span<std::ptrdiff_t> nodes) {
  std::size_t at = slice;
  std::uint64_t end = level.pointer(at + 1);
  for (std::ptrdiff_t& node : nodes) {
    while (first + static_cast<std::size_t>(node) >= end) {
      if (++at >= slices) return false;
      end = level.pointer(at + 1);
    }
    node = static_cast<std::ptrdiff_t>(at);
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

bool EntryList::for_each(Visitor visit) const {
  return indices_ ? indices_->count == 0 || for_each_stored(visit) : for_each_element(visit);
}

bool EntryList::for_each_stored(Visitor visit) const {
  const std::size_t rank = shape_.size();
  const std::vector<SortedSlices>& levels = indices_->levels;
  Walk walk(execution_, {indices_->count}, {}, {0}, input_.elements);
  walk.keep_order(kLongestEntryStrip);
  Values values(execution_.simd, walk, input_);
  EntryScratch scratch(rank, kLongestEntryStrip, width_);
  const EntryStrip& strip = scratch.strip;
  PerDimension<std::size_t> slices(rank);

  const auto load_list = [&](std::size_t first) {
    return std::ranges::all_of(axes_in_order(rank), [&](std::size_t k) {
      return load_coordinates(&indices_->list[k * 8], rank * 8, first, scratch.kept(), shape_[k],
                              strip.coordinates[k]);
    });
  };
  // From the leaves upwards.
  const auto load_tree = [&](std::size_t first) {
    const std::span<std::ptrdiff_t> nodes = scratch.kept();
    for (std::size_t level = rank; level-- > 0; first = 0) {
      const std::uint32_t axis = order_[level];
      const ByteSpan stored = levels[level].coordinates;
      if (stored.empty()) {
        std::ranges::copy(nodes, strip.coordinates[axis]);
      } else if (!load_coordinates(stored.data(), 8, first, nodes, shape_[axis],
                                   strip.coordinates[axis])) {
        return false;
      }
      if (level == 0) break;
      const ByteSpan above = levels[level - 1].coordinates;
      const std::uint64_t parents =
          std::min<std::uint64_t>(levels[level].pointers.size() / 8 - 1,
                                  above.empty() ? shape_[order_[0]] : above.size() / 8);
      if (!find_parents(levels[level], static_cast<std::size_t>(parents), slices[level], first,
                        nodes)) {
        return false;
      }
    }
    return true;
  };
  return walk.for_each([&](const Tile& tile) {
    values.move_to(tile);
    return scratch.read(values, 0, tile.columns) &&
           (levels.empty() ? load_list(tile.column) : load_tree(tile.column)) && visit(strip);
  });
}

bool EntryList::for_each_element(Visitor visit) const {
  Axes outer = order_;
  outer.resize(order_.size() - 1);
  Walk walk(execution_, shape_, outer, {order_.back()}, input_.elements);
  walk.keep_order(kLongestStrip);
  Values values(execution_.simd, walk, input_);
  EntryScratch scratch(shape_.size(), std::min(walk.columns(), kLongestStrip), width_);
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
      std::ranges::transform(scratch.kept(), strip.coordinates[order_.back()],
                             [first = static_cast<std::ptrdiff_t>(tile.column)](
                                 std::ptrdiff_t place) { return first + place; });
      if (!visit(strip)) return false;
    }
    return true;
  });
}

}  // namespace hurray::kernels
