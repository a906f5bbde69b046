// Replaces operator new, to count its calls.
#include <cstdlib>
#include <new>

#include "harness.hpp"

namespace {
thread_local std::uint64_t allocations_so_far = 0;
}  // namespace

// Not inlined, or g++ would take them for a mismatch of new and free.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations_so_far;
  if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

std::uint64_t hurray::bench::allocations(const std::function<void()>& work) {
  const std::uint64_t before = allocations_so_far;
  work();
  return allocations_so_far - before;
}
