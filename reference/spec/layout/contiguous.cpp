#include "hurray/layout/contiguous.hpp"

#include "layout/rules.hpp"

namespace hurray {

Result<Extent> RowMajor::extent(const Shape& shape) { return contiguous_extent(shape); }
Result<Extent> ColumnMajor::extent(const Shape& shape) { return contiguous_extent(shape); }

std::int64_t RowMajor::offset(const Shape& shape, const Index& index) {
  return static_cast<std::int64_t>(row_major_position(shape, index));
}

std::int64_t ColumnMajor::offset(const Shape& shape, const Index& index) {
  std::uint64_t offset = 0;
  for (std::size_t k = shape.size(); k-- > 0;) offset = offset * shape[k] + index[k];
  return static_cast<std::int64_t>(offset);
}

// The products are unsigned: they may wrap for an empty shape, whose strides address nothing.

Strides RowMajor::strides(const Shape& shape) {
  Strides strides(shape.size());
  std::uint64_t stride = 1;
  for (std::size_t k = shape.size(); k-- > 0; stride *= shape[k]) {
    strides[k] = static_cast<std::int64_t>(stride);
  }
  return strides;
}

Strides ColumnMajor::strides(const Shape& shape) {
  Strides strides(shape.size());
  std::uint64_t stride = 1;
  for (std::size_t k = 0; k < shape.size(); stride *= shape[k++]) {
    strides[k] = static_cast<std::int64_t>(stride);
  }
  return strides;
}

}  // namespace hurray
