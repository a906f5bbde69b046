#pragma once

#include <cstddef>
#include <memory>

#include "kernels/simd.hpp"

namespace hurray::kernels {

/// An array that is not initialised, with room for the whole vectors that inner loops write.
template <typename T>
class Scratch {
 public:
  explicit Scratch(std::size_t count) : items_(new T[count + kLanes]) {}

  T* data() const { return items_.get(); }

 private:
  std::unique_ptr<T[]> items_;
};

}  // namespace hurray::kernels
