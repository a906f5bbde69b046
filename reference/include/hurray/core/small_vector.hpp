// A vector that keeps its first few elements inline, so that ordinary descriptors need no heap.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace hurray {

/// The part of std::vector's interface that shapes and buffer tables need.
template <typename T, std::size_t Inline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() = default;
  explicit SmallVector(std::size_t count, T value = T{}) { resize(count, value); }
  explicit SmallVector(std::span<const T> values) {
    resize(values.size());
    std::copy(values.begin(), values.end(), begin());
  }
  SmallVector(std::initializer_list<T> values)
      : SmallVector(std::span<const T>(values.begin(), values.size())) {}

  SmallVector(const SmallVector&) = default;
  SmallVector& operator=(const SmallVector&) = default;
  SmallVector(SmallVector&& other) noexcept
      : inline_(other.inline_),
        heap_(std::move(other.heap_)),
        size_(std::exchange(other.size_, 0)) {}
  SmallVector& operator=(SmallVector&& other) noexcept {
    inline_ = other.inline_;
    heap_.swap(other.heap_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~SmallVector() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return size_ > Inline ? heap_.data() : inline_.data(); }
  const T* data() const { return size_ > Inline ? heap_.data() : inline_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void resize(std::size_t count, T value = T{}) {
    if (count > Inline) {
      if (size_ <= Inline) heap_.assign(inline_.data(), inline_.data() + size_);
      heap_.resize(count, value);
    } else if (size_ > Inline) {
      std::copy_n(heap_.data(), count, inline_.data());
    } else {
      for (std::size_t i = size_; i < count; ++i) inline_[i] = value;
    }
    size_ = count;
  }
  void push_back(T value) { resize(size_ + 1, value); }
  void clear() { size_ = 0; }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<T, Inline> inline_{};
  std::vector<T> heap_;  // Holds the elements only while there are more than `Inline`.
  std::size_t size_ = 0;
};

}  // namespace hurray
