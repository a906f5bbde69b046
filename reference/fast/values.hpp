// Gathering and converting together: the strips of a tensor, as cells of the type that is wanted.
#pragma once

#include "fast/steps.hpp"
#include "fast/strips.hpp"

namespace hurray::kernels {

/// A box of a tensor, and the steps to the cells that are wanted of it.
struct Input {
  Array elements;
  std::optional<ScaleArrays> parameters = {};  ///< If the steps dequantize.
  Steps steps = {};

  const Array* scales() const { return parameters ? &parameters->scales : nullptr; }
};

/// The elements as convert() makes them for `type`, or with no type as they are stored. Nothing for
/// what is left to the plain path.
std::optional<Input> input_of(const Simd& simd, const View::Source& source, const Box& box,
                              std::optional<ElementType> type);

/// A Reader and a Converter, for one thread.
class StripSource {
 public:
  StripSource(const Simd& simd, Grid grid, const Steps& steps);
  StripSource(const StripSource&) = delete;
  StripSource& operator=(const StripSource&) = delete;

  const Grid& grid() const { return grid_; }
  std::size_t length() const { return reader_.length(); }
  void move_to(const Tile& tile) { reader_.move_to(tile); }

  /// The converted cells of a row: in `strip.out`, or where they lay. Null if a step refused.
  const std::uint8_t* read(std::size_t row, Strip strip);

 private:
  Grid grid_;
  Steps steps_;
  bool pairs_;  // Whether the first step takes 4-bit codes as they are stored.
  Reader reader_;
  Converter converter_;
  Scratch<std::uint8_t> cells_;
};

/// The parameters of each strip, for one thread.
class Scales {
 public:
  Scales(const Simd& simd, const Walk& walk, const ScaleArrays& arrays);

  void move_to(const Tile& tile);

  /// Null for parameters that the plain path must judge.
  const Applied* of(std::size_t row);

 private:
  StripSource scales_;
  std::optional<StripSource> zero_points_;
  std::array<Scratch<std::uint8_t>, 2> floats_;
  std::size_t held_ = SIZE_MAX;  // The row of entries that `applied_` has.
  Applied applied_;
};

/// The strips of an Input, for one thread.
class Values {
 public:
  Values(const Simd& simd, const Walk& walk, const Input& input);

  void move_to(const Tile& tile);

  /// As StripSource::read().
  const std::uint8_t* read(std::size_t row, Strip strip);

 private:
  StripSource elements_;
  std::optional<Scales> scales_;
};

/// Sends a whole box of `shape` through the pipeline. False if it was refused or stopped.
bool transfer(const Execution& execution, const Shape& shape, const Input& input,
              const Array& target);

}  // namespace hurray::kernels
