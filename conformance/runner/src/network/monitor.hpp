// The rules that every message of a peer must keep, whatever the case. It does no I/O.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "network/arrival.hpp"
#include "network/handshake.hpp"
#include "network/message.hpp"

namespace hurray::runner::network {

enum class Role : std::uint8_t { Server, Client };

/// Something whole that the peer has said.
struct Event {
  /// As a script awaits it: hello, request, tensor, offer, ack, pong or error. The answer to our
  /// own offer is `ready` or `declined`.
  std::string kind;
  std::uint32_t stream = 0;
  ReplyValues values = {};
  std::vector<Arrival> tensors = {};  ///< One, a composite listed flat, or the shards of one.
};

class Monitor {
 public:
  explicit Monitor(Role peer) : peer_(peer) {}

  /// Notes a message of ours, which may be malformed on purpose.
  void sent(const Message& message);

  /// These two throw a Violation. The first needs no payload, so that none is awaited in vain.
  void check_header(const Message& message) const;
  std::optional<Event> received(const Message& message);

  const std::optional<Hello>& their_hello() const { return their_hello_; }

  /// Whether both hellos have these capability flags.
  bool both_have(std::uint64_t flags) const;

  /// The RDMA handshake under way on `stream`, in which the peer sends or receives.
  std::optional<TheirOffer>& their_offer(std::uint32_t stream) {
    return streams_[stream].their_offer;
  }
  std::optional<OurOffer>& our_offer(std::uint32_t stream) { return streams_[stream].our_offer; }

 private:
  struct Stream {
    std::uint64_t owed = 0;  ///< The tensors still to come, members included.
    std::optional<Arrival> open = {};
    std::vector<Arrival> done = {};
    Bytes key = {};
    bool awaits_ack = false;
    bool failed = false;  ///< The peer has sent ERROR on it.
    std::optional<TheirOffer> their_offer = {};
    std::optional<OurOffer> our_offer = {};
  };

  Event on_hello(const Message& message);
  void on_descriptor(const Message& message);
  void on_put(const Message& message);
  void on_data(const Message& message);
  std::optional<Event> on_register(const Message& message);
  Event on_ready(const Message& message);
  Event on_error(const Message& message);
  std::optional<Event> on_end(const Message& message);
  std::optional<Event> on_shard(Arrival shard);
  Stream& stream_of(const Message& message);
  Arrival& open_tensor(const Message& message);
  void begin(Stream& stream, Arrival tensor);

  Role peer_;
  std::optional<Hello> our_hello_;
  std::optional<Hello> their_hello_;
  std::map<std::uint32_t, Stream> streams_;
  std::optional<std::uint32_t> parallel_request_;  // Its shards may come on any stream.
  std::vector<Arrival> shards_;
};

}  // namespace hurray::runner::network
