// What taking a part of a tensor needs: for slice(), compacted() and the boxes of a file.
#pragma once

#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// How far apart the parameters of neighbouring elements are along each dimension, or along a
/// block axis, those of neighbouring blocks (ruling scale-order).
inline Strides parameter_strides(const Grouping& groups, const Shape& shape) {
  Strides strides(shape.size());
  if (groups.by == Grouping::By::Tensor) return strides;
  strides[groups.axis] = 1;
  if (groups.by == Grouping::By::Channel) return strides;
  std::uint64_t step = ceil_div(shape[groups.axis], groups.block_size);
  for (std::size_t k = shape.size(); k-- > 0;) {
    if (k == groups.axis) continue;
    strides[k] = static_cast<std::int64_t>(step);
    step *= shape[k];
  }
  return strides;
}

/// The elements of strided host memory, packed in row-major order. The shape has some.
Result<Buffer> row_major_copy(const std::uint8_t* first, const Shape& shape, const Strided& layout,
                              std::uint32_t width);

}  // namespace hurray
