#include "io/item_parser.hpp"

#include <algorithm>

#include "io/common.hpp"

namespace hurray::io {

Error cut_short(const Text& part, std::uint64_t offset, std::uint64_t needed,
                std::uint64_t present) {
  return Error(ErrorKind::StreamTruncated, "stream.truncated"_clause,
               cat("what there is of ", part), cat(needed, " (an incomplete transfer?)"),
               cat(present, present == 1 ? " byte" : " bytes"))
      .at(offset);
}

Result<std::uint32_t> ItemParser::length(ByteSpan prefix, std::uint64_t offset) {
  start_ = offset;
  const Result<std::uint32_t> length = peek_descriptor_length(prefix, nullptr, offset);
  if (!length) {
    if (length.error().kind() == ErrorKind::DescriptorTruncated) {
      return cut_short("a descriptor's prefix", offset, kDescriptorPrefixSize, prefix.size());
    }
    return offset == 0 ? with_format(length.error(), prefix, "stream") : length;
  }
  HURRAY_TRY(check_limit("descriptor_length", *length, options_.limits.descriptor_size,
                         "descriptor_size", offset + 6));
  return *length;
}

Status ItemParser::begin(ByteSpan bytes) {
  Descriptor& descriptor = tensor_.descriptor;
  if (text_of(bytes) != text_of(encoded_)) {
    HURRAY_ASSIGN(descriptor, decode_descriptor(bytes, options_.descriptor, nullptr, start_));
    encoded_.assign(bytes.begin(), bytes.end());
  }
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
  return {};
}

Result<bool> ItemParser::end() {
  if (!assembler_.is_open() && !std::holds_alternative<Composite>(tensor_.descriptor.layout)) {
    return true;
  }
  encoded_.clear();
  Result<std::optional<Tensor>> whole = assembler_.push(std::exchange(tensor_, {}));
  if (!whole) return whole.error().at(start_);
  if (*whole) tensor_ = std::move(**whole);
  return whole->has_value();
}

// The descriptor is copied, and stays for the next tensor.
Result<std::optional<Tensor>> ItemParser::take() {
  std::vector<Tensor> members = std::exchange(tensor_.members, {});
  Result<std::optional<Tensor>> whole = tensor_;
  whole->value().members = std::move(members);
  tensor_.buffers.clear();
  return whole;
}

Status ItemParser::finish(std::uint64_t offset) const {
  const Status status = assembler_.finish();
  return status ? status : status.error().at(offset);
}

}  // namespace hurray::io
