// Memory that turns a testee's stray access into a crash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hurray::host {

/// Whole pages, starting at a multiple of kAlignment, that can be neither read nor written.
class ForbiddenPages {
 public:
  static constexpr std::size_t kAlignment = 4096;

  explicit ForbiddenPages(std::size_t size);
  ~ForbiddenPages();
  ForbiddenPages(const ForbiddenPages&) = delete;
  ForbiddenPages& operator=(const ForbiddenPages&) = delete;

  std::uint8_t* data() const { return data_; }

 private:
  std::size_t size_;
  std::uint8_t* data_;
};

/// A read-only copy of some bytes, with a forbidden page right after the last one.
class GuardedBytes {
 public:
  explicit GuardedBytes(std::span<const std::uint8_t> bytes);

  /// Never null, even with no bytes.
  const std::uint8_t* data() const { return pages_.data() + open_size_ - size_; }
  std::size_t size() const { return size_; }

 private:
  std::size_t size_;
  std::size_t open_size_;
  ForbiddenPages pages_;
};

}  // namespace hurray::host
