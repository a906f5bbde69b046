#include "fast/strips.hpp"

#include <bit>
#include <utility>

namespace hurray::kernels {
namespace {

// The processor sees the rest of a longer run coming.
constexpr std::size_t kMostPrefetched = 4096;

// A shorter run is quicker element by element.
std::size_t least_run(const Grid& grid) {
  if (grid.curve != nullptr) return SIZE_MAX;
  return grid.memory.width < 8 ? kStep : kStep / 2;
}

// The lowest of some offsets, and how many lie from it to the highest.
std::pair<std::ptrdiff_t, std::size_t> reach_of(std::span<const std::ptrdiff_t> offsets) {
  std::ptrdiff_t lowest = offsets[0];
  std::ptrdiff_t highest = offsets[0];
  for (const std::ptrdiff_t offset : offsets) {
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
  }
  return {lowest, static_cast<std::size_t>(highest - lowest) + 1};
}

void read_runs(const Simd& simd, const Memory& memory, std::ptrdiff_t start, const TileSide& side,
               std::uint8_t* cells) {
  for (const auto& [offset, length] : side.runs()) {
    read_run(simd, memory, start + offset, length, cells);
    cells += length * memory.cell();
  }
}

bool ends_with(std::span<const Step> steps, Loop loop) {
  return !steps.empty() && steps.back().loop == loop;
}

// Whether the last step can write past the cache by itself.
bool can_stream(std::span<const Step> steps, const Memory& memory) {
  return memory.width >= 16 && !steps.empty() && !steps.back().only_checks;
}

}  // namespace

TileSide::TileSide(const Offsets& offsets, std::size_t least_run)
    : offsets_(offsets), has_runs_(least_run != SIZE_MAX && offsets.run_from(0) >= least_run) {}

void TileSide::find_runs(std::size_t first, std::size_t count) {
  first_ = first;
  count_ = count;
  table_ = {};
  runs_.clear();
  for (std::size_t i = first; has_runs_ && i < first + count; i += runs_.back().length) {
    runs_.push_back({offsets_[i], std::min(offsets_.run_from(i), first + count - i)});
  }
}

void TileSide::tabulate() {
  if (count_ == 1) {
    only_ = offsets_[first_];
    table_ = {&only_, 1};
  } else {
    offsets_.tabulate(first_, count_, room_.room(count_));
    table_ = {room_.data(), count_};
  }
}

TileCursor::TileCursor(const Simd& simd, const Grid& grid)
    : simd_(simd),
      grid_(grid),
      rows_(grid.rows, least_run(grid)),
      columns_(grid.columns, least_run(grid)) {
  if (grid.curve != nullptr) cubes_.emplace(*grid.curve);
}

void TileCursor::locate(const Tile& tile) {
  const Tile entries = grid_.entries(tile);
  rows_.move_to(entries.row, entries.rows);
  columns_.move_to(entries.column, entries.columns);
}

std::uint8_t* TileCursor::in_place(std::ptrdiff_t start, bool pairs) const {
  if (columns_.runs().size() != 1 || length() % kStep != 0) return nullptr;
  const std::ptrdiff_t first = start + columns_.runs()[0].offset;
  const bool has_whole_bytes = pairs ? first % 2 == 0 : grid_.memory.width >= 8;
  return has_whole_bytes ? grid_.memory.at(first) : nullptr;
}

std::span<const std::ptrdiff_t> TileCursor::scattered(std::ptrdiff_t& start) {
  if (!cubes_) return columns_.table();
  cubes_->translate(std::exchange(start, 0), columns_.table(), translated_.room(length()));
  return {translated_.data(), length()};
}

void TileCursor::prefetch_after(std::size_t line, TileSide& across, const TileSide& along) const {
  if (line + 1 >= across.count()) return;
  // Many short lines must be under way at once, but the first few are never asked for.
  const std::size_t to_fill = kMostPrefetched * 8 / (along.count() * grid_.memory.width);
  line += std::clamp<std::size_t>(to_fill, 1, std::max<std::size_t>(4, across.count() / 16));
  if (line >= across.count()) return;
  const std::ptrdiff_t start = grid_.origin + across.table()[line];
  for (const auto& [offset, length] : along.runs()) {
    const std::uint8_t* first = grid_.memory.at(start + offset);
    const std::size_t size = std::min(length * grid_.memory.width / 8, kMostPrefetched);
    const std::size_t skipped = reinterpret_cast<std::uintptr_t>(first) % kCacheLine;
    for (std::size_t at = 0; at < skipped + size; at += kCacheLine) prefetch(first, at);
  }
}

void TileCursor::find_block() {
  block_.reset();
  if (rows_.count() * length() < kStep) return;
  const auto [top, height] = reach_of(rows_.table());
  const auto [left, width] = reach_of(columns_.table());
  const std::size_t area = rows_.count() * length();
  const std::ptrdiff_t lowest = grid_.origin + top + left;
  const bool is_filled = rows_.count() > 1 && height + width - 1 == area;
  if (cubes_) {
    if (const auto cube = is_filled ? cubes_->run_of(lowest, area) : std::nullopt) hold_cube(*cube);
  } else if (is_filled) {
    hold_block(lowest, area, false);
  } else if (width == length()) {
    hold_block(left, width, true);
  }
}

void TileCursor::hold_block(std::ptrdiff_t first, std::size_t count, bool is_strip) {
  const Memory cells(block_cells_.room(count * grid_.memory.cell()),
                     std::max(grid_.memory.width, 8U));
  block_ = {first, count, cells, is_strip};
}

// Tiles that are cubes of one size all go through their elements in the same order.
void TileCursor::hold_cube(const HilbertCubes::Run& cube) {
  const std::size_t area = rows_.count() * length();
  hold_block(cube.start, area, false);
  if (cube.places.empty()) {
    cube.places.resize(area);
    std::uint16_t* place = cube.places.data();
    for (std::size_t row = 0; row < rows_.count(); ++row) {
      std::ptrdiff_t start = start_of(row);
      for (const std::ptrdiff_t offset : scattered(start)) {
        *place++ = static_cast<std::uint16_t>(offset - cube.start);
      }
    }
  }
  block_->places = cube.places;
}

template <typename Move>
void TileCursor::within_block(std::size_t row, Move move) {
  if (cubes_) return move(0, block_->places.subspan(row * length(), length()));
  const std::ptrdiff_t start = start_of(row);
  move(start - block_->first_for(start), columns_.table());
}

void Reader::move_to(const Tile& tile) {
  locate(tile);
  if (columns_.has_runs()) return;
  transposes_ = rows_.has_runs() && rows_.count() >= least_run(grid_) &&
                std::has_single_bit(grid_.memory.cell());
  if (transposes_) return transpose();
  find_block();
}

// The runs go down the columns, so the tile is read that way, a few columns at a time, and turned.
void Reader::transpose() {
  const std::size_t cell = grid_.memory.cell();
  const std::span<const std::ptrdiff_t> columns = columns_.table();
  const std::size_t pitch = pitch_for(length(), cell);
  std::uint8_t* by_row = by_row_.room(rows_.count() * pitch);
  // So many columns fill a cache line of each row.
  const std::size_t at_once = kCacheLine / cell;
  const std::size_t column_pitch = pitch_for(rows_.count(), cell);
  std::uint8_t* by_column = by_column_.room(at_once * column_pitch);
  for (std::size_t first = 0; first < columns.size(); first += at_once) {
    const std::size_t count = std::min(at_once, columns.size() - first);
    for (std::size_t c = first; c < first + count; ++c) {
      prefetch_after(c, columns_, rows_);
      read_runs(simd_, grid_.memory, grid_.origin + columns[c], rows_,
                by_column + (c - first) * column_pitch);
    }
    simd_.transpose({by_column, column_pitch, by_row + first * cell, pitch, count, rows_.count()},
                    cell);
  }
}

// A loop spreads the requests out among its work. A short row is over before they are met.
std::size_t Reader::look_ahead(std::size_t row, const std::uint8_t* cells) {
  const bool is_run = columns_.runs().size() == 1 || (block_ && block_->is_strip);
  const std::size_t size = length() * grid_.memory.width / 8;
  if (cells == nullptr || !is_run || size < kMostPrefetched / 2) {
    if (columns_.has_runs()) prefetch_after(row, rows_, columns_);
    return 0;
  }
  const std::ptrdiff_t first = block_ ? block_->first : columns_.runs()[0].offset;
  const auto distance_to = [&](std::size_t other) -> std::size_t {
    return reinterpret_cast<std::uintptr_t>(grid_.memory.at(start_of(other) + first)) -
           reinterpret_cast<std::uintptr_t>(cells);
  };
  if (row + 1 < rows_.count()) return distance_to(row + 1);
  // The run is likely to go on. A copy of it has been read to its end already.
  return distance_to(row) == 0 ? kMostPrefetched : distance_to(row) + size;
}

const std::uint8_t* Reader::read(std::size_t row, std::uint8_t* room) {
  if (transposes_) return by_row_.data() + row * pitch_for(length(), grid_.memory.cell());
  std::ptrdiff_t start = start_of(row);
  if (columns_.has_runs()) {
    read_runs(simd_, grid_.memory, start, columns_, room);
  } else if (block_) {
    if (row == 0 || block_->is_strip) {
      read_run(simd_, grid_.memory, block_->first_for(start), block_->count, block_->cells.base);
    }
    within_block(row, [&](std::ptrdiff_t first, auto offsets) {
      gather_cells(block_->cells, first, offsets, room);
    });
  } else {
    const std::span<const std::ptrdiff_t> offsets = scattered(start);
    gather_cells(grid_.memory, start, offsets, room);
  }
  return room;
}

Writer::Writer(const Simd& simd, const Grid& grid, std::span<const Step> steps, bool stream)
    : TileCursor(simd, grid),
      stream_(stream && grid.memory.width >= 8),
      may_work_in_place_(!stream_ || can_stream(steps, grid.memory)),
      pairs_(grid.memory.width == 4 &&
             (ends_with(steps, simd.encode) || ends_with(steps, simd.round_to_codes))) {}

void Writer::move_to(const Tile& tile) {
  locate(tile);
  if (!columns_.has_runs()) find_block();
}

Strip Writer::room(std::size_t row) {
  row_ = row;
  if (!stream_) prefetch_after(row, rows_, columns_);
  place_ = may_work_in_place_ ? in_place(start_of(row), pairs_) : nullptr;
  if (stream_ && reinterpret_cast<std::uintptr_t>(place_) % kCacheLine != 0) place_ = nullptr;
  if (place_ != nullptr) {
    return {
        .in = nullptr, .count = length(), .out = place_, .stream = stream_, .pairs_out = pairs_};
  }
  return {nullptr, length(), cells_.room(padded_size(length(), grid_.memory.cell()))};
}

void Writer::write(const std::uint8_t* cells) {
  if (cells == place_) return;
  std::ptrdiff_t start = start_of(row_);
  if (columns_.has_runs()) {
    for (const auto& [offset, count] : columns_.runs()) {
      write_cells(start + offset, count, cells);
      cells += count * grid_.memory.cell();
    }
  } else if (block_) {
    within_block(row_, [&](std::ptrdiff_t first, auto offsets) {
      scatter_cells(block_->cells, first, offsets, cells);
    });
    if (row_ + 1 == rows_.count() || block_->is_strip) {
      write_cells(block_->first_for(start), block_->count, block_->cells.base);
    }
  } else {
    const std::span<const std::ptrdiff_t> offsets = scattered(start);
    scatter_cells(grid_.memory, start, offsets, cells);
  }
}

void Writer::write_cells(std::ptrdiff_t first, std::size_t count, const std::uint8_t* cells) const {
  const std::size_t size = count * grid_.memory.cell();
  if (stream_ && size >= 2 * kCacheLine) return simd_.stream(cells, size, grid_.memory.at(first));
  write_run(simd_, grid_.memory, first, count, cells);
}

}  // namespace hurray::kernels
