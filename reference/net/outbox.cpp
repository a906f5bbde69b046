#include "net/outbox.hpp"

#include <algorithm>
#include <utility>

namespace hurray::net {
namespace {

// Large enough that headers cost nothing, small enough that streams and replies get their turn.
constexpr std::size_t kFrameSize = std::size_t{1} << 20;
constexpr std::size_t kQueueSize = std::size_t{256} << 10;
constexpr std::size_t kQueuePieces = 64;

Buffer owned(Bytes bytes) {
  const auto owner = std::make_shared<const Bytes>(std::move(bytes));
  return Buffer::borrow(*owner, owner);
}

}  // namespace

void Transfer::add_tensor(Bytes opening, const Tensor& tensor, std::unique_ptr<RdmaSource> source) {
  steps.push_back({.message = std::move(opening)});
  if (source) {
    const RdmaRegister offer = source->registration();
    steps.push_back(
        {.message = *encode_message(stream, offer),
         .handshake = std::make_shared<Handshake>(Handshake{std::move(source), offer.length})});
    has_offers = true;
  }
  std::uint64_t offset = 0;  // One unpadded concatenation (ruling network-profile).
  for (const Buffer& buffer : tensor.buffers) {
    if (buffer.size() > 0) steps.push_back({.data = buffer, .offset = offset});
    offset += buffer.size();
  }
  steps.push_back({.message = *encode_message(stream, TensorDataEnd{})});
}

void Outbox::set_message_limit(std::uint32_t limit) {
  frame_size_ = std::min(limit - kFramePrefixSize, kFrameSize);
}

void Outbox::add_reply(Bytes message) { enqueue(owned(std::move(message)), true, {}); }

void Outbox::add(Transfer transfer) {
  transfers_.push_back(std::move(transfer));
  refill();
}

void Outbox::cancel(std::uint32_t stream) {
  std::erase_if(transfers_, [&](const Transfer& transfer) { return transfer.stream == stream; });
  held_.erase(stream);
}

void Outbox::cancel_all() {
  transfers_.clear();
  held_.clear();
}

Transfer* Outbox::held(std::uint32_t stream) {
  const auto found = held_.find(stream);
  return found == held_.end() ? nullptr : &found->second;
}

std::vector<std::uint32_t> Outbox::held_streams() const {
  std::vector<std::uint32_t> streams;
  streams.reserve(held_.size());
  for (const auto& [stream, transfer] : held_) streams.push_back(stream);
  return streams;
}

void Outbox::resume_with_frames(std::uint32_t stream) {
  Transfer transfer = std::move(held_.extract(stream).mapped());
  transfer.handshake.reset();
  add(std::move(transfer));
}

void Outbox::resume_after_write(std::uint32_t stream) {
  std::deque<Transfer::Step>& steps = held_.at(stream).steps;
  while (steps.front().data.size() > 0) steps.pop_front();
  resume_with_frames(stream);
}

std::size_t Outbox::offering_streams() const {
  return held_.size() +
         static_cast<std::size_t>(std::ranges::count(transfers_, true, &Transfer::has_offers));
}

bool Outbox::is_sending(std::uint32_t stream) const {
  return held_.contains(stream) ||
         std::ranges::find(transfers_, stream, &Transfer::stream) != transfers_.end();
}

std::vector<ByteSpan> Outbox::front() const {
  std::vector<ByteSpan> parts(std::min(queue_.size(), kQueuePieces));
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = queue_[i].bytes.bytes();
  return parts;
}

std::size_t Outbox::consume(std::size_t count) {
  std::size_t of_transfers = 0;
  while (count > 0 && !queue_.empty()) {
    Piece& piece = queue_.front();
    const std::size_t size = std::min(count, piece.bytes.size());
    if (piece.is_reply) {
      reply_bytes_ -= size;
    } else {
      of_transfers += size;
    }
    queued_bytes_ -= size;
    count -= size;
    piece.bytes = *piece.bytes.slice(size, piece.bytes.size() - size);
    if (piece.bytes.size() == 0) queue_.pop_front();
  }
  refill();
  return of_transfers;
}

void Outbox::enqueue(Buffer bytes, bool is_reply, std::shared_ptr<Lease> lease) {
  queued_bytes_ += bytes.size();
  if (is_reply) reply_bytes_ += bytes.size();
  queue_.push_back({std::move(bytes), is_reply, std::move(lease)});
}

void Outbox::refill() {
  while (!transfers_.empty() && queued_bytes_ < kQueueSize && queue_.size() < kQueuePieces) {
    Transfer transfer = std::move(transfers_.front());
    transfers_.pop_front();
    Transfer::Step& step = transfer.steps.front();
    if (step.data.size() == 0) {
      enqueue(owned(std::move(step.message)), false, transfer.lease);
    } else {
      const std::size_t size = std::min(step.data.size(), frame_size_);
      enqueue(owned(encode_frame_start(transfer.stream, step.offset, size)), false, {});
      enqueue(*step.data.slice(0, size), false, transfer.lease);
      step.data = *step.data.slice(size, step.data.size() - size);
      step.offset += size;
    }
    transfer.handshake = std::move(step.handshake);
    if (step.data.size() == 0) transfer.steps.pop_front();
    if (transfer.handshake) {
      const std::uint32_t stream = transfer.stream;
      held_.emplace(stream, std::move(transfer));
    } else if (!transfer.steps.empty()) {
      transfers_.push_back(std::move(transfer));
    }
  }
}

}  // namespace hurray::net
