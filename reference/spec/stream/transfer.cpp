// The sources and sinks that need no operating system.
#include "hurray/io/transfer.hpp"

#include <algorithm>
#include <utility>

#include "core/polling.hpp"
#include "stream/common.hpp"

namespace hurray {

ByteSource memory_source(ByteSpan bytes) { return RandomAccess(Buffer::borrow(bytes)).source(); }

ByteSink memory_sink(Bytes& output) {
  return [&output](std::span<const ByteSpan> parts) -> Status {
    std::size_t size = output.size();
    for (const ByteSpan part : parts) size += part.size();
    // With room to spare, so that a footer does not move all that came before it.
    if (size > output.capacity()) output.reserve(std::max(size, 2 * output.size()) + size / 16);
    for (const ByteSpan part : parts) {
      for (std::size_t at = 0; at < part.size(); at += io::kStepSize) {
        const ByteSpan step = io::clip(part, at, io::kStepSize);
        HURRAY_TRY(poll_stop(step.size() / 64));
        output.insert(output.end(), step.begin(), step.end());
      }
    }
    return {};
  };
}

RandomAccess::RandomAccess(Buffer memory) : size_(memory.size()), memory_(std::move(memory)) {}

RandomAccess::RandomAccess(std::uint64_t size, ReadAt read_at)
    : size_(size), read_at_(std::move(read_at)) {}

Status RandomAccess::fill(std::uint64_t offset, MutableByteSpan target) const {
  if (target.empty()) return {};
  if (!is_in_memory()) return read_at_(offset, target);
  HURRAY_ASSIGN(const Buffer view, memory_.slice(offset, target.size()));
  return copy_until_stopped(view.bytes(), target.data());
}

Status RandomAccess::check_inside(std::uint64_t offset, std::uint64_t size) const {
  HURRAY_EXPECT(io::fits(offset, size, size_), IndexOutOfBounds, "the range",
                cat("inside ", size_, " bytes"), cat(size, " bytes at ", offset));
  return {};
}

Result<RandomAccess> RandomAccess::part(std::uint64_t offset, std::uint64_t size) const {
  HURRAY_TRY(check_inside(offset, size));
  if (is_in_memory()) {
    HURRAY_ASSIGN(Buffer bytes, memory_.slice(offset, size));
    return RandomAccess(std::move(bytes));
  }
  return RandomAccess(size, [read_at = read_at_, offset](std::uint64_t at, MutableByteSpan target) {
    return read_at(offset + at, target);
  });
}

Result<Buffer> RandomAccess::read(std::uint64_t offset, std::uint64_t size,
                                  std::uint32_t alignment) const {
  HURRAY_TRY(check_inside(offset, size));
  if (io::can_view(io::clip(memory_.bytes(), offset, size), alignment)) {
    return memory_.slice(offset, size);
  }
  HURRAY_ASSIGN(Buffer copy, Buffer::allocate_uninitialized(size, alignment));
  HURRAY_TRY(fill(offset, copy.writable_bytes()));
  return copy;
}

ByteSource RandomAccess::source() const {
  return [input = *this,
          offset = std::uint64_t{0}](MutableByteSpan target) mutable -> Result<std::size_t> {
    const auto count =
        static_cast<std::size_t>(std::min<std::uint64_t>(target.size(), input.size() - offset));
    HURRAY_TRY(input.fill(offset, target.first(count)));
    offset += count;
    return count;
  };
}

}  // namespace hurray
