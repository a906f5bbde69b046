// Memory for arriving data. The system must clear every new page, which takes about as long as
// receiving it, so a buffer that its last user has dropped is filled again.
#pragma once

#include <array>
#include <cstdint>

#include "hurray/tensor/buffer.hpp"

namespace hurray::io {

/// One thread takes buffers; any thread may drop them, also after the pool has gone.
class BufferPool {
 public:
  /// As Buffer::allocate_uninitialized(). Frees what it holds before it allocates.
  Result<Buffer> take(std::uint64_t size, std::uint32_t alignment);

 private:
  // Two, since a loop often holds one tensor while it asks for the next.
  std::array<Buffer, 2> recent_;
};

}  // namespace hurray::io
