#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <memory>

#include "hurray/core/bytes.hpp"

namespace hurray {

/// New memory that is about to be filled faults in several times as fast in huge pages. Only a
/// hint.
inline void prefer_huge_pages([[maybe_unused]] MutableByteSpan memory) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* start = memory.data();
  std::size_t size = memory.size();
  if (size >= 2 * kHugePage && std::align(kHugePage, kHugePage, start, size) != nullptr) {
    ::madvise(start, size - size % kHugePage, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace hurray
