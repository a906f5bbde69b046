#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "hurray/io/stream.hpp"
#include "hurray/net/session.hpp"
#include "net/endpoint.hpp"
#include "net/negotiation.hpp"
#include "net/shards.hpp"

namespace hurray::net {
namespace {

class ClientEndpoint final : public Endpoint {
 public:
  ClientEndpoint(const ClientOptions& options, std::shared_ptr<DataPlane> plane)
      : Endpoint(options, std::make_shared<MemoryBudget>(options.memory_limit),
                 MessageType::ServerHello, std::move(plane)) {
    ClientHello hello{hello_for(options)};
    hello.capabilities = kParallelStreams | rdma_capabilities();
    if (Result<Bytes> bytes = encode_message(kHelloStream, hello)) {
      outbox().add_reply(std::move(*bytes));
    } else {
      abort(bytes.error());
    }
  }

  Result<std::uint32_t> get(const TensorRequest& request) {
    HURRAY_EXPECT(request.min_alignment <= kMaxAlignment, InvalidArgument, "min_alignment",
                  cat("at most ", kMaxAlignment), request.min_alignment);
    const std::uint32_t span = (request.flags & kParallelOk) != 0 ? kMaxShards : 1;
    HURRAY_ASSIGN(const std::uint32_t stream, new_streams(span));
    HURRAY_ASSIGN(Bytes bytes, encode_for_peer(stream, request));
    gets_.try_emplace(stream, request, span, budget());
    outbox().add({stream, {{.message = std::move(bytes)}}});
    return stream;
  }

  Result<std::uint32_t> put(const std::string& key, const Tensor& tensor) {
    HURRAY_TRY(validate_for_writing(tensor, options().descriptor));
    HURRAY_ASSIGN(const std::uint32_t stream, new_streams(1));
    const auto opening = [&](Descriptor descriptor, std::uint64_t total) -> Message {
      return TensorPut{key, std::move(descriptor), total};
    };
    HURRAY_ASSIGN(Transfer transfer,
                  make_transfer(stream, tensor, /*may_offer_rdma=*/true, opening));
    puts_.insert(stream);
    outbox().add(std::move(transfer));
    return stream;
  }

  Result<std::uint32_t> ping() {
    HURRAY_ASSIGN(const std::uint32_t stream, new_streams(1));
    pings_.insert(stream);
    outbox().add({stream, {{.message = *encode_message(stream, Ping{})}}});
    return stream;
  }

  std::optional<Reply> take(std::uint32_t stream) {
    auto node = replies_.extract(stream);
    return node ? std::optional(std::move(node.mapped())) : std::nullopt;
  }

 private:
  struct Get {
    Get(const TensorRequest& request, std::uint32_t count, std::shared_ptr<MemoryBudget> budget)
        : device(request.device),
          alignment(request.min_alignment),
          span(count),
          shards(std::move(budget), alignment) {}

    Device device;
    std::uint32_t alignment;
    std::uint32_t span;  // The streams that are kept free for it.
    std::map<std::uint32_t, Inbound> streams;
    ShardSet shards;
  };
  using Gets = std::map<std::uint32_t, Get>;

  Result<std::uint32_t> new_streams(std::uint32_t count) {
    HURRAY_TRY(status());
    HURRAY_EXPECT(peer().has_value(), InvalidArgument, "SERVER_HELLO", "it first", "still to come");
    HURRAY_EXPECT(next_stream_ <= UINT32_MAX - count, LimitExceeded, "the next stream_id",
                  "a new connection, since ids are used once", next_stream_);
    return std::exchange(next_stream_, next_stream_ + count);
  }

  Gets::iterator find_get(std::uint32_t stream) {
    auto get = gets_.upper_bound(stream);
    if (get == gets_.begin()) return gets_.end();
    --get;
    return stream - get->first < get->second.span ? get : gets_.end();
  }

  Status on_hello(std::uint32_t /*stream*/, const Hello& server) override {
    HURRAY_REQUIRE(server.protocol_version == kProtocolVersion, "hello.version"_clause, Unsupported,
                   "protocol_version", kProtocolVersion, server.protocol_version);
    return {};
  }

  Status on_message(std::uint32_t stream, Message message) override {
    const auto get = find_get(stream);
    if (auto* opening = std::get_if<TensorDescriptor>(&message); opening && get != gets_.end()) {
      return on_descriptor(get, stream, std::move(*opening));
    }
    if (std::holds_alternative<TensorDataEnd>(message) && inbound(stream) != nullptr) {
      return on_end(get, stream);
    }
    if (std::holds_alternative<TensorPutAck>(message) && !outbox().is_sending(stream) &&
        puts_.erase(stream) > 0) {
      replies_[stream] = {};
      return {};
    }
    return unexpected(message_type(message), stream);
  }

  Status check_placement(const Get& get, const Descriptor& descriptor) const {
    for (const BufferHandle& handle : descriptor.buffers) {
      HURRAY_REQUIRE(handle.device == get.device ||
                         std::ranges::count(options().devices.offered, handle.device) > 0,
                     "negotiation.other-device"_clause, Unsupported, "device_tag",
                     cat(name(get.device), " or another that was listed"), name(handle.device));
      HURRAY_REQUIRE(handle.memory_class == MemoryClass::Standard,
                     "negotiation.memory-class"_clause, Unsupported, "memory_class",
                     "STANDARD, the only one listed", name(handle.memory_class));
    }
    return {};
  }

  Status on_descriptor(Gets::iterator entry, std::uint32_t stream, TensorDescriptor message) {
    Get& get = entry->second;
    HURRAY_TRY(check_placement(get, message.descriptor));
    std::optional<Buffer> target;
    if (message.total_shards > 1 || get.shards.is_started()) {
      HURRAY_REQUIRE(get.span > 1 && (get.shards.is_started() || get.streams.empty()),
                     "parallel.shard-fields"_clause, InvalidShard, "total_shards",
                     "1, without PARALLEL_OK or inside a composite", message.total_shards);
      HURRAY_ASSIGN(target, get.shards.announce(message));
    } else if (stream != entry->first) {
      return unexpected(MessageType::TensorDescriptor, stream);
    }
    Inbound& in =
        get.streams.try_emplace(stream, options(), budget(), get.alignment, &pool_).first->second;
    return in.begin(std::move(message.descriptor), message.total_data_bytes, std::move(target));
  }

  Status on_end(Gets::iterator entry, std::uint32_t stream) {
    Get& get = entry->second;
    HURRAY_ASSIGN(std::optional<Tensor> whole, end_tensor(get.streams.at(stream)));
    if (!whole) return {};
    get.streams.erase(stream);
    if (get.shards.is_started()) {
      HURRAY_ASSIGN(whole, get.shards.complete(std::move(*whole)));
      if (!whole) return {};
    }
    if (options().devices.upload) HURRAY_TRY(place_as_declared(*whole, options().devices));
    replies_[entry->first] = {.tensor = std::move(whole)};
    gets_.erase(entry);
    return {};
  }

  // The text does not say which stream a PONG takes, so any other answers the oldest PING.
  void on_pong(std::uint32_t stream) override {
    if (pings_.empty()) return;
    if (!pings_.contains(stream)) stream = *pings_.begin();
    pings_.erase(stream);
    replies_[stream] = {};
  }

  void on_stream_failed(std::uint32_t stream, const Error& error,
                        std::optional<ErrorCode> code) override {
    // A server's ERROR on the stream of no exchange of ours is about all of them.
    if (code && stream <= kHelloStream) on_ended(error);
    if (puts_.erase(stream) + pings_.erase(stream) > 0) replies_[stream] = {error, {}, code};
    const auto get = find_get(stream);
    if (get == gets_.end()) return;
    // The other shards are of no use now.
    for (const auto& [other, unfinished] : get->second.streams) {
      if (other != stream) send_error(other, error);
    }
    for (std::uint32_t k = 0; k < get->second.span; ++k) close_stream(get->first + k);
    replies_[get->first] = {error, {}, code};
    gets_.erase(get);
  }

  void on_ended(const Error& reason) override {
    for (const auto& [stream, get] : gets_) {
      const bool torn = reason.kind() == ErrorKind::Io && !get.streams.empty();
      replies_[stream] = {torn ? get.streams.begin()->second.torn().within(reason.message())
                               : reason};
    }
    for (const std::uint32_t stream : puts_) replies_[stream] = {reason};
    for (const std::uint32_t stream : pings_) replies_[stream] = {reason};
    gets_.clear();
    puts_.clear();
    pings_.clear();
    outbox().cancel_all();
  }

  Inbound* inbound(std::uint32_t stream) override {
    const auto get = find_get(stream);
    if (get == gets_.end()) return nullptr;
    const auto found = get->second.streams.find(stream);
    return found == get->second.streams.end() ? nullptr : &found->second;
  }

  bool is_expecting() const override { return !gets_.empty() || !puts_.empty() || !pings_.empty(); }

  std::uint32_t next_stream_ = kHelloStream + 1;
  io::BufferPool pool_;
  Gets gets_;
  std::set<std::uint32_t> puts_;
  std::set<std::uint32_t> pings_;
  std::map<std::uint32_t, Reply> replies_;
};

ClientEndpoint& as_client(Endpoint& endpoint) { return static_cast<ClientEndpoint&>(endpoint); }

}  // namespace

ClientSession::ClientSession(const ClientOptions& options, std::shared_ptr<DataPlane> plane)
    : Session(std::make_unique<ClientEndpoint>(options, std::move(plane))) {}

Result<std::uint32_t> ClientSession::get(const TensorRequest& request) {
  return as_client(endpoint()).get(request);
}

Result<std::uint32_t> ClientSession::put(const std::string& key, const Tensor& tensor) {
  return as_client(endpoint()).put(key, tensor);
}

Result<std::uint32_t> ClientSession::ping() { return as_client(endpoint()).ping(); }

std::optional<Reply> ClientSession::take(std::uint32_t stream) {
  return as_client(endpoint()).take(stream);
}

}  // namespace hurray::net
