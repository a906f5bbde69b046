// The order of the work. A box of any rank is seen as a matrix: some of its dimensions are counted
// through as the columns, and the others as the rows. The matrix is cut into tiles, and each row of
// a tile is a strip.
#pragma once

#include "fast/arrays.hpp"
#include "fast/execution.hpp"

namespace hurray::kernels {

struct Tile {
  std::size_t row, rows;
  std::size_t column, columns;
};

/// An array as such a matrix. One entry may serve 2^`row_shift` rows of 2^`column_shift` columns,
/// as a scale does, and then the offsets count those entries.
struct Grid {
  Memory memory;
  std::ptrdiff_t origin;
  const Hilbert* curve;
  Offsets rows;
  Offsets columns;
  std::uint32_t row_shift = 0;
  std::uint32_t column_shift = 0;

  /// The entries that serve a tile.
  Tile entries(const Tile& tile) const;

  /// The same offsets in other memory.
  Grid in(const Memory& other) const {
    return {other, origin, curve, rows, columns, row_shift, column_shift};
  }
};

class Walk {
 public:
  /// With the columns along which `target` is written in runs, and tiles in which `source` is read
  /// in runs too. `scales` are those of either side, or null.
  Walk(const Execution& execution, const Shape& shape, const Array& source, const Array& target,
       std::initializer_list<const Array*> scales, std::size_t longest_strip = kLongestStrip);

  /// With the caller's choice of dimensions, each group's slowest first.
  Walk(const Execution& execution, Shape shape, Axes row_axes, Axes column_axes,
       const Array& source);

  /// Makes tiles hold whole groups of `scales`, if the cache has room for a row of groups.
  void hold_groups(const Array& scales);

  /// Makes strips start at multiples of `columns`, which is a power of two. A square stays one.
  void widen_tiles(std::size_t columns);

  /// Makes strips follow each other in the order of their elements, with at most `longest` in each.
  void keep_order(std::size_t longest);

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }

  Grid grid(const Array& array) const;

  /// With one entry for as many elements of a tile as always share it.
  Grid shared_grid(const Array& scales) const;

  /// Calls `work` once on each thread, with a function that gives that thread's tiles to a
  /// visitor. False as soon as either is false, or if the caller was asked to stop.
  using EachTile = FunctionRef<bool(FunctionRef<bool(const Tile&)>)>;
  bool share(std::size_t cell_size, FunctionRef<bool(EachTile)> work) const;

  /// All the tiles, on this thread.
  bool for_each(FunctionRef<bool(const Tile&)> visit) const {
    return visit_tiles(0, size(), visit);
  }

 private:
  void cut(const Array& source, const Array& target, std::size_t longest_strip);
  bool keeps_rows_apart(const Array& array) const;
  void set_tile(std::size_t rows, std::size_t columns);
  std::size_t size() const;
  bool visit_tiles(std::size_t begin, std::size_t end, FunctionRef<bool(const Tile&)> visit) const;

  const Execution& execution_;
  Shape shape_;
  Axes row_axes_;
  Axes column_axes_;
  std::size_t rows_ = 1;
  std::size_t columns_ = 1;
  std::uint32_t tile_row_bits_ = 0;
  std::uint32_t tile_column_bits_ = 0;
  bool squares_ = false;
  bool downwards_ = false;  // Whether the next tile is the one below.
};

/// The dimensions that have more than one index, with the one that `array` steps through fastest
/// last.
Axes axes_by_pitch(const Array& array, const Shape& shape);

}  // namespace hurray::kernels
