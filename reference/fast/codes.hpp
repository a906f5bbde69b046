// The schemes' constants as the inner loops want them, taken from the plain path's own functions.
#pragma once

#include "fast/simd.hpp"
#include "hurray/tensor/quantize.hpp"

namespace hurray::kernels {

/// Of a storage type that the scheme allows. Null if it has more than 8 bits.
const Codes* codes_for(Scheme scheme, ElementType storage);

ScaleRule scale_rule(const QuantizeSpec& spec, const Codes& codes);

}  // namespace hurray::kernels
