#pragma once

#include <cstddef>
#include <memory>

#include "fast/simd.hpp"

namespace hurray::kernels {

/// An uninitialised array that starts a cache line and has room for the whole vectors that inner
/// loops write.
template <typename T>
class Scratch {
 public:
  explicit Scratch(std::size_t count) {
    if (count == 0) return;
    items_.reset(new T[count + kLanes + kCacheLine / sizeof(T)]);
    const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(items_.get())) % kCacheLine;
    data_ = items_.get() + skipped / sizeof(T);
  }

  T* data() const { return data_; }

 private:
  std::unique_ptr<T[]> items_;
  T* data_ = nullptr;
};

}  // namespace hurray::kernels
