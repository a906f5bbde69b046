#include "io/fast_stream.hpp"

#include "descriptor/fast_read.hpp"
#include "io/common.hpp"

namespace hurray::io {
namespace {

// The View depth. With no quantization and no reserved codes, the Full depth has nothing to scan.
bool covers_its_elements(const Descriptor& descriptor, std::uint64_t size) {
  const bool contiguous = std::holds_alternative<RowMajor>(descriptor.layout) ||
                          std::holds_alternative<ColumnMajor>(descriptor.layout);
  if (!contiguous || descriptor.quantization || descriptor.type == ElementType::Float8E8M0) {
    return false;
  }
  std::int64_t bits = find_info(descriptor.type)->bits;
  for (const std::uint64_t extent : descriptor.shape) {
    if (extent == 0 || __builtin_mul_overflow(bits, extent, &bits)) return false;
  }
  return ceil_div(static_cast<std::uint64_t>(bits), 8) <= size;
}

}  // namespace

std::array<ByteSpan, 2> fast_parts(const Tensor& tensor, FastDescriptor& room) {
  if (tensor.buffers.size() != 1 || !tensor.members.empty()) return {};
  const ByteSpan data = tensor.buffers[0].bytes();  // Empty on a device.
  prefetch(clip(data, 0, 1024));  // It comes from memory while the descriptor is checked.
  const Descriptor& descriptor = tensor.descriptor;
  const std::size_t length = fast_size(descriptor);
  if (length == 0 || descriptor.buffers.size() != 1 ||
      descriptor.buffers[0].byte_size != data.size() ||
      !covers_its_elements(descriptor, data.size())) {
    return {};
  }
  const MutableByteSpan encoded = std::span(room).first(length);
  fast_write(encoded, descriptor);
  return {encoded, data};
}

std::size_t fast_item(ByteSpan stream, const Limits& limits, Descriptor& descriptor) {
  const std::size_t length = fast_read(stream, descriptor) ? fast_size(descriptor) : 0;
  if (length == 0 || descriptor.buffers.size() != 1) return 0;
  const std::uint64_t size = descriptor.buffers[0].byte_size;
  const bool allowed = length <= limits.descriptor_size && size <= limits.stream_buffer_size &&
                       limits.tensor_count > 0;
  return allowed && size <= stream.size() - length ? length : 0;
}

}  // namespace hurray::io
