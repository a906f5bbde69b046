#include "stream/parser.hpp"

#include <algorithm>

#include "hurray/core/stop.hpp"
#include "stream/common.hpp"

namespace hurray::io {
namespace {

Error cut_short(const Text& part, std::uint64_t offset, std::uint64_t needed,
                std::uint64_t present) {
  return Error(ErrorKind::StreamTruncated, "stream.truncated"_clause,
               cat("what there is of ", part), cat(needed, " (an incomplete transfer?)"),
               cat(present, present == 1 ? " byte" : " bytes"))
      .at(offset);
}

}  // namespace

std::uint32_t StreamParser::alignment() const {
  return wanted_alignment(tensor_.descriptor.buffers[tensor_.buffers.size()]);
}

Result<std::uint32_t> StreamParser::descriptor_length(ByteSpan prefix) const {
  Result<std::uint32_t> length = peek_descriptor_length(prefix, nullptr, offset_);
  if (length) return length;
  if (length.error().kind() == ErrorKind::DescriptorTruncated) {
    return cut_short("a descriptor's prefix", offset_, kDescriptorPrefixSize, prefix.size());
  }
  return offset_ == 0 ? with_format(length.error(), prefix, "stream") : length;
}

Status StreamParser::take(ByteSpan prefix_or_descriptor) {
  if (part_ == Part::Prefix) {
    HURRAY_ASSIGN(size_, descriptor_length(prefix_or_descriptor));
    part_ = Part::Descriptor;
    return check_limit("descriptor_length", size_, options_.limits.descriptor_size,
                       "descriptor_size", offset_ + 6);
  }
  HURRAY_TRY(poll_stop(size_));
  start_ = offset_;
  HURRAY_ASSIGN(tensor_.descriptor,
                decode_descriptor(prefix_or_descriptor, options_.descriptor, nullptr, start_));
  // Permissive mode keeps such a descriptor, but its buffer table is out of reach.
  const Layout& layout = tensor_.descriptor.layout;
  HURRAY_REQUIRE_AT(start_, !std::holds_alternative<UnknownLayout>(layout),
                    "layout.unknown-tag"_clause, Unsupported, "layout_tag",
                    "a known layout, without which the next tensor cannot be found",
                    hex(tag_byte(layout_tag(layout))));
  HURRAY_TRY(check_limits());
  return want_next();
}

Status StreamParser::take(Buffer buffer) {
  tensor_.buffers.push_back(std::move(buffer));
  return want_next();
}

Status StreamParser::check_limits() {
  if (!assembler_.is_open()) tensors_ = bytes_ = 0;
  HURRAY_TRY(check_limit("the number of tensors in the composite", ++tensors_,
                         options_.limits.tensor_count, "tensor_count", start_));
  for (const BufferHandle& handle : tensor_.descriptor.buffers) {
    bytes_ = saturating_sum(bytes_, handle.byte_size);
  }
  return check_limit("the size of the tensor's buffers", bytes_, options_.limits.stream_buffer_size,
                     "stream_buffer_size", start_);
}

// The buffers follow their descriptor in the order of its table, with nothing between.
Status StreamParser::want_next() {
  offset_ += size_;
  const BufferTable& handles = tensor_.descriptor.buffers;
  if (tensor_.buffers.size() < handles.size()) {
    part_ = Part::Buffer;
    size_ = handles[tensor_.buffers.size()].byte_size;
    return {};
  }
  part_ = Part::Prefix;
  size_ = kDescriptorPrefixSize;
  if (assembler_.is_open() || std::holds_alternative<Composite>(tensor_.descriptor.layout)) {
    Result<std::optional<Tensor>> closed = assembler_.push(std::exchange(tensor_, {}));
    if (!closed) return closed.error().at(start_);
    if (!*closed) return {};
    tensor_ = std::move(**closed);
  }
  is_whole_ = true;
  return {};
}

// Moving from the tensor leaves it with no buffers and no members, ready for the next descriptor.
Tensor&& StreamParser::release() {
  is_whole_ = false;
  return std::move(tensor_);
}

Status StreamParser::finish(ByteSpan present) const {
  if (part_ == Part::Buffer) {
    return cut_short(cat("buffer ", tensor_.buffers.size()), offset_, size_, present.size());
  }
  if (part_ == Part::Descriptor) return cut_short("a descriptor", offset_, size_, present.size());
  if (!present.empty()) HURRAY_TRY(descriptor_length(present));
  const Status closed = assembler_.finish();
  return closed ? closed : closed.error().at(offset_);
}

}  // namespace hurray::io
