#include "net/inbound.hpp"

#include <algorithm>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/stream.hpp"
#include "os/huge_pages.hpp"
#include "stream/common.hpp"
#include "stream/outgoing.hpp"

namespace hurray::net {

Result<Buffer> Inbound::allocate(const BufferHandle& handle) {
  const std::uint32_t alignment = std::max(io::wanted_alignment(handle), alignment_);
  return pool_ != nullptr ? pool_->take(handle.byte_size, alignment)
                          : Buffer::allocate_uninitialized(handle.byte_size, alignment);
}

Status Inbound::begin(Descriptor descriptor, std::uint64_t total, std::optional<Buffer> target) {
  HURRAY_REQUIRE(!open_, "transfer.order"_clause, InvalidMessage, "the message",
                 "TENSOR_DATA or TENSOR_DATA_END", "another descriptor");
  HURRAY_REQUIRE(!std::holds_alternative<UnknownLayout>(descriptor.layout),
                 "layout.unknown-tag"_clause, Unsupported, "layout_tag",
                 "a layout whose buffers can be found",
                 hex(tag_byte(layout_tag(descriptor.layout))));
  Checked sum = 0;
  for (const BufferHandle& handle : descriptor.buffers) sum = sum + handle.byte_size;
  HURRAY_ASSIGN(const std::uint64_t size, sum.size("the size of the buffers"));
  HURRAY_REQUIRE(total == size, "transfer.frames-total"_clause, InvalidMessage, "total_data_bytes",
                 cat("the size of the buffers, ", size), total);
  if (!descriptor.buffers.empty() && !io::is_opaque(descriptor)) {
    HURRAY_TRY(validate_extents(descriptor));
  }

  const Limits& limits = options_.limits;
  HURRAY_TRY(io::check_limit("descriptor_length", encoded_size(descriptor), limits.descriptor_size,
                             "descriptor_size"));
  HURRAY_TRY(io::check_limit("the number of tensors in the composite", ++tensors_,
                             limits.tensor_count, "tensor_count"));
  HURRAY_TRY(io::check_limit("the size of the tensor's buffers", bytes_ += size,
                             limits.stream_buffer_size, "stream_buffer_size"));
  HURRAY_TRY(lease_.grow(overhead(descriptor) + (target ? 0 : size)));

  buffers_.clear();
  for (const BufferHandle& handle : descriptor.buffers) {
    HURRAY_ASSIGN(Buffer buffer, target ? Result<Buffer>(*target) : allocate(handle));
    prefer_huge_pages(buffer.writable_bytes());
    if (buffer.size() > 0) unfilled_.push_back(buffer.writable_bytes());
    buffers_.push_back(std::move(buffer));
  }
  std::ranges::reverse(unfilled_);
  // The assembler looks only at descriptors, so a bad member is refused before its data comes.
  HURRAY_ASSIGN(whole_, assembler_.push({std::move(descriptor), buffers_}));
  open_ = true;
  total_ = total;
  position_ = 0;
  return {};
}

Status Inbound::check_frame(std::uint64_t offset, std::uint64_t size) const {
  HURRAY_REQUIRE(open_, "transfer.descriptor-first"_clause, InvalidMessage, "the message",
                 "a descriptor", "TENSOR_DATA");
  HURRAY_REQUIRE(total_ > 0, "transfer.empty-no-frames"_clause, InvalidMessage, "the message",
                 "TENSOR_DATA_END, since total_data_bytes is 0", "TENSOR_DATA");
  HURRAY_REQUIRE(offset == position_, "transfer.frames-contiguous"_clause, InvalidMessage,
                 "byte_offset_in_buffer", position_, offset);
  HURRAY_REQUIRE(size <= total_ - position_, "transfer.frames-total"_clause, InvalidMessage,
                 "the size of the frame",
                 cat("at most the ", total_ - position_, " bytes that are left"), size);
  return {};
}

MutableByteSpan Inbound::space() const { return unfilled_.back(); }

void Inbound::advance(std::size_t count) {
  position_ += count;
  unfilled_.back() = unfilled_.back().subspan(count);
  if (unfilled_.back().empty()) unfilled_.pop_back();
}

Result<std::optional<Tensor>> Inbound::end() {
  HURRAY_REQUIRE(open_, "transfer.order"_clause, InvalidMessage, "the message", "a descriptor",
                 "TENSOR_DATA_END");
  HURRAY_REQUIRE(position_ == total_,
                 position_ == 0 ? "transfer.has-frames"_clause : "transfer.frames-total"_clause,
                 InvalidMessage, "the sum of the frames", cat("total_data_bytes, ", total_),
                 position_);
  open_ = false;
  if (whole_) HURRAY_TRY(validate_for_writing(*whole_, options_.descriptor, options_.work_limit));
  return std::exchange(whole_, std::nullopt);
}

Error Inbound::torn() const {
  if (const Status members = assembler_.finish(); !members) return members.error();
  if (!open_) return {ErrorKind::Io, "no answer had come"};
  return {ErrorKind::StreamTruncated,
          cat("no TENSOR_DATA_END had come, after ", position_, " of ", total_, " bytes"),
          "transfer.order"_clause};
}

}  // namespace hurray::net
