#include "fast/walk.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

#include "hurray/core/stop.hpp"

namespace hurray::kernels {
namespace {

// A shorter strip does not pay for the calls of its steps.
constexpr std::size_t kLeastColumns = 64;

// The elements of a tile, which stays in the second-level cache.
constexpr std::size_t kTileArea = 32768;

// After so many a thread sees whether the others have given up.
constexpr std::size_t kTurnElements = std::size_t{1} << 22;

// The rows of scales that fill a cache line, if they are stored down the columns.
constexpr std::size_t kScaleRows = 16;

std::size_t shrunk(std::size_t count, std::uint32_t bits) { return ((count - 1) >> bits) + 1; }

std::uint32_t bits_to_cover(std::size_t count) {
  return static_cast<std::uint32_t>(std::bit_width(count - 1));
}

void sort_by_pitch(Axes& axes, const Array& array) {
  std::ranges::sort(axes, std::greater(),
                    [&](std::uint32_t axis) { return std::pair(array.pitch(axis), ~axis); });
}

}  // namespace

Axes axes_by_pitch(const Array& array, const Shape& shape) {
  Axes axes;
  for (std::uint32_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  sort_by_pitch(axes, array);
  return axes;
}

Tile Grid::entries(const Tile& tile) const {
  return {tile.row >> row_shift, shrunk(tile.rows, row_shift), tile.column >> column_shift,
          shrunk(tile.columns, column_shift)};
}

Walk::Walk(const Execution& execution, const Shape& shape, const Array& source, const Array& target,
           std::initializer_list<const Array*> scales, std::size_t longest_strip)
    : execution_(execution), shape_(shape) {
  // The columns take the target's fastest dimensions until they are long enough, and then those
  // that merely continue them in every array.
  const Axes axes = axes_by_pitch(target, shape);
  const std::span<const std::uint32_t> all = axes;
  std::size_t taken = 0;
  while (taken < all.size() && volume_of(all.last(taken), shape) < kLeastColumns) ++taken;
  const std::size_t least = volume_of(all.last(taken), shape);
  std::size_t unbroken = SIZE_MAX;
  const auto find_break = [&](const Array* array) {
    if (array == nullptr || taken == all.size()) return;
    const Offsets offsets = array->along(all, shape);
    for (const Digit& digit : offsets.digits()) {
      if (digit.period >= least) unbroken = std::min(unbroken, digit.period);
    }
  };
  std::ranges::for_each(std::array{&source, &target}, find_break);
  std::ranges::for_each(scales, find_break);
  while (taken < all.size() && volume_of(all.last(taken + 1), shape) <= unbroken) ++taken;
  column_axes_ = Axes(all.last(taken));
  row_axes_ = Axes(all.first(all.size() - taken));
  sort_by_pitch(row_axes_, source);
  cut(source, target, longest_strip);

  for (const Array* array : scales) {
    if (array == nullptr || rows_ == 1 || squares_) continue;
    const std::size_t sharing = std::size_t{1} << array->along(row_axes_, shape).shared_bits(5);
    if (sharing > 1) set_tile(sharing * kScaleRows, kLongestStrip);
  }
}

Walk::Walk(const Execution& execution, Shape shape, Axes row_axes, Axes column_axes,
           const Array& source)
    : execution_(execution),
      shape_(std::move(shape)),
      row_axes_(std::move(row_axes)),
      column_axes_(std::move(column_axes)) {
  cut(source, source, kLongestStrip);
}

// Whether the next row starts beyond the first columns of this one, and not among them.
bool Walk::keeps_rows_apart(const Array& array) const {
  if (rows_ == 1) return true;
  const std::size_t last = std::min(columns_, execution_.tile_side) - 1;
  const auto reach = static_cast<std::size_t>(std::abs(array.along(column_axes_, shape_)[last]));
  return array.pitch(row_axes_.back()) >= reach;
}

// Long strips if both sides keep their rows apart, and otherwise squares.
void Walk::cut(const Array& source, const Array& target, std::size_t longest_strip) {
  rows_ = volume_of(row_axes_, shape_);
  columns_ = volume_of(column_axes_, shape_);
  squares_ = !keeps_rows_apart(source) || !keeps_rows_apart(target);
  if (!squares_) return set_tile(kTileArea / std::min(columns_, longest_strip), longest_strip);
  // A curve fills a true square. A target with runs gains from longer ones.
  const auto has_runs = [&](const Array& array, const Axes& group) {
    return array.along(group, shape_).run_from(0) >= kStep;
  };
  std::size_t rows = execution_.tile_side;
  std::size_t area = rows * rows;
  if (has_runs(target, column_axes_) && has_runs(source, column_axes_)) {
    rows /= 2;
    if (source.memory.width < 8) area *= 4;  // Or a strip would read only a line or two.
  } else if (has_runs(target, column_axes_) && has_runs(source, row_axes_)) {
    area *= 4;
  }
  rows = std::min(rows, std::bit_ceil(rows_));
  set_tile(rows, std::min(area / rows, kLongestStrip));
  downwards_ = source.pitch(row_axes_.back()) < source.pitch(column_axes_.back());
}

void Walk::set_tile(std::size_t rows, std::size_t columns) {
  tile_row_bits_ = bits_to_cover(std::min(rows, rows_));
  tile_column_bits_ =
      bits_to_cover(std::max(kStep, std::min({columns, columns_, execution_.longest_strip})));
}

void Walk::hold_groups(const Array& scales) {
  const std::uint32_t down = scales.along(row_axes_, shape_).shared_bits(bits_to_cover(rows_));
  const std::uint32_t across =
      scales.along(column_axes_, shape_).shared_bits(bits_to_cover(columns_));
  const std::uint32_t area = bits_to_cover(kTileArea);
  const std::uint32_t longest = bits_to_cover(std::min(execution_.longest_strip, kLongestStrip));
  // A square is staged whole, and long strips only a row of groups at a time.
  const std::uint32_t staged_rows = squares_ ? std::max(tile_row_bits_, down) : down;
  if (across <= longest && staged_rows + std::max(across, bits_to_cover(kLeastColumns)) <= area) {
    tile_row_bits_ = std::max(tile_row_bits_, down);
    tile_column_bits_ = std::min(std::max(tile_column_bits_, across), area - staged_rows);
  } else {
    tile_row_bits_ = std::min(tile_row_bits_, area - tile_column_bits_);
  }
}

void Walk::widen_tiles(std::size_t columns) {
  const bool is_square = squares_ && tile_row_bits_ == tile_column_bits_;
  tile_column_bits_ = std::max(tile_column_bits_, bits_to_cover(columns));
  if (is_square) tile_row_bits_ = tile_column_bits_;
}

void Walk::keep_order(std::size_t longest) {
  longest = std::min(longest, execution_.longest_strip);
  downwards_ = false;
  set_tile(columns_ <= longest ? kTileArea / columns_ : 1, longest);
}

Grid Walk::grid(const Array& array) const {
  return {array.memory, array.origin, array.curve, array.along(row_axes_, shape_),
          array.along(column_axes_, shape_)};
}

Grid Walk::shared_grid(const Array& scales) const {
  Grid shared = grid(scales);
  shared.row_shift = shared.rows.shared_bits(tile_row_bits_);
  shared.column_shift = shared.columns.shared_bits(tile_column_bits_);
  if (std::size_t{1} << shared.column_shift < kLanes) shared.column_shift = 0;
  shared.rows = shared.rows.coarser(shared.row_shift);
  shared.columns = shared.columns.coarser(shared.column_shift);
  return shared;
}

// Threads take a few tiles at a time, so that one which is held up leaves the rest to the others.
bool Walk::share(std::size_t cell_size, FunctionRef<bool(EachTile)> work) const {
  const std::size_t tiles = size();
  const std::size_t threads =
      execution_.threads_for(tiles, std::uint64_t{rows_} * columns_ * cell_size);
  const std::size_t at_once = std::max<std::size_t>(
      1, std::min(tiles / threads / 4, kTurnElements >> (tile_row_bits_ + tile_column_bits_)));
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> fine = true;
  const auto each_tile = [&](FunctionRef<bool(const Tile&)> visit) {
    for (std::size_t first = 0; fine && (first = next.fetch_add(at_once)) < tiles;) {
      if (!visit_tiles(first, std::min(tiles, first + at_once), visit)) return false;
    }
    return true;
  };
  std::atomic<bool> lacks_memory = false;
  execution_.run_on(threads, [&] {
    try {
      if (!work(each_tile)) fine = false;
    } catch (const std::bad_alloc&) {
      lacks_memory = true;
      fine = false;
    }
  });
  if (lacks_memory) throw std::bad_alloc();  // On the caller's thread, once the others have ended.
  return fine;
}

std::size_t Walk::size() const {
  return shrunk(rows_, tile_row_bits_) * shrunk(columns_, tile_column_bits_);
}

// It polls at every tile, since the first few of a transposition fault in all the result's pages.
bool Walk::visit_tiles(std::size_t begin, std::size_t end,
                       FunctionRef<bool(const Tile&)> visit) const {
  const std::size_t in_line =
      downwards_ ? shrunk(rows_, tile_row_bits_) : shrunk(columns_, tile_column_bits_);
  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t row = (downwards_ ? i % in_line : i / in_line) << tile_row_bits_;
    const std::size_t column = (downwards_ ? i / in_line : i % in_line) << tile_column_bits_;
    const Tile tile{row, std::min(rows_ - row, std::size_t{1} << tile_row_bits_), column,
                    std::min(columns_ - column, std::size_t{1} << tile_column_bits_)};
    if (!poll_stop(tile.rows * tile.columns) || !visit(tile)) return false;
  }
  return true;
}

}  // namespace hurray::kernels
