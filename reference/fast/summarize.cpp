// Each batch is summed wherever its tile has it, and the batches are merged in order afterwards.
#include <mutex>

#include "core/order.hpp"
#include "fast/fast.hpp"
#include "fast/stored_entries.hpp"

namespace hurray::kernels {

std::optional<Summary> fast_summarize(const View::Source& source, const Execution& execution) {
  const Descriptor& like = source.data().descriptor();
  const ElementTypeInfo* info = find_info(like.type);
  // The values that a sparse tensor stores are one line.
  const std::optional<std::uint64_t> nnz = layout_nnz(like.layout);
  const Shape shape = nnz ? Shape{*nnz} : like.shape;
  if (info == nullptr || is_empty(shape)) return std::nullopt;
  const bool is_complex = info->category == TypeCategory::Complex;
  const std::size_t cell = is_complex ? 16 : 8;
  const Simd& simd = execution.simd;
  const auto summarize = is_complex ? simd.summarize_complex : simd.summarize;
  auto input = input_of(simd, source, whole_box(like.shape),
                        is_complex ? ElementType::Complex128 : ElementType::Float64);
  if (!input) return std::nullopt;
  Scratch<double> dequantized;
  if (nnz && input->parameters) {  // The scales go by index, so they are applied beforehand.
    if (!Budget(execution.options).spend_on(*nnz, sizeof(double))) return std::nullopt;
    const Memory line(dequantized.room(static_cast<std::size_t>(*nnz)), 64);
    if (!map_stored(simd, source, *input, line,
                    [](const EntryStrip& strip) { return strip.cells; }))
      return std::nullopt;
    input = Input{packed_array(line, shape)};
  }

  const Axes axes = axes_in_order(shape.size());
  const std::span<const std::uint32_t> all = axes;
  const std::size_t outer = first_axis_of_line(shape);
  Walk walk(execution, shape, Axes(all.first(outer)), Axes(all.subspan(outer)), input->elements);
  walk.widen_tiles(kBatchSize);
  const auto per_line = static_cast<std::size_t>(ceil_div(walk.columns(), kBatchSize));
  if (!Budget(execution.options).spend_on(walk.rows() * per_line, sizeof(Moments)))
    return std::nullopt;
  std::vector<Moments> batches(walk.rows() * per_line);
  Summary summary;
  std::mutex merging;
  const bool done = walk.share(cell, [&](Walk::EachTile each_tile) {
    Values values(simd, walk, *input);
    Scratch<std::uint8_t> scratch;
    Tally tally;
    const bool fine = each_tile([&](const Tile& tile) {
      values.move_to(tile);
      std::uint8_t* room = scratch.room(padded_size(tile.columns, cell));
      for (std::size_t row = 0; row < tile.rows; ++row) {
        const std::uint8_t* doubles = values.read(row, {nullptr, tile.columns, room});
        if (doubles == nullptr) return false;
        for (std::size_t i = 0; i < tile.columns; i += kBatchSize) {
          const std::size_t count = std::min(kBatchSize, tile.columns - i);
          const Summary batch = summarize(doubles + i * cell, count);
          batches[(tile.row + row) * per_line + (tile.column + i) / kBatchSize] = batch.moments;
          tally.merge(batch.tally);
        }
      }
      return true;
    });
    const std::lock_guard lock(merging);
    summary.tally.merge(tally);
    return fine;
  });
  if (!done) return std::nullopt;
  for (const Moments& batch : batches) summary.moments.merge(batch);
  return summary;
}

}  // namespace hurray::kernels
