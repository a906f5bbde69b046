// Small tensors, and their contents in a form that tests can compare.
#pragma once

#include <vector>

#include "hurray/tensor/relayout.hpp"
#include "support/support.hpp"

namespace hurray::test {

using Reals = std::vector<double>;

inline Tensor tensor_of(ElementType type, const Shape& shape, const Reals& values) {
  return *from_values(type, shape, std::vector<Number>(values.begin(), values.end()));
}

/// 1, 2, 3, … in row-major order.
inline Tensor counting(ElementType type, const Shape& shape) {
  Reals values(*element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i + 1);
  return tensor_of(type, shape, values);
}

inline Reals values_of(const Tensor& tensor, const ViewOptions& options = {}) {
  Reals values;
  for (const Number& value : *read_values(tensor, options)) values.push_back(to_double(value));
  return values;
}

inline Bytes bytes_of(const Tensor& tensor, std::size_t buffer = 0) {
  return {tensor.buffers[buffer].bytes().begin(), tensor.buffers[buffer].bytes().end()};
}

template <typename T = std::uint64_t>
std::vector<T> entries_of(const Tensor& tensor, std::size_t buffer) {
  std::vector<T> entries(tensor.buffers[buffer].size() / sizeof(T));
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i] = std::bit_cast<T>(load_entry<WireBits<T>>(tensor.buffers[buffer].bytes(), i));
  }
  return entries;
}

}  // namespace hurray::test
