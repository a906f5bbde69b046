#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "hurray/net/session.hpp"
#include "net/endpoint.hpp"
#include "net/negotiation.hpp"
#include "net/order.hpp"

namespace hurray::net {
namespace {

constexpr std::size_t kRememberedComposites = 4096;

// No further tensor is made ready for a client that has this many to take.
constexpr std::size_t kTransfersAhead = 2;

// The most transfers of one client that offer RDMA. Further ones go in frames.
constexpr std::uint32_t kMostOffers = 16;

class ServerEndpoint final : public Endpoint {
 public:
  ServerEndpoint(Store store, const ServerOptions& options, std::shared_ptr<MemoryBudget> budget,
                 Offload offload, std::shared_ptr<DataPlane> plane)
      : Endpoint(options, std::move(budget), MessageType::ClientHello, std::move(plane)),
        store_(std::move(store)),
        server_(options),
        offload_(std::move(offload)) {}
  ServerEndpoint(const ServerEndpoint&) = delete;
  ServerEndpoint& operator=(const ServerEndpoint&) = delete;
  ~ServerEndpoint() override { cancel_orders(); }

  bool is_working() const { return !pending_.empty(); }

 private:
  // A request whose answer is made on another thread.
  struct Pending {
    std::uint32_t stream;
    std::shared_ptr<Order> order;
    bool started = false;
  };

  struct Put {
    Put(std::string name, const Options& options, const std::shared_ptr<MemoryBudget>& budget)
        : key(std::move(name)), key_lease(budget), inbound(options, budget) {}

    std::string key;
    Lease key_lease;
    Inbound inbound;
  };

  Status on_hello(std::uint32_t stream, const Hello& client) override {
    HURRAY_REQUIRE(client.protocol_version >= kProtocolVersion, "hello.version"_clause, Unsupported,
                   "protocol_version", cat(kProtocolVersion, " or later"), client.protocol_version);
    ServerHello hello{hello_for(server_)};
    hello.capabilities = rdma_capabilities();
    if (server_.transcode_limit > 0) hello.capabilities |= kTranscoding;
    if (server_.max_shards > 1) hello.capabilities |= kParallelStreams;
    HURRAY_ASSIGN(Bytes bytes, encode_message(stream, hello));
    outbox().add_reply(std::move(bytes));
    return {};
  }

  Status on_message(std::uint32_t stream, Message message) override {
    HURRAY_REQUIRE(stream != 0, "net.header"_clause, InvalidMessage, "stream_id",
                   "another, since 0 is reserved", stream);
    if (!is_answering(stream)) {
      const bool putting = puts_.contains(stream);
      if (const auto* request = std::get_if<TensorRequest>(&message); request && !putting) {
        return on_request(stream, *request);
      }
      if (auto* put = std::get_if<TensorPut>(&message)) return on_put(stream, std::move(*put));
      if (std::holds_alternative<TensorDataEnd>(message) && putting) return on_end(stream);
    }
    return unexpected(message_type(message), stream);
  }

  // The streams from `first` on that shards may use (ruling network-profile).
  std::uint32_t free_streams(std::uint32_t first) const {
    const std::uint32_t most = std::min(server_.max_shards, kMaxShards);
    std::uint32_t count = 1;
    while (count < most && answers_under_way() + count < server_.max_streams &&
           first + count != 0 && !puts_.contains(first + count) && !is_answering(first + count) &&
           !is_closed(first + count)) {
      ++count;
    }
    return count;
  }

  bool is_answering(std::uint32_t stream) const {
    return outbox().is_sending(stream) ||
           std::ranges::count(pending_, stream, &Pending::stream) > 0;
  }

  std::size_t answers_under_way() const { return outbox().streams() + pending_.size(); }

  Status on_request(std::uint32_t stream, const TensorRequest& request) {
    HURRAY_ASSIGN(Offer offer, store_.offer(request.key));
    HURRAY_ASSIGN(const Device device,
                  select_device(server_.devices, *peer(), request.device, offer.size));
    const bool is_one_write = device == Device::Cpu && would_offer(offer.size);
    const std::uint32_t shards =
        (request.flags & kParallelOk) != 0 && !is_one_write ? free_streams(stream) : 1;
    auto order =
        std::make_shared<Order>(std::move(offer), request, device, shards, server_, budget());
    if (!offload_ || !order->work()) {
      order->fill();
      return send_answer(stream, *order);
    }
    pending_.push_back({stream, std::move(order)});
    start_work();
    return {};
  }

  // One order of each kind at a time, so that no client takes all the threads, or makes us hold
  // what it does not read.
  void start_work() {
    if (outbox().flowing_streams() >= kTransfersAhead) return;
    for (const Work kind : {Work::Reading, Work::Transcoding}) {
      const auto next =
          std::ranges::find(pending_, kind, [](const Pending& p) { return p.order->work(); });
      if (next == pending_.end() || std::exchange(next->started, true)) continue;
      offload_(
          kind, [order = next->order] { order->fill(); },
          [this, pending = *next] {
            if (!pending.order->is_cancelled()) finish_work(pending);  // Else `this` may be gone.
          });
    }
  }

  void finish_work(const Pending& done) {
    std::erase_if(pending_, [&](const Pending& p) { return p.order == done.order; });
    if (const Status status = send_answer(done.stream, *done.order); !status) {
      fail_stream(done.stream, status.error());
    }
    start_work();
  }

  // Those of one stream, or all.
  void cancel_orders(std::optional<std::uint32_t> stream = {}) {
    for (const Pending& pending : pending_) {
      if (!stream || pending.stream == stream) pending.order->cancel();
    }
    std::erase_if(pending_, [](const Pending& p) { return p.order->is_cancelled(); });
  }

  Status send_answer(std::uint32_t stream, const Order& order) {
    HURRAY_TRY(order.answer());
    const Order::Answer& answer = *order.answer();
    // The client may have used the shards' streams since it asked.
    const std::span<const Tensor> shards = answer.shards.size() <= free_streams(stream)
                                               ? std::span(answer.shards)
                                               : std::span(&answer.whole, 1);
    const Device device = order.device();
    // Offers alone must not saturate the connection, or their answers would never be read.
    const std::size_t offers = outbox().offering_streams() + shards.size();
    const bool may_offer =
        device == Device::Cpu && offers <= kMostOffers && offers < server_.max_streams;

    // All are made before any is sent, so that a failure sends nothing but ERROR.
    std::vector<Transfer> transfers;
    const auto count = static_cast<std::uint32_t>(shards.size());
    for (std::uint32_t k = 0; k < count; ++k) {
      const auto opening = [&](Descriptor descriptor, std::uint64_t total) -> Message {
        for (BufferHandle& handle : descriptor.buffers) {
          handle.device = device;
          handle.alignment = std::max(handle.alignment, order.min_alignment());
          if (device != Device::Cpu) handle.alignment = std::max(handle.alignment, kPageAlignment);
        }
        return TensorDescriptor{std::move(descriptor), total, k, count};
      };
      HURRAY_ASSIGN(Transfer transfer, make_transfer(stream + k, shards[k], may_offer, opening));
      transfer.lease = order.lease();
      transfers.push_back(std::move(transfer));
    }
    for (Transfer& transfer : transfers) outbox().add(std::move(transfer));
    return {};
  }

  Status on_put(std::uint32_t stream, TensorPut put) {
    if (std::holds_alternative<Composite>(put.descriptor.layout)) {
      if (composites_.size() == kRememberedComposites) composites_.erase(composites_.begin());
      composites_.insert(stream);
    }
    HURRAY_REQUIRE(server_.allow_put, "put.refusal"_clause, Refused, "the message",
                   "a request, since this server takes no puts", "TENSOR_PUT");
    for (const BufferHandle& handle : put.descriptor.buffers) {
      HURRAY_REQUIRE(can_place(server_.devices, handle.device, put.total_data_bytes) &&
                         handle.memory_class == MemoryClass::Standard,
                     "put.device"_clause, Unsupported, "the tensor's memory",
                     "a device and class that the server offers",
                     cat(name(handle.device), ", ", name(handle.memory_class)));
    }
    // A composite's members are further puts on its stream, and their keys are ignored.
    if (!puts_.contains(stream)) {
      HURRAY_REQUIRE(puts_.size() < server_.max_streams, "put.refusal"_clause, LimitExceeded,
                     "the number of puts under way",
                     cat("at most ", server_.max_streams, " (the limit max_streams)"),
                     puts_.size() + 1);
      Put& added = puts_.try_emplace(stream, std::move(put.key), options(), budget()).first->second;
      HURRAY_TRY(added.key_lease.grow(added.key.size()));
    }
    return puts_.at(stream).inbound.begin(std::move(put.descriptor), put.total_data_bytes);
  }

  Status on_end(std::uint32_t stream) {
    Put& put = puts_.at(stream);
    HURRAY_ASSIGN(std::optional<Tensor> whole, end_tensor(put.inbound));
    if (!whole) return {};
    composites_.erase(stream);
    if (server_.devices.upload && server_.devices.download) {
      const Status placed = place_as_declared(*whole, server_.devices);
      HURRAY_REQUIRE(placed.ok(), "put.device"_clause, Unsupported, "the tensor's device",
                     "one that can take it", cat("failing: ", placed.error().message()));
    }
    HURRAY_TRY(store_.put(std::move(put.key), std::move(*whole)));
    puts_.erase(stream);
    outbox().add_reply(*encode_message(stream, TensorPutAck{}));
    return {};
  }

  // A client may use a stream's id again. But the members of a composite that was refused may still
  // be on their way, and must not be taken for tensors of their own.
  bool reopens(std::uint32_t stream, MessageType type) override {
    if (type == MessageType::TensorRequest) composites_.erase(stream);
    return type == MessageType::TensorRequest ||
           (type == MessageType::TensorPut && !composites_.contains(stream));
  }

  void on_stream_failed(std::uint32_t stream, const Error& /*error*/,
                        std::optional<ErrorCode> /*code*/) override {
    puts_.erase(stream);
    cancel_orders(stream);
    start_work();
  }

  void on_aborted() override { cancel_orders(); }
  void on_sent() override { start_work(); }

  void on_ended(const Error& reason) override {
    for (const Pending& pending : pending_) pending.order->skip_transcoding();
    for (const auto& [stream, put] : puts_) {
      if (reason.kind() == ErrorKind::Io) send_error(stream, put.inbound.torn());
    }
    puts_.clear();
  }

  Inbound* inbound(std::uint32_t stream) override {
    const auto found = puts_.find(stream);
    return found == puts_.end() ? nullptr : &found->second.inbound;
  }

  bool is_expecting() const override { return !puts_.empty() || is_working(); }
  bool is_saturated() const override {
    return answers_under_way() >= std::max(server_.max_streams, 1U);
  }

  Store store_;
  ServerOptions server_;
  Offload offload_;
  std::vector<Pending> pending_;  // In the order of their requests.
  std::map<std::uint32_t, Put> puts_;
  std::set<std::uint32_t> composites_;  // Streams on which a composite's put has not closed.
};

}  // namespace

Service::Service(Store store, const ServerOptions& options)
    : store_(std::move(store)),
      options_(options),
      budget_(std::make_shared<MemoryBudget>(options.memory_limit)) {}

std::uint64_t Service::memory_in_flight() const { return budget_->used(); }

ServerSession::ServerSession(const Service& service, Offload offload,
                             std::shared_ptr<DataPlane> plane)
    : Session(std::make_unique<ServerEndpoint>(service.store_, service.options_, service.budget_,
                                               std::move(offload), std::move(plane))) {}

bool ServerSession::is_working() const {
  return static_cast<const ServerEndpoint&>(endpoint()).is_working();
}

}  // namespace hurray::net
