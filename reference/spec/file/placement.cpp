// file-format.md, Data Buffer Placement, with ruling file-padding: nothing pads a last buffer.
#include "hurray/io/file_records.hpp"
#include "stream/common.hpp"

namespace hurray {

Placement place_buffers(const Descriptor& descriptor, std::uint64_t descriptor_end,
                        std::uint32_t alignment, std::optional<std::uint64_t> data_offset) {
  Placement placement{{}, descriptor_end};
  std::uint64_t next = data_offset.value_or(io::round_up(descriptor_end, alignment));
  for (const BufferHandle& handle : descriptor.buffers) {
    placement.offsets.push_back(next);
    placement.end = io::saturating_sum(next, handle.byte_size);
    next = io::round_up(placement.end, alignment);
  }
  return placement;
}

}  // namespace hurray
