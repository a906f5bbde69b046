#include "fast/strips.hpp"

#include <bit>
#include <utility>

namespace hurray::kernels {
namespace {

// How many strips or columns ahead memory is asked for, and the longest run that needs it.
constexpr std::size_t kAhead = 4;
constexpr std::size_t kShortRunBytes = 1024;

// A shorter run is quicker element by element.
std::size_t least_run(const Grid& grid) {
  if (grid.curve != nullptr) return SIZE_MAX;
  return grid.memory.width < 8 ? kStep : kStep / 2;
}

void read_runs(const Simd& simd, const Memory& memory, std::ptrdiff_t start, const TileSide& side,
               std::uint8_t* cells) {
  for (const auto& [offset, length] : side.runs()) {
    read_run(simd, memory, start + offset, length, cells);
    cells += length * memory.cell();
  }
}

}  // namespace

TileSide::TileSide(const Offsets& offsets, std::size_t least_run)
    : offsets_(offsets), has_runs_(least_run != SIZE_MAX && offsets.run_from(0) >= least_run) {}

void TileSide::move_to(std::size_t first, std::size_t count) {
  if (first == first_ && count == count_) return;
  first_ = first;
  count_ = count;
  tabulated_ = false;
  runs_.clear();
  for (std::size_t i = first; has_runs_ && i < first + count; i += runs_.back().length) {
    runs_.push_back({offsets_[i], std::min(offsets_.run_from(i), first + count - i)});
  }
}

std::span<const std::ptrdiff_t> TileSide::table() {
  if (!tabulated_) offsets_.tabulate(first_, count_, table_.room(count_));
  tabulated_ = true;
  return {table_.data(), count_};
}

TileCursor::TileCursor(const Simd& simd, const Grid& grid)
    : simd_(simd),
      grid_(grid),
      rows_(grid.rows, least_run(grid)),
      columns_(grid.columns, least_run(grid)) {
  if (grid.curve != nullptr) cubes_.emplace(*grid.curve);
}

void TileCursor::move_to(const Tile& tile) {
  const Tile entries = grid_.entries(tile);
  rows_.move_to(entries.row, entries.rows);
  columns_.move_to(entries.column, entries.columns);
}

std::uint8_t* TileCursor::in_place(std::ptrdiff_t start) const {
  if (grid_.memory.width < 8 || columns_.runs().size() != 1 || length() % kStep != 0)
    return nullptr;
  return grid_.memory.at(start + columns_.runs()[0].offset);
}

std::span<const std::ptrdiff_t> TileCursor::scattered(std::ptrdiff_t& start) {
  if (!cubes_) return columns_.table();
  cubes_->translate(std::exchange(start, 0), columns_.table(), translated_.room(length()));
  return {translated_.data(), length()};
}

void TileCursor::prefetch_runs(std::ptrdiff_t start, const TileSide& side) const {
  for (const auto& [offset, length] : side.runs()) {
    const std::uint8_t* first = grid_.memory.at(start + offset);
    const std::size_t size = std::min(length * grid_.memory.width / 8, kShortRunBytes);
    for (std::size_t at = 0; at <= size; at += kCacheLine) prefetch(first, at);
  }
}

void Reader::move_to(const Tile& tile) {
  TileCursor::move_to(tile);
  transposes_ = !columns_.has_runs() && rows_.has_runs() && rows_.count() >= least_run(grid_) &&
                std::has_single_bit(grid_.memory.cell());
  if (transposes_) transpose();
}

// The runs go down the columns, so the whole tile is read that way and then turned.
void Reader::transpose() {
  const std::size_t cell = grid_.memory.cell();
  const std::size_t pitch = pitch_for(rows_.count(), cell);
  const std::span<const std::ptrdiff_t> columns = columns_.table();
  std::uint8_t* by_column = by_column_.room(columns.size() * pitch);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (c + kAhead < columns.size()) prefetch_runs(grid_.origin + columns[c + kAhead], rows_);
    read_runs(simd_, grid_.memory, grid_.origin + columns[c], rows_, by_column + c * pitch);
  }
  const std::size_t row_pitch = pitch_for(length(), cell);
  simd_.transpose({by_column, pitch, by_row_.room(rows_.count() * row_pitch), row_pitch,
                   columns.size(), rows_.count()},
                  cell);
}

const std::uint8_t* Reader::read(std::size_t row, std::uint8_t* room) {
  if (transposes_) return by_row_.data() + row * pitch_for(length(), grid_.memory.cell());
  std::ptrdiff_t start = start_of(row);
  if (!columns_.has_runs()) {
    const std::span<const std::ptrdiff_t> offsets = scattered(start);
    gather_cells(grid_.memory, start, offsets, room);
    return room;
  }
  if (row + kAhead < rows_.count()) prefetch_runs(start_of(row + kAhead), columns_);
  if (const std::uint8_t* cells = in_place(start)) return cells;
  read_runs(simd_, grid_.memory, start, columns_, room);
  return room;
}

Strip Writer::room(std::size_t row, bool maker_streams) {
  start_ = start_of(row);
  if (!stream_ && row + kAhead < rows_.count()) prefetch_runs(start_of(row + kAhead), columns_);
  std::uint8_t* place = !stream_ || maker_streams ? in_place(start_) : nullptr;
  if (place != nullptr) return {.in = nullptr, .count = length(), .out = place, .stream = stream_};
  return {nullptr, length(), cells_.room(padded_size(length(), grid_.memory.cell()))};
}

void Writer::write(const std::uint8_t* cells) {
  const Memory& memory = grid_.memory;
  if (cells == in_place(start_)) return;
  if (!columns_.has_runs()) {
    const std::span<const std::ptrdiff_t> offsets = scattered(start_);
    return scatter_cells(memory, start_, offsets, cells);
  }
  for (const auto& [offset, count] : columns_.runs()) {
    const std::size_t size = count * memory.cell();
    if (stream_ && size >= 2 * kCacheLine) {
      simd_.stream(cells, size, memory.at(start_ + offset));
    } else {
      write_run(simd_, memory, start_ + offset, count, cells);
    }
    cells += size;
  }
}

}  // namespace hurray::kernels
