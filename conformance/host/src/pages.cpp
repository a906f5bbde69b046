#include "pages.hpp"

#include <algorithm>

#include "system/system.hpp"

namespace hurray::host {
namespace {

// Wider than a page, so that a read at an offset taken from a damaged 16-bit field lands in it too.
constexpr std::size_t kGuardSize = std::size_t{1} << 17;

std::size_t whole_pages(std::size_t size) {
  const std::size_t page = os::page_size();
  return (size + page - 1) / page * page;
}

}  // namespace

Pages::Pages(std::size_t size) : size_(whole_pages(size)), data_(os::reserve(size_)) {}

Pages::~Pages() { os::release(data_, size_); }

void Pages::allow_access() { os::protect(data_, size_, os::Access::kReadWrite); }

void Pages::forbid_access() { os::protect(data_, size_, os::Access::kNone); }

GuardedBytes::GuardedBytes(std::span<const std::uint8_t> bytes)
    : size_(bytes.size()), open_size_(whole_pages(size_)), pages_(open_size_ + kGuardSize) {
  os::protect(pages_.data(), open_size_, os::Access::kReadWrite);
  std::ranges::copy(bytes, pages_.data() + open_size_ - size_);
  os::protect(pages_.data(), open_size_, os::Access::kRead);
}

}  // namespace hurray::host
