// The RDMA handshake, for both ends and both directions (docs/network.md, The RDMA profile).
#include <algorithm>
#include <utility>

#include "net/endpoint.hpp"

namespace hurray::net {
namespace {

constexpr std::uint64_t kBothFlags = kRdmaDataPlane | kRdmaGpuDirect;

}  // namespace

std::uint64_t Endpoint::rdma_capabilities() const { return plane_ ? kBothFlags : 0; }

bool Endpoint::has_agreed_on_rdma() const {
  return plane_ && peer_ && (peer_->capabilities & kRdmaDataPlane) != 0;
}

bool Endpoint::can_write() const {
  return has_agreed_on_rdma() && (peer_->capabilities & kRdmaGpuDirect) != 0 && rdma_.failures == 0;
}

bool Endpoint::would_offer(std::uint64_t size) const {
  return can_write() && size > 0 && size >= options_.rdma.threshold;
}

std::unique_ptr<RdmaSource> Endpoint::source_for(const Tensor& tensor, std::uint64_t total) {
  if (!would_offer(total) || !is_for_the_cpu(tensor.descriptor)) return nullptr;
  Result<std::unique_ptr<RdmaSource>> source = plane_->source(tensor.buffers);
  if (source) return std::move(*source);
  rdma_.fallback = source.error();
  return nullptr;
}

// Whether it registers a source or a destination follows from its place in the handshake.
Status Endpoint::on_register(std::uint32_t stream, RdmaRegister region) {
  Transfer* held = outbox_.held(stream);
  if (held == nullptr) return on_offer(stream, region);
  Handshake& handshake = *held->handshake;
  HURRAY_REQUIRE(!handshake.destination, "rdma.destination-order"_clause, InvalidMessage,
                 "the message", "one destination, before RDMA_READY", "another RDMA_REGISTER");
  HURRAY_REQUIRE(region.length == handshake.length, "rdma.length"_clause, InvalidMessage,
                 "the destination's length", cat("total_data_bytes, ", handshake.length),
                 region.length);
  handshake.destination = std::move(region);
  return {};
}

Status Endpoint::on_offer(std::uint32_t stream, const RdmaRegister& source) {
  Inbound* target = inbound(stream);
  HURRAY_REQUIRE(target != nullptr, "rdma.register-order"_clause, InvalidMessage, "the message",
                 "a descriptor", "RDMA_REGISTER");
  HURRAY_TRY(target->take_offer(source));
  if (const Status accepted = accept_offer(stream, *target, source); !accepted) {
    rdma_.fallback = accepted;
    send_error(stream, accepted.error(), ErrorCode::RdmaDeclined);  // rdma.setup-failure
  }
  return {};
}

Status Endpoint::accept_offer(std::uint32_t stream, Inbound& target, const RdmaRegister& source) {
  HURRAY_EXPECT(can_write(), Unsupported, "the connection",
                "one with RDMA_GPUDIRECT on which no write has failed", "another");
  HURRAY_ASSIGN(std::unique_ptr<RdmaDestination> destination,
                target.make_destination(*plane_, source));
  HURRAY_ASSIGN(Bytes registration, encode_for_peer(stream, destination->registration()));
  target.await_write(std::move(destination));
  written_to_.insert(stream);
  outbox_.add_reply(std::move(registration));
  outbox_.add_reply(*encode_message(stream, RdmaReady{}));
  return {};
}

Status Endpoint::on_ready(std::uint32_t stream) {
  Transfer* held = outbox_.held(stream);
  HURRAY_REQUIRE(held != nullptr && !held->handshake->is_writing, "rdma.destination-order"_clause,
                 InvalidMessage, "RDMA_READY", "one, in answer to RDMA_REGISTER", "unasked");
  Handshake& handshake = *held->handshake;
  if (!handshake.destination) {  // rdma.no-destination
    rdma_.fallback = Error(ErrorKind::Unsupported, "the peer registered no destination");
    outbox_.resume_with_frames(stream);
    return {};
  }
  handshake.is_writing = true;
  const Status started = handshake.source->start(*handshake.destination);
  return started ? started : cannot_write(started.error());
}

bool Endpoint::is_declined(std::uint32_t stream, const Error& error, ErrorCode code) {
  const Transfer* held = outbox_.held(stream);
  if (held == nullptr || held->handshake->is_writing) return false;
  const bool is_put = greeting_ == MessageType::ServerHello;
  if (is_put && code == ErrorCode::DeviceUnavailable) return false;  // put.device
  rdma_.fallback = error;
  outbox_.resume_with_frames(stream);
  return true;
}

// The sender has taken our first ERROR for a request to send frames.
void Endpoint::refuse_offer_again(std::uint32_t stream) {
  const bool is_remembered = last_failure_ && last_failure_->first == stream;
  send_error(stream, is_remembered ? last_failure_->second
                                   : Error(ErrorKind::Refused, "the stream has been closed"));
}

void Endpoint::note_failed_write(std::uint32_t stream, const Error& error) {
  const Transfer* held = outbox_.held(stream);
  const Inbound* target = inbound(stream);
  if ((held != nullptr && held->handshake->is_writing) ||
      (target != nullptr && target->destination() != nullptr)) {
    ++rdma_.failures;
    rdma_.fallback = error;
  }
}

Error Endpoint::cannot_write(const Error& cause) {
  return {ErrorKind::Refused, cat("cannot write to the destination: ", cause.message()),
          "rdma.gpudirect-failure"_clause};
}

bool Endpoint::advance_write(std::uint32_t stream) {
  Transfer* held = outbox_.held(stream);
  if (held == nullptr) return false;
  if (!status_) {  // No answer can come, and nobody waits for the write.
    fail_stream(stream, status_.error());
    return true;
  }
  const Handshake& handshake = *held->handshake;
  if (!handshake.is_writing) return false;
  const Result<RdmaSource::Advance> advance = handshake.source->advance();
  if (!advance) {
    fail_stream(stream, cannot_write(advance.error()));
    return true;
  }
  data_bytes_ += advance->bytes;
  if (!advance->is_done) return !advance->is_waiting;
  rdma_.bytes += handshake.length;
  outbox_.resume_after_write(stream);  // rdma.completion
  return true;
}

bool Endpoint::advance_destination(std::uint32_t stream) {
  const Inbound* target = inbound(stream);  // One shard's failure ends the others too.
  if (target == nullptr) return false;
  const Result<RdmaDestination::Advance> advance = target->destination()->advance();
  if (!advance) {
    fail_stream(stream, advance.error());
    return true;
  }
  if (advance->has_moved) ++steps_;
  return !advance->is_waiting;
}

bool Endpoint::advance_rdma() {
  bool more = false;
  for (const std::uint32_t stream : outbox_.held_streams()) more = advance_write(stream) || more;
  std::erase_if(written_to_, [this](std::uint32_t stream) {
    return inbound(stream) == nullptr || inbound(stream)->destination() == nullptr;
  });
  for (const std::uint32_t stream : written_to_) more = advance_destination(stream) || more;
  return more;
}

Result<std::optional<Tensor>> Endpoint::end_tensor(Inbound& target) {
  const RdmaDestination* destination = target.destination();
  const std::uint64_t written = destination != nullptr ? destination->registration().length : 0;
  HURRAY_ASSIGN(std::optional<Tensor> whole, target.end());
  rdma_.bytes += written;
  return whole;
}

}  // namespace hurray::net
