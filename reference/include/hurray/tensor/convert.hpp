// A tensor's values in another element type: the whole as a new tensor, or a box of it in the
// caller's memory.
#pragma once

#include <span>

#include "hurray/tensor/slice.hpp"
#include "hurray/tensor/view.hpp"

namespace hurray {

/// A tensor of `type` in `layout`. Each value is dequantized, and then rounded as encode_element()
/// does; a value that `type` cannot hold is an error that names the element. Elements that have
/// that type already, and are not quantized, keep their bits, and those that are not stored become
/// zero bits. Converting uint8 to bool packs an array of flags, and the reverse unpacks it.
Result<Tensor> convert(const Tensor& tensor, ElementType type, const Layout& layout = RowMajor{},
                       const ViewOptions& options = {});

/// As convert(), in the caller's memory. relayout_into() says how `buffers` are used.
Result<Tensor> convert_into(std::span<const Buffer> buffers, const Tensor& tensor, ElementType type,
                            const Layout& layout = RowMajor{}, const ViewOptions& options = {});

/// A range of indices for each of a tensor's first dimensions. The other dimensions are whole, so
/// `{{7, 1}}` is row 7 of a matrix.
using Box = PerDimension<Range>;

/// The counts of `box` in a tensor of `shape`. Fails unless it lies inside.
Result<Shape> box_shape(const Shape& shape, const Box& box);

/// Writes the elements in `box` to the start of `out`, in row-major order and converted as by
/// convert(). It reads only those elements and their scales, so its time grows with the box, and it
/// touches no other part of a mapped file. `out` needs no alignment, must have packed_size() bytes
/// for the box and must not overlap the tensor. After an error its contents are unspecified. Only
/// `path` and `threads` are taken from `options`: the view has the rest.
Status read_box(MutableByteSpan out, const View& view, const Box& box,
                ElementType type = ElementType::Float32, const ViewOptions& options = {});

/// Opens a View and reads one box. Opening scans the index data of a sparse or paged tensor, so
/// keep a View to read many.
inline Status read_box(MutableByteSpan out, const Tensor& tensor, const Box& box,
                       ElementType type = ElementType::Float32, const ViewOptions& options = {}) {
  HURRAY_ASSIGN(const View view, View::open(tensor, options));
  return read_box(out, view, box, type, options);
}

}  // namespace hurray
