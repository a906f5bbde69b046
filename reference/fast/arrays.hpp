// Where the elements of a box lie, and their scales. The strides are learnt by asking the plain
// path for a few offsets, so no layout's addressing is written a second time.
#pragma once

#include <optional>
#include <vector>

#include "fast/cells.hpp"
#include "fast/offsets.hpp"
#include "hurray/tensor/convert.hpp"
#include "tensor/source.hpp"

namespace hurray::kernels {

using Axes = PerDimension<std::uint32_t>;

/// The product of some extents.
std::size_t volume_of(std::span<const std::uint32_t> group, const Shape& shape);

/// The element at `index` of the box is at `origin` plus each `axes[k][index[k]]`.
struct Array {
  Memory memory;
  std::ptrdiff_t origin = 0;
  std::vector<Offsets> axes = {};
  std::vector<std::unique_ptr<std::ptrdiff_t[]>> tables = {};  ///< Those of the digits.
  const Hilbert* curve = nullptr;  ///< If set, that sum is a Morton code to translate.

  /// Through the dimensions `group` of a box of `shape`, with the last of them fastest.
  Offsets along(std::span<const std::uint32_t> group, const Shape& shape) const;

  /// Grows with the distance between the first two indices of a dimension, and is greatest if
  /// they coincide.
  std::size_t pitch(std::uint32_t axis) const;
};

/// The parameters of each element of a box.
struct ScaleArrays {
  Array scales;
  ElementType scale_type;
  const void* zero_points;  ///< int32 at the same offsets as the scales, or null.
};

Box whole_box(const Shape& shape);

/// Nothing for a layout or a width that is left to the plain path. The tensor has elements, and
/// outlives the result. Of a sparse one it is the stored values, along one dimension.
std::optional<Array> elements_of(const View::Source& source, const Box& box);
std::optional<Array> elements_of(const Descriptor& dense, const void* first, const Box& box);

/// All of a tensor that we have made, in a dense layout.
std::optional<Array> elements_of(const Tensor& made);

/// For a quantized tensor.
ScaleArrays scales_of(const View::Source& source, const Box& box);
ScaleArrays scales_of(const Tensor& made);

/// Row-major.
Array packed_array(const Memory& memory, const Shape& shape);

}  // namespace hurray::kernels
