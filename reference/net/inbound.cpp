#include "net/inbound.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/stream.hpp"
#include "os/huge_pages.hpp"
#include "stream/common.hpp"
#include "stream/outgoing.hpp"

namespace hurray::net {
namespace {

// Gives each part of `tensor` its own from the front of `buffers`.
void hand_out(Tensor& tensor, std::span<Buffer>& buffers) {
  const std::span<Buffer> own = buffers.first(tensor.descriptor.buffers.size());
  tensor.buffers.assign(own.begin(), own.end());
  buffers = buffers.subspan(own.size());
  for (Tensor& member : tensor.members) hand_out(member, buffers);
}

}  // namespace

std::uint32_t Inbound::alignment_of(const BufferHandle& handle) const {
  return std::max(io::wanted_alignment(handle), alignment_);
}

Result<Buffer> Inbound::allocate(const BufferHandle& handle) {
  if (target_) return *target_;
  const std::uint32_t alignment = alignment_of(handle);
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

  // The assembler looks only at descriptors, so a bad member is refused before its data comes.
  HURRAY_ASSIGN(whole_, assembler_.push({descriptor}));
  descriptor_ = std::move(descriptor);
  target_ = std::move(target);
  has_begun_ = false;
  is_offered_ = false;
  open_ = true;
  total_ = total;
  position_ = 0;
  return {};
}

Status Inbound::allocate_for_frames() {
  if (std::exchange(has_begun_, true)) return {};
  copies_lease_.shrink_to(0);  // If an offer was declined.
  for (const BufferHandle& handle : descriptor_.buffers) {
    HURRAY_ASSIGN(Buffer buffer, allocate(handle));
    prefer_huge_pages(buffer.writable_bytes());
    if (buffer.size() > 0) unfilled_.push_back(buffer.writable_bytes());
    buffers_.push_back(std::move(buffer));
  }
  std::ranges::reverse(unfilled_);
  return {};
}

Status Inbound::begin_frame(std::uint64_t offset, std::uint64_t size) {
  HURRAY_REQUIRE(open_, "transfer.descriptor-first"_clause, InvalidMessage, "the message",
                 "a descriptor", "TENSOR_DATA");
  HURRAY_REQUIRE(total_ > 0, "transfer.empty-no-frames"_clause, InvalidMessage, "the message",
                 "TENSOR_DATA_END, since total_data_bytes is 0", "TENSOR_DATA");
  HURRAY_REQUIRE(!destination_, "rdma.gpudirect-failure"_clause, InvalidMessage, "the message",
                 "TENSOR_DATA_END or ERROR, since a destination was registered", "TENSOR_DATA");
  HURRAY_REQUIRE(offset == position_, "transfer.frames-contiguous"_clause, InvalidMessage,
                 "byte_offset_in_buffer", position_, offset);
  HURRAY_REQUIRE(size <= total_ - position_, "transfer.frames-total"_clause, InvalidMessage,
                 "the size of the frame",
                 cat("at most the ", total_ - position_, " bytes that are left"), size);
  return allocate_for_frames();
}

MutableByteSpan Inbound::space() const { return unfilled_.back(); }

void Inbound::advance(std::size_t count) {
  position_ += count;
  unfilled_.back() = unfilled_.back().subspan(count);
  if (unfilled_.back().empty()) unfilled_.pop_back();
}

Status Inbound::take_offer(const RdmaRegister& source) {
  HURRAY_REQUIRE(open_ && !has_begun_ && !is_offered_, "rdma.register-order"_clause, InvalidMessage,
                 "RDMA_REGISTER", "one, straight after a descriptor", "elsewhere");
  HURRAY_REQUIRE(source.length == total_, "rdma.length"_clause, InvalidMessage,
                 "the source's length", cat("total_data_bytes, ", total_), source.length);
  is_offered_ = true;
  return {};
}

Result<std::unique_ptr<RdmaDestination>> Inbound::make_destination(DataPlane& plane,
                                                                   const RdmaRegister& source) {
  HURRAY_REQUIRE(is_for_the_cpu(descriptor_), "rdma.destination-device"_clause, Unsupported,
                 "device_tag", "the CPU, for RDMA", name(descriptor_.buffers[0].device));
  if (may_copy_out()) HURRAY_TRY(copies_lease_.grow(total_));
  return plane.destination(source);
}

// Any region starts on a page.
bool Inbound::may_copy_out() const {
  return target_ || descriptor_.buffers.size() != 1 ||
         alignment_of(descriptor_.buffers[0]) > kPageAlignment;
}

// The region holds the buffers with no padding. One is copied out if it is misaligned there, or so
// small that it should not keep the region alive.
Status Inbound::take_written() {
  HURRAY_ASSIGN(const Buffer region, destination_->close());  // rdma.read-after-end
  destination_.reset();
  for (const BufferHandle& handle : descriptor_.buffers) {
    HURRAY_ASSIGN(Buffer buffer, region.slice(position_, handle.byte_size));
    position_ += handle.byte_size;
    if (target_ || buffer.size() <= total_ / 2 || buffer.alignment() < alignment_of(handle)) {
      HURRAY_ASSIGN(Buffer copy, allocate(handle));
      std::ranges::copy(buffer.bytes(), copy.writable_bytes().begin());
      buffer = std::move(copy);
    }
    buffers_.push_back(std::move(buffer));
  }
  copies_lease_.shrink_to(0);
  return {};
}

Result<std::optional<Tensor>> Inbound::end() {
  HURRAY_REQUIRE(open_, "transfer.order"_clause, InvalidMessage, "the message", "a descriptor",
                 "TENSOR_DATA_END");
  if (destination_) {
    HURRAY_TRY(take_written());
  } else if (total_ == 0) {
    HURRAY_TRY(allocate_for_frames());
  }
  HURRAY_REQUIRE(position_ == total_,
                 position_ == 0 ? "transfer.has-frames"_clause : "transfer.frames-total"_clause,
                 InvalidMessage, "the sum of the frames", cat("total_data_bytes, ", total_),
                 position_);
  open_ = false;
  if (!whole_) return std::nullopt;
  std::span<Buffer> buffers(buffers_);
  hand_out(*whole_, buffers);
  buffers_.clear();
  HURRAY_TRY(validate_for_writing(*whole_, options_.descriptor, options_.work_limit));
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
