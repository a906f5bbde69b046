#include "fast/entries.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/polling.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace hurray::kernels {
namespace {

// Picks the cells of a strip that do not stand for zero.
class NonZeros {
 public:
  NonZeros(const Simd& simd, std::uint32_t width) : simd_(simd), cell_(cell_size(width)) {}

  // `zeros` has a cell for each of `cells`, or is null for zero bits. False if all are kept.
  bool find(const std::uint8_t* cells, const std::uint8_t* zeros, std::size_t count) {
    const std::size_t words = (count + kStep - 1) / kStep;
    const std::span<std::uint32_t> bits(bits_.room(words), words);
    simd_.mark_non_zeros(zeros != nullptr ? differences(cells, zeros, count) : cells, count, cell_,
                         bits.data());
    const std::uint32_t last = UINT32_MAX >> (words * kStep - count);
    bits.back() &= last;
    const auto is_full = [](std::uint32_t word) { return word == UINT32_MAX; };
    if (bits.back() == last && std::ranges::all_of(bits.first(words - 1), is_full)) return false;

    std::ptrdiff_t* place = places_.room(count);
    for (std::size_t word = 0; word < words; ++word) {
      for (std::uint32_t left = bits[word]; left != 0; left &= left - 1) {
        *place++ = static_cast<std::ptrdiff_t>(word * kStep) + std::countr_zero(left);
      }
    }
    places = {places_.data(), place};
    kept = kept_.room(padded_size(count, cell_));
    gather_cells({cells, static_cast<std::uint32_t>(cell_ * 8)}, 0, places, kept_.data());
    return true;
  }

  std::span<const std::ptrdiff_t> places;  // In the strip.
  const std::uint8_t* kept = nullptr;

 private:
  const std::uint8_t* differences(const std::uint8_t* a, const std::uint8_t* b, std::size_t count) {
    std::uint8_t* out = kept_.room(padded_size(count, cell_));
    const std::size_t size = count * cell_;
    for (std::size_t i = 0; i < size; i += 8) {
      store_le(out + i, load_le<std::uint64_t>(a + i) ^ load_le<std::uint64_t>(b + i));
    }
    return out;
  }

  const Simd& simd_;
  std::size_t cell_;
  Scratch<std::uint32_t> bits_;
  Scratch<std::ptrdiff_t> places_;
  Scratch<std::uint8_t> kept_;
};

// The first of `axes` has each entry's row-major position in them all. Gives each its coordinate.
void spread_over(std::span<const std::uint32_t> axes, const Shape& shape, const EntryStrip& strip) {
  const std::span<std::ptrdiff_t> positions(strip.coordinates[axes[0]], strip.count);
  for (std::size_t level = axes.size(); --level > 0;) {
    const auto extent = static_cast<std::ptrdiff_t>(shape[axes[level]]);
    std::ptrdiff_t* out = strip.coordinates[axes[level]];
    for (std::ptrdiff_t& position : positions) {
      *out++ = std::exchange(position, position / extent) % extent;
    }
  }
}

}  // namespace

bool ZeroCodes::find(const View::Source& source) {
  const Descriptor& like = source.data().descriptor();
  const Quantization& scheme = *like.scheme();
  ScaleArrays stored = scales_of(source, whole_box(like.shape));
  std::size_t count = 1;
  if (stored.zero_points != nullptr && parameter_arrays(scheme)) {
    count = static_cast<std::size_t>(*parameter_count(like, scheme));
  } else {
    stored.scales.axes.assign(like.rank(), Offsets());
    for (Offsets& axis : stored.scales.axes) axis.append(1, 0);
    stored.scales.origin = 0;
  }

  const Memory codes = elements_of(source, whole_box(like.shape))->memory;
  stored.scales.memory = {cells_.room(count * codes.cell()), std::max(codes.width, 8U)};
  const auto zero_code = scheme_functions(scheme).zero_code;
  const auto* zero_points = static_cast<const std::uint8_t*>(stored.zero_points);
  bool all_zero_bits = true;
  for (std::size_t entry = 0; entry < count; ++entry) {
    const auto point = zero_points != nullptr ? load_le<std::uint32_t>(zero_points + entry * 4) : 0;
    const auto code = zero_code(like.type, {.zero_point = static_cast<std::int32_t>(point)});
    if (!code || !poll_stop_at(entry)) return false;
    all_zero_bits = all_zero_bits && *code == ElementBits{};
    store_element(cells_.data(), static_cast<std::int64_t>(entry), stored.scales.memory.width,
                  {(code->low ^ codes.sign) - codes.sign});
  }
  if (!all_zero_bits) input_ = Input{std::move(stored.scales)};
  return true;
}

EntryList::EntryList(const Execution& execution, const View::Source& source, const Input& input,
                     std::uint32_t width, const Input* zeros)
    : execution_(execution),
      shape_(source.data().descriptor().shape),
      input_(input),
      zeros_(zeros),
      width_(width) {
  if (!source.is_complete()) {
    indices_ = stored_indices(source);
    if (indices_->sorted.empty()) order_ = indices_->order;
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
      indices_(std::move(indices)) {}

bool EntryList::for_each(StripVisitor visit) const {
  return indices_ ? for_each_entry(visit) : for_each_element(visit);
}

bool EntryList::for_each_entry(StripVisitor visit) const {
  NonZeros non_zeros(execution_.simd, width_);
  std::optional<EntryPlaces> zero_places;
  if (zeros_ != nullptr) zero_places.emplace(zeros_->elements, shape_, indices_->count);
  Scratch<std::uint8_t> zeros;
  const auto visit_non_zeros = [&](const EntryStrip& strip) {
    if (zero_places) {
      gather_cells(zeros_->elements.memory, 0, zero_places->of(strip),
                   zeros.room(padded_size(strip.count, cell_size(width_))));
    }
    if (width_ == 0 || !non_zeros.find(strip.cells, zeros.data(), strip.count)) return visit(strip);
    for (std::ptrdiff_t* coordinates : strip.coordinates) {
      std::ptrdiff_t* next = coordinates;
      for (const std::ptrdiff_t place : non_zeros.places) *next++ = coordinates[place];
    }
    return non_zeros.places.empty() ||
           visit({non_zeros.places.size(), non_zeros.kept, strip.coordinates});
  };
  return for_each_stored(execution_.simd, *indices_, shape_, whole_box(shape_), input_,
                         visit_non_zeros);
}

bool EntryList::for_each_element(StripVisitor visit) const {
  // A strip takes in enough dimensions to pay for its calls.
  const std::span<const std::uint32_t> axes = order_;
  std::size_t taken = 1;
  while (taken < axes.size() && volume_of(axes.last(taken), shape_) < 2 * kStep) ++taken;
  const std::span<const std::uint32_t> outer = axes.first(axes.size() - taken);
  const std::span<const std::uint32_t> inner = axes.last(taken);
  Walk walk(execution_, shape_, Axes(outer), Axes(inner), input_.elements);
  walk.keep_order(kLongestStrip);
  Values values(execution_.simd, walk, input_);
  std::optional<Values> zeros;
  if (zeros_ != nullptr) zeros.emplace(execution_.simd, walk, *zeros_);
  NonZeros non_zeros(execution_.simd, width_);

  const std::size_t longest = std::min(walk.columns(), kLongestStrip);
  const std::size_t size = padded_size(longest, cell_size(width_));
  Scratch<std::uint8_t> cell_room;
  Scratch<std::ptrdiff_t> coordinate_room;
  std::uint8_t* room = cell_room.room(2 * size);
  EntryStrip strip;
  for (std::size_t k = 0; k < shape_.size(); ++k) {
    strip.coordinates.push_back(coordinate_room.room(shape_.size() * longest) + k * longest);
  }

  const auto visit_row = [&](const Tile& tile, std::size_t row) {
    const std::uint8_t* cells = values.read(row, {nullptr, tile.columns, room});
    if (cells == nullptr) return false;
    const auto* zero = zeros ? zeros->read(row, {nullptr, tile.columns, room + size}) : nullptr;
    const bool drops = non_zeros.find(cells, zero, tile.columns);
    strip.count = drops ? non_zeros.places.size() : tile.columns;
    strip.cells = drops ? non_zeros.kept : cells;
    if (strip.count == 0) return true;

    std::uint64_t rest = tile.row + row;
    for (std::size_t level = outer.size(); level-- > 0; rest /= shape_[outer[level]]) {
      std::fill_n(strip.coordinates[outer[level]], strip.count,
                  static_cast<std::ptrdiff_t>(rest % shape_[outer[level]]));
    }
    std::ptrdiff_t* columns = strip.coordinates[inner[0]];
    const auto first = static_cast<std::ptrdiff_t>(tile.column);
    if (drops) {
      for (const std::ptrdiff_t place : non_zeros.places) *columns++ = first + place;
    } else {
      std::iota(columns, columns + strip.count, first);
    }
    spread_over(inner, shape_, strip);
    return visit(strip);
  };
  return walk.for_each([&](const Tile& tile) {
    values.move_to(tile);
    if (zeros) zeros->move_to(tile);
    for (std::size_t row = 0; row < tile.rows; ++row) {
      if (!visit_row(tile, row)) return false;
    }
    return true;
  });
}

}  // namespace hurray::kernels
