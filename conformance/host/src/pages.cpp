#include "pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace hurray::host {
namespace {

// Wider than a page, so that a read at an offset taken from a damaged 16-bit field lands in it too.
constexpr std::size_t kGuardSize = std::size_t{1} << 17;

std::size_t whole_pages(std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (size + page - 1) / page * page;
}

std::uint8_t* reserve(std::size_t size) {
  void* data = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return static_cast<std::uint8_t*>(data);
}

void protect(std::uint8_t* data, std::size_t size, int access) {
  if (size != 0 && mprotect(data, size, access) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
}

}  // namespace

Pages::Pages(std::size_t size) : size_(whole_pages(size)), data_(reserve(size_)) {}

Pages::~Pages() { munmap(data_, size_); }

void Pages::allow_access() { protect(data_, size_, PROT_READ | PROT_WRITE); }

void Pages::forbid_access() { protect(data_, size_, PROT_NONE); }

GuardedBytes::GuardedBytes(std::span<const std::uint8_t> bytes)
    : size_(bytes.size()), open_size_(whole_pages(size_)), pages_(open_size_ + kGuardSize) {
  protect(pages_.data(), open_size_, PROT_READ | PROT_WRITE);
  std::ranges::copy(bytes, pages_.data() + open_size_ - size_);
  protect(pages_.data(), open_size_, PROT_READ);
}

}  // namespace hurray::host
