// One entry of the buffer table: a buffer's properties, not its address (buffer-protocol.md).
#pragma once

#include <cstddef>
#include <cstdint>

#include "hurray/core/device.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/small_vector.hpp"
#include "hurray/core/wire.hpp"

namespace hurray {

/// The least alignment, in bytes, of a buffer that is not empty (handle.alignment-minimum).
inline constexpr std::uint32_t kMinAlignment = 64;
/// The most entries in a buffer table, whose count is one byte on the wire.
inline constexpr std::size_t kMaxBuffers = 255;

/// What a descriptor declares about one buffer. The memory itself is a Buffer.
struct BufferHandle {
  std::uint64_t byte_size = 0;  ///< Of the whole buffer, `byte_offset` and padding included.
  std::uint32_t alignment = kMinAlignment;  ///< Of its address, in bytes: a power of two.
  /// Where the producer had the buffer. What is read from a stream or a file is in host memory,
  /// whatever this says.
  Device device = Device::Cpu;
  SyncMode sync_mode = SyncMode::ProducerSynced;     ///< Always ProducerSynced on the CPU.
  MemoryClass memory_class = MemoryClass::Standard;  ///< One that the device allows().

  /// @{
  /// The handle's 16 bytes on the wire, and its own rules. `index` is its place in its table, for
  /// labels and errors.
  void read(WireReader& in, std::size_t index);
  void write(WireWriter& out) const;
  Status validate(std::size_t index = 0) const;
  /// @}

  friend bool operator==(const BufferHandle&, const BufferHandle&) = default;
};

/// Holds a quantized CSF tensor of rank 8 inline.
using BufferTable = SmallVector<BufferHandle, 19>;

}  // namespace hurray
