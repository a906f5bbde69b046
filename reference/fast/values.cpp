#include "fast/values.hpp"

#include <utility>

#include "tensor/plain.hpp"

namespace hurray::kernels {

std::optional<Input> input_of(const Simd& simd, const View::Source& source, const Box& box,
                              std::optional<ElementType> type) {
  std::optional<Array> elements = elements_of(source, box);
  if (!elements) return std::nullopt;
  std::optional<Input> input = Input{std::move(*elements)};
  const Descriptor& stored = source.data().descriptor();
  if (!type || keeps_bits(stored, *type)) return input;
  if (find_info(stored.type) == nullptr || find_info(*type) == nullptr) return std::nullopt;
  if (*type == ElementType::Float8E8M0 && !source.is_complete()) return std::nullopt;
  if (stored.quantization) {
    input->parameters = scales_of(source, box);
    add_dequantizing(input->steps, simd, stored, input->parameters->zero_points != nullptr);
  }
  const ElementType from = stored.quantization ? ElementType::Float32 : stored.type;
  if (!add_conversion(input->steps, simd, from, *type)) input.reset();
  return input;
}

StripSource::StripSource(const Simd& simd, Grid grid, const Steps& steps)
    : grid_(std::move(grid)),
      steps_(steps),
      pairs_(grid_.memory.width == 4 && !steps_.empty() && steps_[0].loop == simd.decode),
      reader_(simd, grid_),
      converter_(steps_) {}

const std::uint8_t* StripSource::read(std::size_t row, Strip strip) {
  strip.in = reader_.stored(row, pairs_);
  strip.pairs_in = pairs_ && strip.in != nullptr;
  if (strip.in == nullptr) {
    const std::size_t size = padded_size(length(), grid_.memory.cell());
    strip.in = reader_.read(row, converter_.keeps_cells() ? strip.out : cells_.room(size));
  }
  strip.ahead = reader_.look_ahead(row, steps_.empty() ? nullptr : strip.in);
  return converter_(strip);
}

Scales::Scales(const Simd& simd, const Walk& walk, const ScaleArrays& arrays)
    : scales_(simd, walk.shared_grid(arrays.scales), parameter_steps(simd, arrays.scale_type)) {
  applied_.shift = scales_.grid().column_shift;
  if (arrays.zero_points == nullptr) return;
  zero_points_.emplace(simd, scales_.grid().in({arrays.zero_points, 32}),
                       parameter_steps(simd, ElementType::Int32));
}

void Scales::move_to(const Tile& tile) {
  scales_.move_to(tile);
  if (zero_points_) zero_points_->move_to(tile);
  held_ = SIZE_MAX;
}

const Applied* Scales::of(std::size_t row) {
  row >>= scales_.grid().row_shift;
  if (row == held_) return &applied_;
  const auto floats = [&](StripSource& source, Scratch<std::uint8_t>& room) {
    const std::size_t count = source.length();
    return source.read(row, {nullptr, count, room.room(padded_size(count, sizeof(float)))});
  };
  applied_.scales = floats(scales_, floats_[0]);
  if (zero_points_) applied_.zero_points = floats(*zero_points_, floats_[1]);
  if (applied_.scales == nullptr || (zero_points_ && applied_.zero_points == nullptr))
    return nullptr;
  held_ = row;
  return &applied_;
}

Values::Values(const Simd& simd, const Walk& walk, const Input& input)
    : elements_(simd, walk.grid(input.elements), input.steps) {
  if (input.parameters) scales_.emplace(simd, walk, *input.parameters);
}

void Values::move_to(const Tile& tile) {
  elements_.move_to(tile);
  if (scales_) scales_->move_to(tile);
}

const std::uint8_t* Values::read(std::size_t row, Strip strip) {
  if (scales_) {
    const Applied* applied = scales_->of(row);
    if (applied == nullptr) return nullptr;
    strip.applied = *applied;
  }
  return elements_.read(row, strip);
}

bool transfer(const Execution& execution, const Shape& shape, const Input& input,
              const Array& target) {
  const Simd& simd = execution.simd;
  // One step passes nothing on through the cache, so its strips can be longer.
  const std::size_t longest = input.steps.size() <= 1 ? 8 * kLongestStrip : kLongestStrip;
  const Walk walk(execution, shape, input.elements, target, {input.scales()}, longest);
  std::mutex shared_bytes;
  Grid written = walk.grid(target);
  written.memory.shared_bytes = &shared_bytes;
  const std::size_t cell = target.memory.cell();
  const bool stream = std::uint64_t{walk.rows()} * walk.columns() * cell >= execution.stream_bytes;
  return walk.share(std::max(cell, input.elements.memory.cell()), [&](Walk::EachTile each_tile) {
    Values values(simd, walk, input);
    Writer writer(simd, written, input.steps, stream);
    return each_tile([&](const Tile& tile) {
      values.move_to(tile);
      writer.move_to(tile);
      for (std::size_t row = 0; row < tile.rows; ++row) {
        const std::uint8_t* cells = values.read(row, writer.room(row));
        if (cells == nullptr) return false;
        writer.write(cells);
      }
      return true;
    });
  });
}

}  // namespace hurray::kernels
