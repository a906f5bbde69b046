// Data for the conversions' benchmarks.
#pragma once

#include <cstring>
#include <random>

#include "harness.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::bench {

/// Memory as the library allocates it for a result, with every page touched.
inline Buffer touched(std::uint64_t size) {
  const Buffer buffer = *Buffer::allocate_uninitialized(size);
  std::memset(buffer.writable_bytes().data(), 1, buffer.size());
  return buffer;
}

/// A tensor whose every buffer holds random bytes.
inline Tensor random_bits(const Descriptor& descriptor) {
  Tensor tensor{descriptor};
  std::uint64_t state = 1;
  for (const BufferHandle& handle : descriptor.buffers) {
    const Buffer buffer = touched(handle.byte_size);
    for (std::size_t i = 0; i < buffer.size() / 8; ++i) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      store_entry(buffer.writable_bytes(), i, state ^ (state >> 32));
    }
    tensor.buffers.push_back(buffer);
  }
  return tensor;
}

inline float* floats_in(const Buffer& buffer) {
  return reinterpret_cast<float*>(buffer.writable_bytes().data());
}

/// float32 values like a model's weights: normal, with a deviation of 0.02. They repeat after a
/// prime number of elements.
inline Tensor weights(const Shape& shape) {
  constexpr std::size_t kPeriod = 1'000'003;
  const std::size_t count = *element_count(shape);
  const Buffer buffer = touched(count * sizeof(float));
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 0.02F);
  float* values = floats_in(buffer);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = i < kPeriod ? normal(random) : values[i - kPeriod];
  return *make_tensor(ElementType::Float32, shape, buffer);
}

/// Calls `check` with the first index, the last, and 20,000 drawn at random.
template <typename Check>
void sample_indices(const Shape& shape, Check check) {
  std::mt19937_64 random(1);
  Index index(shape.size());
  for (int i = -2; i < 20'000; ++i) {
    for (std::size_t k = 0; k < shape.size(); ++k) {
      index[k] = i == -2 ? 0 : i == -1 ? shape[k] - 1 : random() % shape[k];
    }
    check(index);
  }
}

}  // namespace hurray::bench
