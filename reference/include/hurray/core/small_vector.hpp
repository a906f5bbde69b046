// A vector that keeps its first few elements inline, so that ordinary descriptors need no heap.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "hurray/core/compiler.hpp"

namespace hurray {

/// The part of std::vector's interface that shapes and buffer tables need.
template <typename T, std::size_t Inline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T> && Inline > 0);

 public:
  /// @name As in std::vector
  /// Unlike there, moving the vector invalidates pointers to its elements.
  /// @{
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() noexcept : size_(0) {}  // Not defaulted, or `= {}` would clear the inline elements.
  explicit SmallVector(std::size_t count, T value = T{}) { resize(count, value); }
  explicit SmallVector(std::span<const T> values) { assign(values); }
  SmallVector(std::initializer_list<T> values) { assign({values.begin(), values.size()}); }

  SmallVector(const SmallVector& other) { assign(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other);
    return *this;
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }
  ~SmallVector() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  // Through a span, so that a hardened standard library checks the index. No sanitizer can see an
  // overrun that stays inside the inline elements.
  T& operator[](std::size_t i) { return std::span<T>(data_, size_)[i]; }
  const T& operator[](std::size_t i) const { return std::span<const T>(data_, size_)[i]; }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void resize(std::size_t count, T value = T{}) {
    while (size_ < count) push_back(value);
    size_ = count;
  }
  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]] {
      move_to_heap(*this);
    }
    data_[size_++] = value;
  }
  void clear() { size_ = 0; }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  /// @}

 private:
  void assign(std::span<const T> values) {
    if (values.size() > Inline) [[unlikely]] {
      move_to_heap(values);
    } else {
      copy_few(values);
    }
  }

  void take(SmallVector& other) noexcept {
    if (other.size_ > Inline) [[unlikely]] {
      heap_ = std::move(other.heap_);
      data_ = std::exchange(other.data_, other.inline_.items);
      capacity_ = std::exchange(other.capacity_, Inline);
      size_ = other.size_;
    } else {
      copy_few(other);
    }
    other.size_ = 0;
  }

  // Counted from Inline so that it stays a few moves: g++ turns a plain loop into a string copy,
  // which is slow to start.
  void copy_few(std::span<const T> values) noexcept {
    for (std::size_t i = 0; i < Inline && i != values.size(); ++i) data_[i] = values[i];
    size_ = values.size();
  }

  // Makes `values` the elements, with room for as many more.
  HURRAY_COLD void move_to_heap(std::span<const T> values) {
    auto room = std::make_unique<T[]>(2 * values.size());  // NOLINT(modernize-avoid-c-arrays)
    std::copy(values.begin(), values.end(), room.get());
    heap_ = std::move(room);
    data_ = heap_.get();
    size_ = values.size();
    capacity_ = 2 * size_;
  }

  // Only the elements in use are ever set or copied, since a buffer table has room for many.
  union Storage {
    Storage() {}      // NOLINT(modernize-use-equals-default): that would be deleted
    T items[Inline];  // NOLINT(modernize-avoid-c-arrays): only these begin to live by assignment
  };

  Storage inline_;
  std::unique_ptr<T[]> heap_;  // NOLINT(modernize-avoid-c-arrays): once the inline room is outgrown
  T* data_ = inline_.items;
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
};

}  // namespace hurray
