// Memory that turns a testee's stray access into a crash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hurray::host {

/// Whole pages, which at first can be neither read nor written.
class Pages {
 public:
  explicit Pages(std::size_t size);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::uint8_t* data() const { return data_; }

  void allow_access();
  void forbid_access();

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
  Pages pages_;
};

}  // namespace hurray::host
