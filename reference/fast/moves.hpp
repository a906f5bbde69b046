// The two ways in which a fast relayout moves elements.
#pragma once

#include "fast/execution.hpp"
#include "tensor/source.hpp"

namespace hurray::kernels {

struct Move {
  const Execution& execution;
  const View::Source& source;
  const Tensor& target;
  std::size_t size;  ///< Of an element, in bytes.

  const Shape& shape() const { return target.descriptor.shape; }
  std::uint64_t bytes() const { return *element_count(shape()) * size; }
  bool streams() const { return bytes() >= execution.stream_bytes; }

  /// Where an element is, in bytes from in() and out(). The plain path works these out.
  std::ptrdiff_t in_offset(const Index& index) const;
  std::ptrdiff_t out_offset(const Index& index) const;

  const std::uint8_t* in() const { return source.data().at(0).base; }
  std::uint8_t* out() const {
    return target.buffers[0].writable_bytes().data() + target.descriptor.byte_offset;
  }
};

/// Between layouts that are made of boxes with fixed strides: all but the curves.
bool move_boxes(const Move& move);

/// Between row-major and Morton or Hilbert, in either direction.
bool move_curve(const Move& move);

}  // namespace hurray::kernels
