// The value of one element under each scheme (ruling dequant-arithmetic). The plain path and the
// GPU kernels both call these, so the header needs nothing that device code lacks.
#pragma once

#include "hurray/core/compiler.hpp"

namespace hurray::formula {

/// NF4 and MXFP: `level` is the number that the code stands for.
HURRAY_HOST_DEVICE inline float scaled(float scale, float level) { return scale * level; }

/// The three affine schemes. `Integer` must hold the difference, as int64 always does.
template <typename Integer>
HURRAY_HOST_DEVICE float affine(float scale, Integer code, Integer zero_point) {
  return scaled(scale, static_cast<float>(code - zero_point));
}

}  // namespace hurray::formula
