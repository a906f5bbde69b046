// Schemes for a copy or a view of a tensor, in which things have other places.
#pragma once

#include "hurray/quant/quantization.hpp"

namespace hurray {

/// The same scheme with its parameters in other buffers.
Quantization with_buffers(Quantization quantization, std::uint32_t scale_buffer,
                          std::uint32_t zero_point_buffer);

/// The same scheme along another axis.
Quantization with_axis(Quantization quantization, std::uint32_t axis);

}  // namespace hurray
