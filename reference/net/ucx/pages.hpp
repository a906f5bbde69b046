// Mapping a region and filling it. The worker uses this too, so it needs nothing but the C library.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace hurray::net::ucx {

inline constexpr std::size_t kHugePageSize = std::size_t{2} << 20;

/// Addresses for a region that starts on a huge page. Whatever strays past its end faults.
struct Reservation {
  explicit Reservation(std::size_t region_size)
      : size(region_size + 2 * kHugePageSize),
        start(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (is_made()) munmap(start, size);
  }

  bool is_made() const { return start != MAP_FAILED; }

  std::uint8_t* region() const {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(start) % kHugePageSize;
    return static_cast<std::uint8_t*>(start) + (kHugePageSize - offset);
  }

  std::size_t size;
  void* start;
};

/// Makes a huge page of the shared memory at `page`, which is then filled and freed several times
/// as fast as small ones. It changes no byte, and does nothing before Linux 6.1.
inline void make_huge_page(std::uint8_t* page) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which wants one small page to be there.
  [[maybe_unused]] const std::uint8_t first = *static_cast<volatile std::uint8_t*>(page);
  madvise(page, kHugePageSize, kCollapse);
}

}  // namespace hurray::net::ucx
