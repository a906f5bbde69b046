#pragma once

#include "fast/simd.hpp"
#include "hurray/quant/common.hpp"

namespace hurray::kernels {

/// Null for a type of more than 8 bits, and for float8_e8m0.
const Codes* codes_of(ElementType type);

/// As codes_of(), for a quantized tensor's storage.
const Codes* codes_of(ElementType storage, Scheme scheme);

/// The least and greatest finite values of a bool, an integer, or a signed float up to float64.
Bounds bounds_of(ElementType type);

}  // namespace hurray::kernels
