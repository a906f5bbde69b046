#include "net/endpoint.hpp"

#include <algorithm>
#include <utility>

#include "hurray/tensor/slice.hpp"
#include "stream/common.hpp"
#include "stream/outgoing.hpp"

namespace hurray::net {
namespace {

// What a connection may hold without asking the budget: a payload, and replies not yet taken.
constexpr std::size_t kFreeBytes = std::size_t{64} << 10;
constexpr std::size_t kRememberedStreams = 4096;
constexpr std::size_t kMaxErrorText = 1024;

ErrorCode code_for(const Error& error) {
  const Clause clause = error.clause();
  if (clause == "hello.version"_clause) return ErrorCode::ProtocolVersionMismatch;
  if (clause == "net.message-size"_clause) return ErrorCode::MessageTooLarge;
  if (clause.id.starts_with("parallel.")) return ErrorCode::ShardMismatch;
  if (clause.id.starts_with("negotiation.") || clause == "put.device"_clause) {
    return ErrorCode::DeviceUnavailable;
  }
  switch (error.kind()) {
    case ErrorKind::NotFound: return ErrorCode::UnknownTensor;
    case ErrorKind::Stopped:
    case ErrorKind::Refused: return ErrorCode::Refused;
    case ErrorKind::LimitExceeded:
    case ErrorKind::OutOfMemory: return ErrorCode::LimitExceeded;
    case ErrorKind::TimedOut: return ErrorCode::TimedOut;
    default: return ErrorCode::InvalidMessage;
  }
}

DescriptorOptions admitting(DescriptorOptions options, const Message& message) {
  if (const auto* m = std::get_if<TensorDescriptor>(&message)) {
    return io::admitting(std::move(options), m->descriptor);
  }
  const auto* put = std::get_if<TensorPut>(&message);
  return put != nullptr ? io::admitting(std::move(options), put->descriptor) : options;
}

}  // namespace

Hello hello_for(const Options& options) {
  return {.max_message_size = options.max_message_size,
          .layouts =
              {
#define HURRAY_LAYOUT(type, name, tag, addressing) {LayoutTag::type},
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
              },
          .devices = options.devices.offered,
          .memory_classes = {MemoryClass::Standard}};
}

Endpoint::Endpoint(Options options, std::shared_ptr<MemoryBudget> budget, MessageType greeting,
                   std::shared_ptr<DataPlane> plane)
    : options_(std::move(options)),
      budget_(std::move(budget)),
      greeting_(greeting),
      plane_(std::move(plane)),
      payload_lease_(budget_) {}

MutableByteSpan Endpoint::receive_buffer() {
  if (!status_) return {};
  if (phase_ == Phase::FrameData && inbound(header_.stream) == nullptr) expect(Phase::Skip, left_);
  switch (phase_) {
    case Phase::Header:
      if (left_ == kMessageHeaderSize && (outbox_.reply_backlog() > kFreeBytes || is_saturated())) {
        return {};
      }
      return MutableByteSpan(prefix_).last(left_);
    case Phase::FrameOffset: return MutableByteSpan(prefix_).last(left_);
    case Phase::Payload: return MutableByteSpan(payload_).last(left_);
    case Phase::FrameData: {
      const MutableByteSpan space = inbound(header_.stream)->space();
      return space.first(std::min(left_, space.size()));
    }
    case Phase::Skip: return MutableByteSpan(payload_).first(std::min(left_, payload_.size()));
  }
  return {};
}

void Endpoint::received(std::size_t count) {
  if (count == 0) return;
  left_ -= count;
  if (phase_ == Phase::FrameData) inbound(header_.stream)->advance(count);
  // A put that was refused is still being sent, and its sender is not stalled.
  if (phase_ == Phase::FrameData || (phase_ == Phase::Skip && !is_expecting()))
    data_bytes_ += count;
  if (left_ > 0) return;
  switch (phase_) {
    case Phase::Header: on_header(); break;
    case Phase::FrameOffset: on_frame_offset(); break;
    case Phase::Payload: on_payload(); break;
    case Phase::FrameData:
    case Phase::Skip: expect(Phase::Header, kMessageHeaderSize); break;
  }
}

void Endpoint::expect(Phase phase, std::size_t size) {
  phase_ = size == 0 ? Phase::Header : phase;
  left_ = size == 0 ? kMessageHeaderSize : size;
  if (phase_ == Phase::Payload) {
    payload_ = Bytes(size);
  } else {
    payload_ = Bytes(phase_ == Phase::Skip ? std::min(size, kFreeBytes) : 0);
    payload_lease_.shrink_to(0);
  }
}

void Endpoint::on_header() {
  header_ = *decode_header(prefix_);
  const auto [type, stream, length] = header_;
  if (length > options_.max_message_size) {
    // Such a length may be noise, after which no message can be found: the connection ends.
    abort(
        Error(ErrorKind::LimitExceeded, "net.message-size"_clause, "payload_length",
              cat("at most ", options_.max_message_size, " (the limit max_message_size)"), length),
        stream);
    return;
  }
  if (is_closed(stream) && type != MessageType::Ping && type != MessageType::Pong) {
    if (!reopens(stream, type)) {
      if (type == MessageType::RdmaRegister && has_agreed_on_rdma()) refuse_offer_again(stream);
      expect(Phase::Skip, length);
      return;
    }
    closed_.erase(stream);
  }
  if (const Status status = start_payload(); !status) {
    expect(Phase::Skip, length);
    reject(status.error());
  } else if (length == 0) {
    on_payload();
  }
}

Status Endpoint::start_payload() {
  const auto [type, stream, length] = header_;
  HURRAY_TRY(check_type(type));
  HURRAY_REQUIRE(peer_ || type == greeting_ || type == MessageType::Error,
                 greeting_ == MessageType::ClientHello ? "hello.client-first"_clause
                                                       : "hello.server-first"_clause,
                 InvalidMessage, "the first message", name(greeting_), name(type));
  if (type == MessageType::TensorData) {
    HURRAY_REQUIRE(length >= kFramePrefixSize, "transfer.encoding"_clause, InvalidMessage,
                   "the payload_length of TENSOR_DATA", "at least 8", length);
    expect(Phase::FrameOffset, kFramePrefixSize);
    return {};
  }
  if (length > kFreeBytes) HURRAY_TRY(payload_lease_.grow(length));
  expect(Phase::Payload, length);
  return {};
}

void Endpoint::on_frame_offset() {
  const auto offset = load_le<std::uint64_t>(ByteSpan(prefix_).last(kFramePrefixSize).data());
  const std::size_t size = header_.payload_length - kFramePrefixSize;
  Inbound* target = inbound(header_.stream);
  const Status status = target != nullptr ? target->begin_frame(offset, size)
                                          : unexpected(header_.type, header_.stream);
  expect(status ? Phase::FrameData : Phase::Skip, size);
  if (!status) reject(status.error());
}

// A client must cope with every layout that the server advertised, so it carries a private one
// without knowing it (negotiation.any-layout).
Result<Message> Endpoint::decode() const {
  Result<Message> message = decode_payload(header_.type, payload_, options_.descriptor);
  if (message || header_.type != MessageType::TensorDescriptor || !peer_) return message;
  const Result<Message> loose = decode_payload(header_.type, payload_, {.mode = Mode::Permissive});
  if (!loose) return message;
  const LayoutTag tag = layout_tag(std::get<TensorDescriptor>(*loose).descriptor.layout);
  if (std::ranges::count(peer_->layouts, tag, &LayoutEntry::tag) == 0) return message;
  return decode_payload(header_.type, payload_, admitting(options_.descriptor, *loose));
}

void Endpoint::on_payload() {
  Result<Message> message = decode();
  expect(Phase::Header, kMessageHeaderSize);
  const auto [type, stream, length] = header_;
  if (!is_busy()) ++steps_;
  last_refusal_.reset();

  Status status;
  if (type == MessageType::Error) {
    // An ERROR is never answered, even a malformed one, or two ends could go on for ever.
    on_error(message ? std::get<ErrorMessage>(*message)
                     : ErrorMessage{ErrorCode::InvalidMessage,
                                    cat("(unreadable: ", message.error().message(), ")")});
  } else if (!message) {
    status = message.error();
  } else if (!peer_) {
    status = greet(type == MessageType::ClientHello ? Hello(std::get<ClientHello>(*message))
                                                    : Hello(std::get<ServerHello>(*message)));
  } else if (type == MessageType::Ping) {
    outbox_.add_reply(*encode_message(stream, Pong{}));
  } else if (type == MessageType::Pong) {
    on_pong(stream);
  } else {
    status = dispatch(stream, std::move(*message));
    if (status) ++steps_;
  }
  if (!status) reject(status.error());
}

Status Endpoint::dispatch(std::uint32_t stream, Message message) {
  if (has_agreed_on_rdma()) {
    if (auto* region = std::get_if<RdmaRegister>(&message))
      return on_register(stream, std::move(*region));
    if (std::holds_alternative<RdmaReady>(message)) return on_ready(stream);
  }
  return on_message(stream, std::move(message));
}

Status Endpoint::greet(const Hello& hello) {
  HURRAY_REQUIRE(hello.max_message_size > kFramePrefixSize, "hello.refusal"_clause, InvalidMessage,
                 "max_message_size", "more than 8, or no frame could hold data",
                 hello.max_message_size);
  HURRAY_TRY(on_hello(header_.stream, hello));
  peer_ = hello;
  if (plane_ && !can_write())
    rdma_.fallback = Error(ErrorKind::Unsupported, "the peer does not offer RDMA");
  outbox_.set_message_limit(hello.max_message_size);
  ++steps_;
  return {};
}

void Endpoint::on_error(const ErrorMessage& message) {
  const bool unknown = message.code == ErrorCode::UnknownTensor;
  const Error error(unknown ? ErrorKind::NotFound : ErrorKind::Refused,
                    cat("the peer sent ERROR ", name(message.code), ": ",
                        printable(message.text.substr(0, kMaxErrorText))));
  if (!peer_) {
    end(error);
    return;
  }
  last_refusal_ = error;
  if (is_declined(header_.stream, error, message.code)) return;
  note_failed_write(header_.stream, error);
  on_stream_failed(header_.stream, error, message.code);
  close_stream(header_.stream);
}

void Endpoint::reject(const Error& error) {
  if (!peer_) {
    abort(error, header_.stream);
    return;
  }
  const bool is_offer = header_.type == MessageType::RdmaRegister && has_agreed_on_rdma() &&
                        outbox_.held(header_.stream) == nullptr;
  fail_stream(header_.stream, error);
  if (is_offer) refuse_offer_again(header_.stream);
}

void Endpoint::fail_stream(std::uint32_t stream, const Error& error) {
  last_failure_.emplace(stream, error);
  note_failed_write(stream, error);
  send_error(stream, error);
  on_stream_failed(stream, error, std::nullopt);
  close_stream(stream);
}

void Endpoint::send_error(std::uint32_t stream, const Error& error, std::optional<ErrorCode> code) {
  std::string text = error.message();
  if (!error.clause().id.empty()) text += cat(" [", error.clause().id, "]");
  const std::size_t room = peer_ ? peer_->max_message_size - 8 : kMaxErrorText;
  text.resize(std::min({text.size(), room, kMaxErrorText}));
  while (!is_utf8(text)) text.pop_back();
  outbox_.add_reply(
      *encode_message(stream, ErrorMessage{code.value_or(code_for(error)), std::move(text)}));
}

void Endpoint::close_stream(std::uint32_t stream) {
  outbox_.cancel(stream);
  if (!closed_.insert(stream).second) return;
  closing_order_.push_back(stream);
  if (closing_order_.size() > kRememberedStreams) {
    closed_.erase(closing_order_.front());
    closing_order_.pop_front();
  }
}

void Endpoint::abort(const Error& reason, std::uint32_t stream) {
  outbox_.cancel_all();
  on_aborted();
  if (!status_) return;
  if (reason.kind() != ErrorKind::Io) send_error(stream, reason);
  end(reason);
}

void Endpoint::end_of_input() {
  if (!status_) return;
  const Error closed(ErrorKind::Io, "the peer closed the connection");
  end(last_refusal_ ? closed.within(last_refusal_->message()) : closed);
}

void Endpoint::end(const Error& reason) {
  status_ = reason;
  expect(Phase::Header, kMessageHeaderSize);
  on_ended(reason);
}

void Endpoint::sent(std::size_t count) {
  data_bytes_ += outbox_.consume(count);
  on_sent();
}

bool Endpoint::is_busy() const {
  return !peer_ || phase_ != Phase::Header || left_ != kMessageHeaderSize || !outbox_.is_empty() ||
         is_expecting();
}

Result<Bytes> Endpoint::encode_for_peer(std::uint32_t stream, const Message& message) const {
  HURRAY_ASSIGN(Bytes bytes,
                encode_message(stream, message, admitting(options_.descriptor, message)));
  const std::size_t size = bytes.size() - kMessageHeaderSize;
  HURRAY_REQUIRE(!peer_ || size <= peer_->max_message_size, "net.message-size"_clause,
                 LimitExceeded, cat("the size of ", name(message_type(message))),
                 cat("at most the receiver's max_message_size, ", peer_->max_message_size), size);
  return bytes;
}

Result<Transfer> Endpoint::make_transfer(std::uint32_t stream, const Tensor& tensor,
                                         bool may_offer_rdma,
                                         FunctionRef<Message(Descriptor, std::uint64_t)> opening) {
  Transfer transfer{stream};
  HURRAY_ASSIGN(const std::optional<Tensor> compact, compacted(tensor));
  for (const Tensor* part : flatten(compact ? *compact : tensor)) {
    Descriptor descriptor = part->descriptor;
    std::uint64_t total = 0;
    for (const BufferHandle& handle : descriptor.buffers) total += handle.byte_size;
    std::unique_ptr<RdmaSource> source = may_offer_rdma ? source_for(*part, total) : nullptr;
    for (BufferHandle& handle : descriptor.buffers) {
      handle.sync_mode = SyncMode::ProducerSynced;
      handle.memory_class = MemoryClass::Standard;  // What a receiver of frames allocates.
      handle.alignment = io::wanted_alignment(handle);
      if (source) handle.alignment = std::max(handle.alignment, kPageAlignment);
    }
    HURRAY_ASSIGN(Bytes bytes, encode_for_peer(stream, opening(std::move(descriptor), total)));
    transfer.add_tensor(std::move(bytes), *part, std::move(source));
  }
  return transfer;
}

Error Endpoint::unexpected(MessageType type, std::uint32_t stream) {
  return {ErrorKind::InvalidMessage, cat(name(type), " has no place on stream ", stream),
          type == MessageType::TensorData ? "transfer.descriptor-first"_clause : Clause{}};
}

}  // namespace hurray::net
