// The two ends of the pipeline: gathering a tile's strips from a grid, and scattering them to one.
// Each thread has its own Reader and Writer.
#pragma once

#include "fast/hilbert_cubes.hpp"
#include "fast/scratch.hpp"
#include "fast/walk.hpp"

namespace hurray::kernels {

/// The offsets along one side of a tile: as runs if those are long, and as a table.
class TileSide {
 public:
  struct Run {
    std::ptrdiff_t offset;
    std::size_t length;
  };

  TileSide(const Offsets& offsets, std::size_t least_run);
  TileSide(const TileSide&) = delete;
  TileSide& operator=(const TileSide&) = delete;

  void move_to(std::size_t first, std::size_t count) {
    if (first != first_ || count != count_) find_runs(first, count);
  }

  std::size_t count() const { return count_; }
  bool has_runs() const { return has_runs_; }
  std::span<const Run> runs() const { return runs_; }
  std::span<const std::ptrdiff_t> table() {
    if (table_.empty()) tabulate();
    return table_;
  }

 private:
  void find_runs(std::size_t first, std::size_t count);
  void tabulate();

  const Offsets& offsets_;
  bool has_runs_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  SmallVector<Run, 4> runs_;
  std::span<const std::ptrdiff_t> table_;  // Empty until it is asked for.
  std::ptrdiff_t only_ = 0;                // A table of one, which needs no allocation.
  Scratch<std::ptrdiff_t> room_;
};

/// What reading and writing share.
class TileCursor {
 public:
  TileCursor(const Simd& simd, const Grid& grid);

  void locate(const Tile& tile);

  /// The cells in a strip.
  std::size_t length() const { return columns_.count(); }

 protected:
  std::ptrdiff_t start_of(std::size_t row) { return grid_.origin + rows_.table()[row]; }

  /// Where a strip lies, if an inner loop can work on it there. Otherwise null. `pairs` is for a
  /// loop that takes 4-bit codes as they are stored.
  std::uint8_t* in_place(std::ptrdiff_t start, bool pairs) const;

  /// Of a strip's elements. They count from `start`, which this may change.
  std::span<const std::ptrdiff_t> scattered(std::ptrdiff_t& start);

  /// Asks for the memory of a row or column that comes soon after number `line` of `across`.
  void prefetch_after(std::size_t line, TileSide& across, const TileSide& along) const;

  /// Elements that are out of order but fill one run: a whole tile, as on a curve, or each strip,
  /// as when it runs backwards. The run is moved whole, and the cells are put in order in a copy of
  /// it.
  struct Block {
    std::ptrdiff_t first;  ///< For a strip, from its start.
    std::size_t count;
    Memory cells;
    bool is_strip;
    std::span<const std::uint16_t> places = {};  ///< On Hilbert's curve, of each row in turn.

    std::ptrdiff_t first_for(std::ptrdiff_t start) const {
      return is_strip ? start + first : first;
    }
  };

  /// For a tile whose strips have no runs.
  void find_block();

  /// Calls `move` with a start and the offsets from it that a row's cells have in the block.
  template <typename Move>
  void within_block(std::size_t row, Move move);

  std::optional<Block> block_;
  const Simd& simd_;
  const Grid& grid_;
  TileSide rows_;
  TileSide columns_;

 private:
  void hold_block(std::ptrdiff_t first, std::size_t count, bool is_strip);
  void hold_cube(const HilbertCubes::Run& cube);

  std::optional<HilbertCubes> cubes_;
  Scratch<std::ptrdiff_t> translated_;
  Scratch<std::uint8_t> block_cells_;
};

class Reader : public TileCursor {
 public:
  using TileCursor::TileCursor;

  void move_to(const Tile& tile);

  /// A row of the tile where it is stored, or null if it must be read(). `pairs` is as in Strip.
  const std::uint8_t* stored(std::size_t row, bool pairs) {
    return columns_.has_runs() ? in_place(start_of(row), pairs) : nullptr;
  }

  /// Sees that the memory which is read after a row's is asked for. If a loop will read the row's
  /// `cells`, that may be left to the loop: the result is its Strip::ahead.
  std::size_t look_ahead(std::size_t row, const std::uint8_t* cells);

  /// The cells of a row of the tile: where they lie already, or else in `room`. Either has
  /// padded_size() bytes. The rows are asked for in order.
  const std::uint8_t* read(std::size_t row, std::uint8_t* room);

 private:
  void transpose();

  bool transposes_ = false;
  Scratch<std::uint8_t> by_column_;
  Scratch<std::uint8_t> by_row_;
};

class Writer : public TileCursor {
 public:
  /// For the cells that `steps` make. `stream` is for a result that would only push its input out
  /// of the cache.
  Writer(const Simd& simd, const Grid& grid, std::span<const Step> steps, bool stream = false);

  void move_to(const Tile& tile);

  /// Where to make a row's cells: at best, in their place.
  Strip room(std::size_t row);

  /// Takes the cells of the row that room() was last asked for, wherever they are. The rows come in
  /// order.
  void write(const std::uint8_t* cells);

 private:
  void write_cells(std::ptrdiff_t first, std::size_t count, const std::uint8_t* cells) const;

  bool stream_;
  bool may_work_in_place_;
  bool pairs_;
  std::size_t row_ = 0;
  std::uint8_t* place_ = nullptr;  // Of that row, if room() gave it.
  Scratch<std::uint8_t> cells_;
};

}  // namespace hurray::kernels
