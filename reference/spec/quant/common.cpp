#include "hurray/quant/common.hpp"

namespace hurray {

std::string name(Scheme scheme) {
  for (const SchemeInfo& info : kSchemes) {
    if (info.scheme == scheme) return std::string(info.name);
  }
  return is_private(scheme) ? "private-extension" : "unknown";
}

Checked Grouping::count(const Shape& shape) const {
  if (by == By::Tensor) return 1;
  if (by == By::Channel) return shape[axis];
  Shape blocks = shape;
  blocks[axis] = ceil_div(shape[axis], block_size);
  return volume(blocks);
}

std::uint64_t Grouping::entry(const Shape& shape, const Index& index) const {
  if (by == By::Tensor) return 0;
  if (by == By::Channel) return index[axis];
  std::uint64_t outer = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (k != axis) outer = outer * shape[k] + index[k];
  }
  return outer * ceil_div(shape[axis], block_size) + index[axis] / block_size;
}

}  // namespace hurray
