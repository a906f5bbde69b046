// The arithmetic of the three affine schemes: value = scale * (code - zero_point).
#pragma once

#include "hurray/quant/common.hpp"

namespace hurray {

/// The Formula of the per-tensor, per-channel and per-block schemes.
struct Affine {
  /// Subtracts in int64, rounds to float32 and multiplies once (ruling dequant-arithmetic).
  static float dequantize(ElementType storage, ElementBits code, Parameters parameters);

  /// The least scale that `scale_type` holds and that spans `range`; 1 if the range is only zero.
  /// Symmetric signed codes leave out the most negative one. 32-bit codes span only 2^22, since
  /// float32 arithmetic could not tell more apart.
  static Result<Parameters> choose(ElementType storage, ValueRange range, bool symmetric,
                                   ElementType scale_type);

  /// Symmetric, with the most negative code for the value of largest magnitude, as in ggml's Q4_0.
  /// The scale is the nearest that is not zero, and is negative if that value is positive.
  static Result<Parameters> choose_full_range(ElementType storage, ValueRange range,
                                              ElementType scale_type);

  /// The nearest code, ties to even, saturating. Fails for NaN and infinity.
  static Result<ElementBits> quantize(ElementType storage, float value, Parameters parameters);

  /// The code that stands for zero, if the zero point is one.
  static std::optional<ElementBits> zero_code(ElementType storage, Parameters parameters);
};

}  // namespace hurray
