// Where a buffer lives and how it is handed over (buffer-protocol.md).
#pragma once

#include <cstdint>
#include <string>

#include "hurray/core/tag.hpp"

namespace hurray {

/// A device tag. Reserved and private tags have no enumerator.
enum class Device : std::uint8_t {
  Cpu = 0x00,
  Cuda = 0x01,
  Rocm = 0x02,
  Metal = 0x03,
  Vulkan = 0x04,
  WebGpu = 0x05,
  Hexagon = 0x06,
  LevelZero = 0x07,
  OpenCl = 0x08,
};

/// What a consumer waits for before it uses a buffer: nothing, an event that the producer recorded,
/// or the work that the producer has ordered on the consumer's own stream.
enum class SyncMode : std::uint8_t { ProducerSynced = 0x00, Event = 0x01, ConsumerStream = 0x02 };

/// Who can address a buffer: its device alone, the host and the device through pinned or unified
/// memory, or a peer device too.
enum class MemoryClass : std::uint8_t {
  Standard = 0x00,
  HostPinned = 0x01,
  Unified = 0x02,
  Peer = 0x03,
};

/// @{
/// The value as messages and the inspector print it, such as "cpu" or "producer_synced".
std::string name(Device device);
std::string name(SyncMode mode);
std::string name(MemoryClass memory_class);
/// @}

/// Whether the Per-Device Validity table allows the pair. A reserved device has only Standard.
bool allows(Device device, MemoryClass memory_class);

}  // namespace hurray
