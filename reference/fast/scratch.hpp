#pragma once

#include <cstddef>
#include <memory>

#include "fast/simd.hpp"

namespace hurray::kernels {

/// Uninitialised working memory, which is allocated when it is first needed.
template <typename T>
class Scratch {
 public:
  /// Starts a cache line, and has room for kStep more than `count`, since inner loops write whole
  /// vectors. The contents are lost if it has to grow.
  T* room(std::size_t count) {
    if (count > capacity_ || data_ == nullptr) {
      items_.reset(new T[count + kStep + kCacheLine / sizeof(T)]);
      const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(items_.get())) % kCacheLine;
      data_ = items_.get() + skipped / sizeof(T);
      capacity_ = count;
    }
    return data_;
  }

  T* data() const { return data_; }

 private:
  std::unique_ptr<T[]> items_;
  T* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// The bytes that an inner loop may touch for `count` cells, as whole cache lines.
inline std::size_t padded_size(std::size_t count, std::size_t cell_size) {
  return (count + kCacheLine - 1) / kCacheLine * kCacheLine * cell_size;
}

/// For rows of cells in scratch memory. It is an odd number of cache lines, so that the rows do not
/// all compete for the same cache sets.
inline std::size_t pitch_for(std::size_t count, std::size_t cell_size) {
  return padded_size(count, cell_size) | kCacheLine;
}

}  // namespace hurray::kernels
