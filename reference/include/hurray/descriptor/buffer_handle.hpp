// One entry of the buffer table: a buffer's properties, not its address (buffer-protocol.md).
#pragma once

#include <cstddef>
#include <cstdint>

#include "hurray/core/device.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/small_vector.hpp"
#include "hurray/core/wire.hpp"

namespace hurray {

inline constexpr std::uint32_t kMinAlignment = 64;
inline constexpr std::size_t kMaxBuffers = 255;

struct BufferHandle {
  std::uint64_t byte_size = 0;
  std::uint32_t alignment = kMinAlignment;
  Device device = Device::Cpu;
  SyncMode sync_mode = SyncMode::ProducerSynced;
  MemoryClass memory_class = MemoryClass::Standard;

  /// `index` is the handle's place in its table, for labels and errors.
  void read(WireReader& in, std::size_t index);
  void write(WireWriter& out) const;
  Status validate(std::size_t index = 0) const;

  friend bool operator==(const BufferHandle&, const BufferHandle&) = default;
};

/// Holds a quantized CSF tensor of rank 8 inline.
using BufferTable = SmallVector<BufferHandle, 19>;

}  // namespace hurray
