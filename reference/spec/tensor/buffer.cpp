#include "hurray/tensor/buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "core/polling.hpp"

namespace hurray {
namespace {

// calloc leaves untouched pages unmapped, which an aligned allocation and a memset would not. The
// block is made larger to have an aligned part.
Result<Buffer> allocate_aligned(std::uint64_t size, std::uint32_t alignment, bool zeroed) {
  HURRAY_EXPECT(std::has_single_bit(alignment), InvalidArgument, "alignment", "a power of two",
                alignment);
  if (size == 0) return Buffer();
  const auto length = static_cast<std::size_t>(size);
  std::size_t room = length + alignment - 1;
  void* block = nullptr;
  if (size <= std::uint64_t{PTRDIFF_MAX} - (alignment - 1))
    block = zeroed ? std::calloc(room, 1) : std::malloc(room);
  if (block == nullptr)
    return Error(ErrorKind::OutOfMemory, cat("cannot allocate ", size, " bytes"));
  std::shared_ptr<void> owner(block, [](void* memory) { std::free(memory); });
  auto* start = static_cast<std::uint8_t*>(std::align(alignment, length, block, room));
  return Buffer::borrow_writable({start, length}, std::move(owner));
}

}  // namespace

Buffer::Buffer(const void* address, std::size_t size, Owner owner, Access access)
    : address_(address), size_(size), owner_(std::move(owner)), access_(access) {}

Result<Buffer> Buffer::allocate(std::uint64_t size, std::uint32_t alignment) {
  return allocate_aligned(size, alignment, true);
}

Result<Buffer> Buffer::allocate_uninitialized(std::uint64_t size, std::uint32_t alignment) {
  return allocate_aligned(size, alignment, false);
}

Result<Buffer> Buffer::copy_of(ByteSpan bytes) {
  HURRAY_ASSIGN(Buffer buffer, allocate_uninitialized(bytes.size()));
  HURRAY_TRY(copy_until_stopped(bytes, buffer.writable_bytes().data()));
  return buffer;
}

Buffer Buffer::borrow(ByteSpan bytes, Owner owner) {
  return {bytes.data(), bytes.size(), std::move(owner), Access::ReadOnly};
}

Buffer Buffer::borrow_writable(MutableByteSpan bytes, Owner owner) {
  return {bytes.data(), bytes.size(), std::move(owner), Access::ReadWrite};
}

Buffer Buffer::on_device(const void* address, std::size_t size, Owner owner) {
  return {address, size, std::move(owner), Access::Device};
}

ByteSpan Buffer::bytes() const {
  if (!is_host()) return {};
  return {static_cast<const std::uint8_t*>(address_), size_};
}

MutableByteSpan Buffer::writable_bytes() const {
  if (!is_writable()) return {};
  return {const_cast<std::uint8_t*>(bytes().data()), size_};
}

std::uint32_t Buffer::alignment() const {
  return 1U << std::min(std::countr_zero(reinterpret_cast<std::uintptr_t>(address_)), 31);
}

Result<Buffer> Buffer::slice(std::uint64_t offset, std::uint64_t size) const {
  HURRAY_EXPECT(is_host(), Unsupported, "the buffer", "host memory", "on a device");
  HURRAY_EXPECT(offset <= size_ && size <= size_ - offset, IndexOutOfBounds, "the slice",
                cat("inside ", size_, " bytes"), cat(size, " bytes at ", offset));
  return Buffer(bytes().data() + offset, static_cast<std::size_t>(size), owner_, access_);
}

}  // namespace hurray
