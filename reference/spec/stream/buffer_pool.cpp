#include "stream/buffer_pool.hpp"

#include <utility>

namespace hurray::io {
namespace {

// So that an idle reader keeps no more than 1 GiB from the system.
constexpr std::uint64_t kMaxPooledSize = std::uint64_t{512} << 20;

bool is_dropped(const Buffer& buffer) { return buffer.owner().use_count() == 1; }

}  // namespace

Result<Buffer> BufferPool::take(std::uint64_t size, std::uint32_t alignment) {
  if (size == 0) return Buffer();
  for (const Buffer& buffer : recent_) {
    if (buffer.size() == size && is_dropped(buffer) && buffer.alignment() >= alignment) {
      // Reading the count orders nothing. Lowering it makes our writes follow the last user's
      // reads.
      Buffer::Owner(buffer.owner()).reset();
      return buffer;
    }
  }
  recent_[1] = std::exchange(recent_[0], {});
  if (is_dropped(recent_[1])) recent_[1] = {};
  if (size > kMaxPooledSize) return Buffer::allocate_uninitialized(size, alignment);
  HURRAY_ASSIGN(recent_[0], Buffer::allocate_uninitialized(size, alignment));
  return recent_[0];
}

}  // namespace hurray::io
