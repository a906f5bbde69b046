// The middle of the pipeline: the inner loops that take one type's cells to another's, chosen at
// run time. Every type has a way to and from float32 or float64, so none needs a loop for each
// pair.
#pragma once

#include <optional>

#include "fast/scratch.hpp"
#include "hurray/tensor/quantize.hpp"

namespace hurray::kernels {

/// Empty if the cells stay as they are.
using Steps = SmallVector<Step, 6>;

/// Appends the steps that give what encode_element() makes of decode_element(), or none if the two
/// public types are the same. False for a pair that is left to the plain path.
bool add_conversion(Steps& steps, const Simd& simd, ElementType from, ElementType to);

/// Appends the steps from a quantized tensor's codes to float32.
void add_dequantizing(Steps& steps, const Simd& simd, const Descriptor& quantized,
                      bool has_zero_points);

/// From finite float32 values to the codes of `spec`.
Steps quantizing_steps(const Simd& simd, const QuantizeSpec& spec);

ScaleRule scale_rule(const QuantizeSpec& spec);

/// From stored scales, or int32 zero points, to float32. They refuse a scale that is reserved or
/// not finite, and a zero point too large for exact differences.
Steps parameter_steps(const Simd& simd, ElementType stored);

/// Runs steps over strips. Each thread has its own.
class Converter {
 public:
  explicit Converter(const Steps& steps);

  /// Whether the cells that come out are those that went in.
  bool keeps_cells() const { return writers_ == 0; }

  /// Where the result is: `strip.out`, or else `strip.in`. Null if a step refused.
  const std::uint8_t* operator()(const Strip& strip);

 private:
  const Steps& steps_;
  std::size_t writers_;
  std::array<Scratch<std::uint8_t>, 2> between_;
};

}  // namespace hurray::kernels
