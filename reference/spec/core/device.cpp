#include "hurray/core/device.hpp"

#include <array>

#include "hurray/core/text.hpp"

namespace hurray {
namespace {

struct DeviceInfo {
  const char* name;
  bool host_pinned;
  bool unified;
  bool peer;
};

// In tag order.
constexpr std::array<DeviceInfo, 9> kDevices = {{
    {"cpu", true, true, false},
    {"cuda", true, true, true},
    {"rocm", true, true, true},
    {"metal", true, true, false},
    {"vulkan", true, true, true},
    {"webgpu", false, false, false},
    {"hexagon", true, true, false},
    {"level_zero", true, true, true},
    {"opencl", true, true, false},
}};

template <typename Tag>
std::string unassigned(Tag tag) {
  return is_private(tag) ? cat("private(", hex(tag_byte(tag)), ")") : "reserved";
}

}  // namespace

std::string name(Device device) {
  return tag_byte(device) < kDevices.size() ? kDevices[tag_byte(device)].name : unassigned(device);
}

std::string name(SyncMode mode) {
  switch (mode) {
    case SyncMode::ProducerSynced: return "producer_synced";
    case SyncMode::Event: return "event";
    case SyncMode::ConsumerStream: return "consumer_stream";
  }
  return "reserved";
}

std::string name(MemoryClass memory_class) {
  switch (memory_class) {
    case MemoryClass::Standard: return "standard";
    case MemoryClass::HostPinned: return "host_pinned";
    case MemoryClass::Unified: return "unified";
    case MemoryClass::Peer: return "peer";
  }
  return unassigned(memory_class);
}

bool allows(Device device, MemoryClass memory_class) {
  if (memory_class == MemoryClass::Standard) return true;
  if (is_private(device)) return is_private(memory_class);
  if (tag_byte(device) >= kDevices.size()) return false;
  const DeviceInfo& info = kDevices[tag_byte(device)];
  return (memory_class == MemoryClass::HostPinned && info.host_pinned) ||
         (memory_class == MemoryClass::Unified && info.unified) ||
         (memory_class == MemoryClass::Peer && info.peer);
}

}  // namespace hurray
