// quantize(): the pipeline twice over, to measure each group and to encode it. A tile that holds
// whole groups does both while it is in the cache.
#include <algorithm>
#include <mutex>
#include <utility>

#include "fast/fast.hpp"
#include "fast/stored_entries.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace hurray::kernels {
namespace {

// The ranges of some groups, and the parameters that follow from them.
class Groups {
 public:
  Ranges reset(std::size_t count) {
    count_ = count;
    std::fill_n(highs_.room(count), count + kLanes, 0);
    std::fill_n(lows_.room(count), count + kLanes, 0U);
    return ranges();
  }

  Ranges ranges() const { return {highs_.data(), lows_.data()}; }
  std::size_t count() const { return count_; }

  // Nothing for a range that the plain path must judge.
  std::optional<Applied> choose(const Simd& simd, const ScaleRule& rule, std::uint32_t shift) {
    const bool has_zero_points = rule.kind == ScaleRule::Kind::Asymmetric;
    float* zero_points = has_zero_points ? zero_points_.room(count_) : nullptr;
    if (!simd.choose(rule, ranges(), count_, scales_.room(count_), zero_points))
      return std::nullopt;
    return Applied{scales_.data(), zero_points, shift};
  }

 private:
  std::size_t count_ = 0;
  Scratch<std::int32_t> highs_;
  Scratch<std::uint32_t> lows_;
  Scratch<float> scales_;
  Scratch<float> zero_points_;
};

Steps from_float32(const Simd& simd, ElementType type) {
  Steps steps;
  add_conversion(steps, simd, ElementType::Float32, type);
  return steps;
}

// Gives `result` the parameters that follow from the ranges of `all` its groups.
bool store_chosen(const Execution& execution, const ScaleRule& rule, Groups& all, Tensor& result) {
  const std::optional<Applied> chosen = all.choose(execution.simd, rule, 0);
  if (!chosen) return false;
  if (std::holds_alternative<PerTensorAffine>(*result.descriptor.scheme())) {
    const auto first = [](const void* floats) { return *static_cast<const float*>(floats); };
    const float zero_point = chosen->zero_points != nullptr ? first(chosen->zero_points) : 0;
    result.descriptor.quantization = QuantizationSection{
        PerTensorAffine{first(chosen->scales), static_cast<std::int32_t>(zero_point)}};
    return true;
  }
  const Shape count{all.count()};
  const auto store = [&](const void* floats, const void* out, ElementType type) {
    const Input input{packed_array({floats, 32}, count), {}, from_float32(execution.simd, type)};
    return transfer(execution, count, input, packed_array({out, find_info(type)->bits}, count));
  };
  const ScaleArrays stored = scales_of(result);
  return store(chosen->scales, stored.scales.memory.base, stored.scale_type) &&
         (chosen->zero_points == nullptr ||
          store(chosen->zero_points, stored.zero_points, ElementType::Int32));
}

// A Converter and a Writer, for one thread.
class StripSink {
 public:
  StripSink(const Simd& simd, Grid grid, Steps steps)
      : grid_(std::move(grid)),
        steps_(std::move(steps)),
        converter_(steps_),
        writer_(simd, grid_, steps_) {}
  StripSink(const StripSink&) = delete;
  StripSink& operator=(const StripSink&) = delete;

  void move_to(const Tile& tile) { writer_.move_to(tile); }

  bool write(std::size_t row, const void* floats, const Applied& applied = {}) {
    Strip strip = writer_.room(row);
    strip.in = static_cast<const std::uint8_t*>(floats);
    strip.applied = applied;
    strip.ahead = strip.count * sizeof(float);  // The next strip arrives while this is encoded.
    const std::uint8_t* cells = converter_(strip);
    if (cells != nullptr) writer_.write(cells);
    return cells != nullptr;
  }

 private:
  Grid grid_;
  Steps steps_;
  Converter converter_;
  Writer writer_;
};

// One conversion. It is shared between threads.
class Quantizer {
 public:
  Quantizer(const Execution& execution, const Input& input, const QuantizeSpec& spec,
            Tensor& result, const Array& codes)
      : execution_(execution),
        simd_(execution.simd),
        input_(input),
        result_(result),
        rule_(scale_rule(spec)),
        encoding_(quantizing_steps(simd_, spec)),
        parameters_(scales_of(result)),
        walk_(execution, result.descriptor.shape, input.elements, codes,
              {input.scales(), &parameters_.scales}),
        codes_(walk_.grid(codes)) {
    codes_.memory.shared_bytes = &mutex_;
    walk_.hold_groups(parameters_.scales);
  }

  bool run(std::size_t group_count) {
    const Grid groups = walk_.shared_grid(parameters_.scales);
    const Tile all = groups.entries({0, walk_.rows(), 0, walk_.columns()});
    // A tensor's only scale is in its descriptor, which no tile writes.
    if (all.rows * all.columns == group_count && result_.buffers.size() > 1) {
      return in_one_pass(groups);
    }
    Groups measured;
    return measure_all(groups, measured.reset(group_count)) &&
           store_chosen(execution_, rule_, measured, result_) && encode_all();
  }

 private:
  using Rows = std::span<const std::uint8_t* const>;

  // Gives `take` each row of a tile's groups, measured, with its number and its strips of floats.
  class Measurer {
   public:
    Measurer(const Quantizer& job, const Grid& grid)
        : simd_(job.simd_), grid_(grid), values_(job.simd_, job.walk_, job.input_) {}

    bool measure(const Tile& tile, FunctionRef<bool(std::size_t, Groups&, Rows)> take) {
      values_.move_to(tile);
      const std::size_t height = std::size_t{1} << grid_.row_shift;
      const std::size_t pitch = pitch_for(tile.columns, sizeof(float));
      std::uint8_t* room = floats_.room(std::min(height, tile.rows) * pitch);
      for (std::size_t first = 0; first < tile.rows; first += height) {
        const Ranges ranges = groups_.reset(grid_.entries(tile).columns);
        rows_.resize(std::min(height, tile.rows - first));
        for (std::size_t i = 0; i < rows_.size(); ++i) {
          rows_[i] = values_.read(first + i, {nullptr, tile.columns, room + i * pitch});
          if (rows_[i] == nullptr) return false;
          simd_.measure(rows_[i], tile.columns, grid_.column_shift, ranges);
        }
        if (!take(first >> grid_.row_shift, groups_, rows_)) return false;
      }
      return true;
    }

   private:
    const Simd& simd_;
    const Grid& grid_;
    Values values_;
    Groups groups_;
    Scratch<std::uint8_t> floats_;
    SmallVector<const std::uint8_t*, 1> rows_;
  };

  bool in_one_pass(const Grid& grid) const {
    return walk_.share(sizeof(float), [&](Walk::EachTile each_tile) {
      Measurer measurer(*this, grid);
      StripSink codes(simd_, codes_, encoding_);
      StripSink scales(simd_, grid, from_float32(simd_, parameters_.scale_type));
      std::optional<StripSink> zero_points;
      if (parameters_.zero_points != nullptr) {
        zero_points.emplace(simd_, grid.in({parameters_.zero_points, 32}),
                            from_float32(simd_, ElementType::Int32));
      }
      const auto encode = [&](std::size_t row, Groups& groups, Rows floats) {
        const std::optional<Applied> applied = groups.choose(simd_, rule_, grid.column_shift);
        bool fine = applied && scales.write(row, applied->scales) &&
                    (!zero_points || zero_points->write(row, applied->zero_points));
        for (std::size_t i = 0; fine && i < floats.size(); ++i) {
          fine = codes.write((row << grid.row_shift) + i, floats[i], *applied);
        }
        return fine;
      };
      return each_tile([&](const Tile& tile) {
        codes.move_to(tile);
        scales.move_to(tile);
        if (zero_points) zero_points->move_to(tile);
        return measurer.measure(tile, encode);
      });
    });
  }

  // Any thread may meet any group. Maxima merge in any order.
  bool measure_all(const Grid& grid, Ranges all) {
    return walk_.share(sizeof(float), [&](Walk::EachTile each_tile) {
      Measurer measurer(*this, grid);
      TileSide columns(grid.columns, SIZE_MAX);
      return each_tile([&](const Tile& tile) {
        const Tile entries = grid.entries(tile);
        columns.move_to(entries.column, entries.columns);
        return measurer.measure(tile, [&](std::size_t row, Groups& groups, Rows /*floats*/) {
          const Ranges found = groups.ranges();
          const Ranges kept = all.from(static_cast<std::size_t>(grid.rows[entries.row + row]));
          const std::span<const std::ptrdiff_t> places = columns.table();
          const std::lock_guard lock(mutex_);
          for (std::size_t i = 0; i < places.size(); ++i) {
            kept.highs[places[i]] = std::max(kept.highs[places[i]], found.highs[i]);
            kept.lows[places[i]] = std::max(kept.lows[places[i]], found.lows[i]);
          }
          return true;
        });
      });
    });
  }

  bool encode_all() const {
    const ScaleArrays chosen = scales_of(result_);
    return walk_.share(sizeof(float), [&](Walk::EachTile each_tile) {
      Values values(simd_, walk_, input_);
      Scales scales(simd_, walk_, chosen);
      StripSink codes(simd_, codes_, encoding_);
      Scratch<std::uint8_t> scratch;
      return each_tile([&](const Tile& tile) {
        values.move_to(tile);
        scales.move_to(tile);
        codes.move_to(tile);
        std::uint8_t* room = scratch.room(padded_size(tile.columns, sizeof(float)));
        for (std::size_t row = 0; row < tile.rows; ++row) {
          const std::uint8_t* floats = values.read(row, {nullptr, tile.columns, room});
          const Applied* applied = scales.of(row);
          if (floats == nullptr || applied == nullptr || !codes.write(row, floats, *applied)) {
            return false;
          }
        }
        return true;
      });
    });
  }

  const Execution& execution_;
  const Simd& simd_;
  const Input& input_;
  Tensor& result_;
  ScaleRule rule_;
  Steps encoding_;
  ScaleArrays parameters_;
  Walk walk_;
  Grid codes_;
  std::mutex mutex_;
};

// The plain path takes a value to float64 and then to float32, which rounds a 64-bit integer twice.
std::optional<Input> float32_input(const Simd& simd, const View::Source& source) {
  using enum ElementType;
  const Descriptor& like = source.data().descriptor();
  const ElementType first = like.type == Int64 || like.type == UInt64 ? Float64 : Float32;
  std::optional<Input> input = input_of(simd, source, whole_box(like.shape), first);
  if (input) add_conversion(input->steps, simd, first, Float32);
  return input;
}

// Quantizes the float32 values of `input`, which are all of `tensor`, into a dense `layout`.
std::optional<Tensor> quantize_dense(const Execution& execution, const Tensor& tensor,
                                     const Input& input, const QuantizeSpec& spec,
                                     const Elements& codes, const Layout& layout,
                                     std::size_t groups, Budget& budget) {
  std::optional<Tensor> result(std::in_place);
  std::optional<Array> target;
  if (execution.place(*result, codes, layout, tensor, budget)) target = elements_of(*result);
  if (!target || !Quantizer(execution, input, spec, *result, *target).run(groups)) result.reset();
  return result;
}

// Room for `codes` and their parameters, beside the indices of a sparse `tensor`.
std::optional<Tensor> with_indices_of(const Tensor& tensor, const Elements& codes, Budget& budget) {
  const Descriptor& like = tensor.descriptor;
  Result<Descriptor> described = describe(codes, like.layout);
  if (!described) return std::nullopt;
  Tensor result{std::move(*described)};
  for (BufferHandle& handle : result.descriptor.buffers) {
    const std::size_t i = result.buffers.size();
    const bool is_index = i > 0 && i < layout_buffer_count(like.layout, like.rank());
    if (!is_index && !budget.spend(handle.byte_size)) return std::nullopt;
    Result<Buffer> buffer = is_index ? tensor.buffers[i] : Buffer::allocate(handle.byte_size);
    if (!buffer) return std::nullopt;
    handle.byte_size = buffer->size();
    result.buffers.push_back(std::move(*buffer));
  }
  return result;
}

// Quantizes the entries of a sparse `source` into `result`, which has the same indices.
bool quantize_entries(const Execution& execution, const View::Source& source, const Input& input,
                      const QuantizeSpec& spec, std::size_t groups, Tensor& result) {
  const Simd& simd = execution.simd;
  const Shape& shape = result.descriptor.shape;
  const StoredIndices indices = stored_indices(source);
  const ScaleArrays numbers = scales_of(result);
  EntryPlaces group_of(numbers.scales, shape, indices.count);
  Groups all;
  const auto measure = [&, ranges = all.reset(groups)](const EntryStrip& strip) {
    const std::uint8_t* cell = strip.cells;
    for (const std::ptrdiff_t group : group_of.of(strip)) {
      const auto bits = load_le<std::uint32_t>(std::exchange(cell, cell + sizeof(float)));
      ranges.highs[group] = std::max(ranges.highs[group], static_cast<std::int32_t>(bits));
      ranges.lows[group] = std::max(ranges.lows[group], bits);
    }
    return true;
  };
  if (!for_each_stored(simd, indices, shape, whole_box(shape), input, measure) ||
      !store_chosen(execution, scale_rule(spec), all, result)) {
    return false;
  }

  const ScaleArrays chosen = scales_of(result);
  EntryScales scales(simd, chosen, shape, indices.count);
  const Steps steps = quantizing_steps(simd, spec);
  Converter encode(steps);
  Scratch<std::uint8_t> cells;
  const Memory out(result.buffers[0].address(), find_info(spec.storage_type())->bits);
  return map_stored(simd, source, input, out, [&](const EntryStrip& strip) {
    const std::optional<Applied> applied = scales.of(strip);
    std::uint8_t* room = cells.room(padded_size(strip.count, sizeof(float)));
    return applied ? encode({strip.cells, strip.count, room, *applied}) : nullptr;
  });
}

}  // namespace

std::optional<Tensor> fast_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                                    const Execution& execution) {
  const Descriptor& like = tensor.descriptor;
  const Addressing to = addressing(spec.layout);
  if (addressing(like.layout) == Addressing::Virtual || to == Addressing::Virtual ||
      is_empty(like.shape) || !require_real(tensor)) {
    return std::nullopt;
  }
  Budget budget(execution.options);
  const Result<SourcePtr> opened = open_for_visiting(tensor, execution.options, budget);
  if (!opened) return std::nullopt;
  const View::Source& source = **opened;
  const std::optional<Input> input = float32_input(execution.simd, source);
  Result<LogicalQuantization> logical = plan_quantization(spec, like.shape);
  if (!input || !logical) return std::nullopt;
  const Result<std::size_t> groups =
      budget.spend_on(grouping(logical->scheme).count(like.shape), kBytesToChoose);
  if (!groups) return std::nullopt;

  const Elements codes{retyped(like, spec.storage_type()), std::move(*logical),
                       source.is_complete(), kNoElements};
  if (codes.complete && to == Addressing::Dense) {
    return quantize_dense(execution, tensor, *input, spec, codes, spec.layout, *groups, budget);
  }

  // Otherwise the codes are made in memory of our own, and then laid out.
  ViewOptions options = execution.options;
  options.sequence_lengths = *sequences_of(source, options);
  const Execution aside = execution.with(options, {});
  std::optional<Tensor> made;
  if (codes.complete) {
    made = quantize_dense(aside, tensor, *input, spec, codes, RowMajor{}, *groups, budget);
  } else if (budget.work(*groups)) {
    made = with_indices_of(tensor, codes, budget);
    if (made && !quantize_entries(aside, source, *input, spec, *groups, *made)) made.reset();
  }
  if (!made) return std::nullopt;
  return lay_out_codes(execution.with(options, execution.into), tensor, *made, spec.layout,
                       codes.quantization->slot_scale_type, budget);
}

}  // namespace hurray::kernels
