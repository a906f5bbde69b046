// What the client and the server share: framing, the handshake, pings and errors.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "hurray/net/messages.hpp"
#include "hurray/net/options.hpp"
#include "net/inbound.hpp"
#include "net/outbox.hpp"

namespace hurray::net {

/// The stream of our HELLO, and of errors that concern the whole connection.
inline constexpr std::uint32_t kHelloStream = 1;

/// Our HELLO, with every public layout and no capabilities.
Hello hello_for(const Options& options);

/// The public functions are Session's.
class Endpoint {
 public:
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  MutableByteSpan receive_buffer();
  void received(std::size_t count);
  void end_of_input();
  void abort(const Error& reason, std::uint32_t stream = kHelloStream);
  std::vector<ByteSpan> send_buffers() const { return outbox_.front(); }
  void sent(std::size_t count);
  bool advance_rdma();
  const RdmaReport& rdma_report() const { return rdma_; }
  const std::optional<Hello>& peer() const { return peer_; }
  const Status& status() const { return status_; }
  bool is_busy() const;
  std::uint64_t progress() const { return steps_ + data_bytes_ / kProgressBytes; }

 protected:
  /// `greeting` is the HELLO that the peer must open with.
  Endpoint(Options options, std::shared_ptr<MemoryBudget> budget, MessageType greeting,
           std::shared_ptr<DataPlane> plane);

  virtual Status on_hello(std::uint32_t stream, const Hello& hello) = 0;

  /// A message that opens, ends or acknowledges a transfer, or has no place. An error fails its
  /// stream.
  virtual Status on_message(std::uint32_t stream, Message message) = 0;
  virtual void on_pong(std::uint32_t /*stream*/) {}

  /// Either side has sent ERROR on `stream`; the peer, if there is a `code`.
  virtual void on_stream_failed(std::uint32_t stream, const Error& error,
                                std::optional<ErrorCode> code) = 0;

  /// Nothing more will arrive.
  virtual void on_ended(const Error& reason) = 0;

  /// Nothing more is to be sent.
  virtual void on_aborted() {}

  /// The peer has taken some bytes.
  virtual void on_sent() {}

  /// Where the frames of `stream` go. Null if none are expected.
  virtual Inbound* inbound(std::uint32_t stream) = 0;

  /// Whether something is expected of the peer.
  virtual bool is_expecting() const = 0;

  /// Whether no further message should be read until more has been sent.
  virtual bool is_saturated() const { return false; }

  /// Whether a message of `type` starts afresh on a stream that an ERROR has closed.
  virtual bool reopens(std::uint32_t /*stream*/, MessageType /*type*/) { return false; }

  /// Encodes a message that the peer's max_message_size must allow.
  Result<Bytes> encode_for_peer(std::uint32_t stream, const Message& message) const;

  /// The messages that send `tensor` and its members. `opening` makes each one's first message
  /// from its descriptor, as the network carries it, and its total.
  Result<Transfer> make_transfer(std::uint32_t stream, const Tensor& tensor, bool may_offer_rdma,
                                 FunctionRef<Message(Descriptor, std::uint64_t)> opening);

  /// Inbound::end(), which also counts what came by RDMA.
  Result<std::optional<Tensor>> end_tensor(Inbound& target);

  /// The flags that our HELLO has for RDMA.
  std::uint64_t rdma_capabilities() const;

  /// Whether a tensor of `size` bytes for the CPU is to go by RDMA.
  bool would_offer(std::uint64_t size) const;

  /// Sends ERROR, by default with the code that fits `error`.
  void send_error(std::uint32_t stream, const Error& error, std::optional<ErrorCode> code = {});

  /// Sends ERROR, and ends the stream.
  void fail_stream(std::uint32_t stream, const Error& error);

  /// Sends no more on `stream`, and drops what is still on its way in.
  void close_stream(std::uint32_t stream);
  bool is_closed(std::uint32_t stream) const { return closed_.contains(stream); }

  /// The error for a message that has no place where it came.
  static Error unexpected(MessageType type, std::uint32_t stream);

  const Options& options() const { return options_; }
  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }
  Outbox& outbox() { return outbox_; }
  const Outbox& outbox() const { return outbox_; }

 private:
  static constexpr std::uint64_t kProgressBytes = std::uint64_t{64} << 10;

  enum class Phase : std::uint8_t { Header, Payload, FrameOffset, FrameData, Skip };

  void expect(Phase phase, std::size_t size);
  void on_header();
  void on_frame_offset();
  void on_payload();
  Status start_payload();
  Result<Message> decode() const;
  Status dispatch(std::uint32_t stream, Message message);
  Status greet(const Hello& hello);
  void on_error(const ErrorMessage& message);
  void reject(const Error& error);
  void end(const Error& reason);

  // In endpoint_rdma.cpp.
  bool has_agreed_on_rdma() const;
  bool can_write() const;
  std::unique_ptr<RdmaSource> source_for(const Tensor& tensor, std::uint64_t total);
  Status on_register(std::uint32_t stream, RdmaRegister region);
  Status on_offer(std::uint32_t stream, const RdmaRegister& source);
  Status accept_offer(std::uint32_t stream, Inbound& target, const RdmaRegister& source);
  Status on_ready(std::uint32_t stream);
  bool is_declined(std::uint32_t stream, const Error& error, ErrorCode code);
  void refuse_offer_again(std::uint32_t stream);
  void note_failed_write(std::uint32_t stream, const Error& error);
  bool advance_write(std::uint32_t stream);
  bool advance_destination(std::uint32_t stream);
  static Error cannot_write(const Error& cause);

  Options options_;
  std::shared_ptr<MemoryBudget> budget_;
  MessageType greeting_;
  std::optional<Hello> peer_;
  Status status_;
  std::optional<Error> last_refusal_;  // The peer's latest message, if that was an ERROR.
  std::optional<std::pair<std::uint32_t, Error>> last_failure_;  // The stream that we last failed.
  std::shared_ptr<DataPlane> plane_;
  RdmaReport rdma_;
  std::set<std::uint32_t> written_to_;  // The streams that may have a destination.
  Outbox outbox_;

  Phase phase_ = Phase::Header;
  std::size_t left_ = kMessageHeaderSize;  // The bytes that the phase still needs.
  MessageHeader header_;
  std::array<std::uint8_t, kMessageHeaderSize> prefix_ = {};
  Bytes payload_;
  Lease payload_lease_;

  std::set<std::uint32_t> closed_;
  std::deque<std::uint32_t> closing_order_;
  std::uint64_t steps_ = 0;
  std::uint64_t data_bytes_ = 0;
};

}  // namespace hurray::net
