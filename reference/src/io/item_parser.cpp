#include "io/item_parser.hpp"

#include <algorithm>

#include "io/common.hpp"

namespace hurray::io {

Status require_in_stream(const Text& part, std::uint64_t offset, std::uint64_t needed,
                         std::uint64_t present) {
  HURRAY_REQUIRE_AT(offset, present >= needed, "stream.truncated"_clause, StreamTruncated,
                    cat("what there is of ", part), cat(needed, " (an incomplete transfer?)"),
                    cat(present, present == 1 ? " byte" : " bytes"));
  return {};
}

Result<std::uint32_t> ItemParser::length(ByteSpan prefix, std::uint64_t offset) {
  start_ = offset;
  const Result<std::uint32_t> length = peek_descriptor_length(prefix, nullptr, offset);
  if (!length) {
    if (length.error().kind() == ErrorKind::DescriptorTruncated) {
      HURRAY_TRY(
          require_in_stream("a descriptor's prefix", offset, kDescriptorPrefixSize, prefix.size()));
    }
    return offset == 0 ? with_format(length.error(), prefix, "stream") : length;
  }
  HURRAY_TRY(check_limit("descriptor_length", *length, options_.limits.descriptor_size,
                         "descriptor_size", offset + 6));
  return *length;
}

Result<Descriptor> ItemParser::descriptor(ByteSpan bytes) {
  HURRAY_ASSIGN(Descriptor descriptor,
                decode_descriptor(bytes, options_.descriptor, nullptr, start_));
  // Permissive mode keeps such a descriptor, but its buffer table is out of reach.
  HURRAY_REQUIRE_AT(start_, !std::holds_alternative<UnknownLayout>(descriptor.layout),
                    "layout.unknown-tag"_clause, Unsupported, "layout_tag",
                    "a known layout, without which the next tensor cannot be found",
                    hex(tag_byte(layout_tag(descriptor.layout))));
  if (!assembler_.is_open()) tensors_ = bytes_ = 0;
  HURRAY_TRY(check_limit("the number of tensors in the composite", ++tensors_,
                         options_.limits.tensor_count, "tensor_count", start_));
  for (const BufferHandle& handle : descriptor.buffers) {
    bytes_ += std::min(handle.byte_size, UINT64_MAX - bytes_);
  }
  HURRAY_TRY(check_limit("the size of the tensor's buffers", bytes_,
                         options_.limits.stream_buffer_size, "stream_buffer_size", start_));
  return descriptor;
}

Result<std::optional<Tensor>> ItemParser::push(Tensor tensor) {
  Result<std::optional<Tensor>> whole = assembler_.push(std::move(tensor));
  if (!whole) return whole.error().at(start_);
  return whole;
}

Status ItemParser::finish(std::uint64_t offset) const {
  const Status status = assembler_.finish();
  return status ? status : status.error().at(offset);
}

}  // namespace hurray::io
