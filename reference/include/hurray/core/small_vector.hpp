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

#include "hurray/core/compiler.hpp"

namespace hurray {

/// The part of std::vector's interface that shapes and buffer tables need.
template <typename T, std::size_t Inline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// @name As in std::vector
  /// Unlike there, moving the vector invalidates pointers to its elements.
  /// @{
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() noexcept : size_(0) {}  // Not defaulted, or `= {}` would clear the inline elements.
  explicit SmallVector(std::size_t count, T value = T{}) { resize(count, value); }
  explicit SmallVector(std::span<const T> values) : size_(values.size()) {
    if (size_ > Inline) {
      heap_.assign(values.begin(), values.end());
    } else {
      copy_inline(values.data());
    }
  }
  SmallVector(std::initializer_list<T> values)
      : SmallVector(std::span<const T>(values.begin(), values.size())) {}

  SmallVector(const SmallVector& other) : SmallVector(std::span<const T>(other)) {}
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) *this = SmallVector(other);
    return *this;
  }
  SmallVector(SmallVector&& other) noexcept { *this = std::move(other); }
  SmallVector& operator=(SmallVector&& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    heap_.swap(other.heap_);
    if (size_ <= Inline) copy_inline(other.inline_.items);
    return *this;
  }
  ~SmallVector() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return size_ > Inline ? heap_.data() : inline_.items; }
  const T* data() const { return size_ > Inline ? heap_.data() : inline_.items; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void resize(std::size_t count, const T& value = kDefault) {
    if (count > Inline || size_ > Inline) [[unlikely]] {
      resize_with_heap(count, value);
    } else {
      for (std::size_t i = size_; i < count && i != Inline; ++i) inline_.items[i] = value;
    }
    size_ = count;
  }
  void push_back(T value) { resize(size_ + 1, value); }
  void clear() { size_ = 0; }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  /// @}

 private:
  static constexpr T kDefault{};

  // Counted from Inline so that it stays a few moves: g++ turns a plain loop into a string copy,
  // which is slow to start.
  void copy_inline(const T* values) {
    for (std::size_t i = 0; i < Inline && i != size_; ++i) inline_.items[i] = values[i];
  }

  HURRAY_COLD void resize_with_heap(std::size_t count, T value) {
    if (size_ <= Inline) heap_.assign(inline_.items, inline_.items + size_);
    heap_.resize(count, value);
    if (count <= Inline) std::copy_n(heap_.data(), count, inline_.items);
  }

  // Only the elements in use are ever set or copied, since a buffer table has room for many.
  union Storage {
    Storage() {}      // NOLINT(modernize-use-equals-default): that would be deleted
    T items[Inline];  // NOLINT(modernize-avoid-c-arrays): only these begin to live by assignment
  };

  Storage inline_;
  std::vector<T> heap_;  // Holds the elements only while there are more than `Inline`.
  std::size_t size_ = 0;
};

}  // namespace hurray
