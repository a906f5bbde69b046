#include "hurray/descriptor/buffer_handle.hpp"

#include <bit>

namespace hurray {

// Bytes 13 to 15 follow buffer-protocol.md, not metadata.md (ruling handle-bytes).
void BufferHandle::read(WireReader& in, std::size_t index) {
  const auto label = [index](const char* member) { return Label("buffer", index, member); };
  byte_size = in.read<std::uint64_t>(label("byte_size"));
  alignment = in.read<std::uint32_t>(label("alignment"));
  device = in.read<Device>(label("device_tag"), show_tag<Device>);
  sync_mode = in.read<SyncMode>(label("sync_mode"), show_tag<SyncMode>);
  memory_class = in.read<MemoryClass>(label("memory_class"), show_tag<MemoryClass>);
  in.read_reserved(label("_reserved"), 1, "handle.reserved"_clause);
}

void BufferHandle::write(WireWriter& out) const {
  out.write(byte_size);
  out.write(alignment);
  out.write(device);
  out.write(sync_mode);
  out.write(memory_class);
  out.write_zeros(1);
}

Status BufferHandle::validate(std::size_t index) const {
  const auto field = [index](const char* member) { return indexed("buffer", index, member); };
  HURRAY_REQUIRE(std::has_single_bit(alignment), "handle.alignment-power-of-two"_clause,
                 InvalidAlignment, field("alignment"), "a power of two", alignment);
  HURRAY_REQUIRE(byte_size == 0 || alignment >= kMinAlignment, "handle.alignment-minimum"_clause,
                 InvalidAlignment, field("alignment"), cat("at least ", kMinAlignment), alignment);
  HURRAY_REQUIRE(tag_byte(device) != 0xFF, "handle.device-invalid"_clause, InvalidDevice,
                 field("device_tag"), "a device", "0xFF");
  HURRAY_REQUIRE(sync_mode <= SyncMode::ConsumerStream, "handle.sync-mode"_clause, InvalidSyncMode,
                 field("sync_mode"), "0x00, 0x01 or 0x02", hex(tag_byte(sync_mode)));
  HURRAY_REQUIRE(device != Device::Cpu || sync_mode == SyncMode::ProducerSynced,
                 "handle.cpu-sync-mode"_clause, InvalidSyncMode, field("sync_mode"),
                 "producer_synced on the CPU", name(sync_mode));
  HURRAY_REQUIRE(memory_class <= MemoryClass::Peer || is_private(memory_class),
                 "handle.class-reserved"_clause, InvalidMemoryClass, field("memory_class"),
                 "0x00 to 0x03, or private", hex(tag_byte(memory_class)));
  HURRAY_REQUIRE(allows(device, memory_class), "handle.device-class"_clause, InvalidMemoryClass,
                 field("memory_class"), cat("a class that device ", name(device), " has"),
                 name(memory_class));
  return {};
}

}  // namespace hurray
