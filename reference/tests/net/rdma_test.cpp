// The RDMA handshake, with no sockets and a data plane that only copies.
#include <map>

#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/relayout.hpp"
#include "samples.hpp"

namespace hurray::test {
namespace {

using namespace net;

struct MockPlane final : DataPlane {
  struct Source final : RdmaSource {
    Source(MockPlane& owner, Bytes bytes) : plane(owner), data(std::move(bytes)) {
      ++plane.sources;
    }
    ~Source() override { --plane.sources; }
    RdmaRegister registration() const override { return {0, data.size()}; }
    Status start(const RdmaRegister& destination) override {
      if (!plane.regions.contains(destination.remote_address))
        return Error(ErrorKind::Io, "no way");
      region = plane.regions.at(destination.remote_address);
      return {};
    }
    Result<Advance> advance() override {
      if (plane.stalls) return Advance{.is_waiting = true};
      if (plane.breaks) return Error(ErrorKind::Io, "the link is down");
      region.writable_bytes()[written] = data[written];
      return Advance{.bytes = 1, .is_done = ++written == data.size()};
    }

    MockPlane& plane;
    Bytes data;
    Buffer region;
    std::size_t written = 0;
  };

  struct Destination final : RdmaDestination {
    Destination(MockPlane& owner, Buffer region) : plane(owner), id(++plane.destinations) {
      plane.last_address = region.address();
      plane.regions[id] = std::move(region);
    }
    ~Destination() override { plane.regions.erase(id); }
    RdmaRegister registration() const override { return {id, plane.regions.at(id).size()}; }
    Result<Advance> advance() override {
      if (plane.loses_regions) return Error(ErrorKind::Refused, "the region is lost");
      return Advance{.has_moved = !plane.stalls};
    }
    Result<Buffer> close() override { return plane.regions.at(id); }

    MockPlane& plane;
    std::uint64_t id;
  };

  Result<std::unique_ptr<RdmaSource>> source(std::vector<Buffer> buffers) override {
    return std::make_unique<Source>(*this, data_of({{}, std::move(buffers)}));
  }
  Result<std::unique_ptr<RdmaDestination>> destination(const RdmaRegister& source) override {
    if (declines) return Error(ErrorKind::Refused, "nothing can be pinned");
    return std::make_unique<Destination>(*this, *Buffer::allocate(source.length, 4096));
  }

  bool declines = false;
  bool stalls = false;
  bool breaks = false;
  bool loses_regions = false;
  int sources = 0;
  std::uint64_t destinations = 0;
  std::map<std::uint64_t, Buffer> regions;
  const void* last_address = nullptr;
};

template <typename T>
T offering_all(T options) {
  options.rdma.threshold = 0;
  return options;
}

Hello rdma_hello(std::uint64_t flags = kRdmaDataPlane | kRdmaGpuDirect) {
  Hello hello = plain_hello();
  hello.capabilities = flags;
  return hello;
}

// Both ends on one plane, and what each has said since the hellos.
struct RdmaPair {
  explicit RdmaPair(const Tensor& tensor,
                    const ServerOptions& options = offering_all(taking_puts()))
      : service(store_of(tensor), options),
        server(service, {}, plane),
        client(offering_all(ClientOptions{}), plane) {
    run();
    asked = answered = {};
  }
  ~RdmaPair() {
    EXPECT_EQ(plane->sources, 0);
    EXPECT_TRUE(plane->regions.empty());
    EXPECT_EQ(service.memory_in_flight(), 0U);
  }
  static bool pass(Session& from, Session& to, Bytes& said) {
    const std::vector<ByteSpan> parts = from.send_buffers();
    const std::size_t count = parts.empty() ? 0 : to.feed(parts[0]);
    if (count > 0) said.insert(said.end(), parts[0].begin(), parts[0].first(count).end());
    from.sent(count);
    return from.advance_rdma() || count > 0;
  }
  void run() {
    while (pass(client, server, asked) || pass(server, client, answered)) {
    }
  }
  Reply finish(const Result<std::uint32_t>& stream) {
    run();
    return client.take(*stream).value_or(Reply{Error(ErrorKind::TimedOut, "no reply")});
  }

  std::shared_ptr<MockPlane> plane = std::make_shared<MockPlane>();
  Service service;
  ServerSession server;
  ClientSession client;
  Bytes asked;
  Bytes answered;
};

// A server with "t" of six bytes, which has greeted a scripted client.
struct RdmaServer {
  explicit RdmaServer(const Hello& hello = rdma_hello())
      : service(store_of(matrix(2, 3)), offering_all(taking_puts())), session(service, {}, plane) {
    EXPECT_EQ(answer(session, wire(1, {ClientHello{hello}})), "1 SERVER_HELLO");
  }
  std::string hears(const std::vector<Message>& messages) {
    return answer(session, wire(2, messages));
  }

  std::shared_ptr<MockPlane> plane = std::make_shared<MockPlane>();
  Service service;
  ServerSession session;
};

TEST(NetRdma, AGetIsWrittenStraightIntoItsFinalBuffer) {
  RdmaPair pair(matrix(4, 5));
  const Reply reply = pair.finish(pair.client.get({.key = "t", .flags = kParallelOk}));
  ASSERT_OK(reply.status);
  EXPECT_EQ(transcript(pair.asked), "2 TENSOR_REQUEST, 2 RDMA_REGISTER, 2 RDMA_READY");
  EXPECT_EQ(transcript(pair.answered), "2 TENSOR_DESCRIPTOR, 2 RDMA_REGISTER, 2 TENSOR_DATA_END");
  EXPECT_EQ(data_of(*reply.tensor), pattern(20));
  EXPECT_EQ(reply.tensor->buffers[0].address(), pair.plane->last_address);
  EXPECT_EQ(reply.tensor->descriptor.buffers[0].alignment, 4096U);
  EXPECT_EQ(pair.client.rdma_report().bytes, 20U);
  EXPECT_OK(pair.client.rdma_report().fallback);
}

TEST(NetRdma, APutIsAcknowledgedAfterItsWrite) {
  RdmaPair pair(matrix(1, 1));
  ASSERT_OK(pair.finish(pair.client.put("p", matrix(4, 5))).status);
  EXPECT_EQ(transcript(pair.asked), "2 TENSOR_PUT, 2 RDMA_REGISTER, 2 TENSOR_DATA_END");
  EXPECT_EQ(transcript(pair.answered), "2 RDMA_REGISTER, 2 RDMA_READY, 2 TENSOR_PUT_ACK");
  EXPECT_EQ(data_of(*pair.service.store().find("p")), pattern(20));
}

TEST(NetRdma, SeveralBuffersAndMembersArriveAligned) {
  const Tensor group = *make_group({*relayout(matrix(5, 7), Csr{}), matrix(0, 3), matrix(2, 9)});
  RdmaPair pair(group);
  const Reply reply = pair.finish(pair.client.get({"t"}));
  ASSERT_OK(reply.status);
  EXPECT_EQ(data_of(*reply.tensor), data_of(group));
  EXPECT_EQ(pair.client.rdma_report().bytes, data_of(group).size());
  for (const Buffer& buffer : reply.tensor->members[0].buffers)
    EXPECT_GE(buffer.alignment(), 4096U);
  ASSERT_OK(pair.finish(pair.client.put("p", group)).status);
  EXPECT_EQ(data_of(*pair.service.store().find("p")), data_of(group));
}

TEST(NetRdma, FramesFollowWhenTheReceiverCannotSetUp) {
  RdmaPair pair(matrix(4, 5));
  pair.plane->declines = true;
  const Reply reply = pair.finish(pair.client.get({"t"}));
  ASSERT_OK(reply.status);
  EXPECT_EQ(transcript(pair.asked), "2 TENSOR_REQUEST, 2 ERROR 0xF3");
  EXPECT_EQ(data_of(*reply.tensor), pattern(20));
  ASSERT_OK(pair.finish(pair.client.put("p", matrix(3, 3))).status);
  EXPECT_EQ(data_of(*pair.service.store().find("p")), pattern(9));
  EXPECT_EQ(pair.client.rdma_report().bytes, 0U);
  EXPECT_FALSE(pair.client.rdma_report().fallback.ok());
}

TEST(NetRdma, ARefusedPutIsNotTakenForARequestForFrames) {
  ServerOptions small = offering_all(taking_puts());
  small.memory_limit = 8192;
  RdmaPair refusing(matrix(1, 1), offering_all(ServerOptions{}));
  EXPECT_EQ(refusing.finish(refusing.client.put("p", matrix(4, 5))).code, ErrorCode::Refused);
  RdmaPair limited(matrix(1, 1), small);
  EXPECT_EQ(limited.finish(limited.client.put("p", matrix(100, 100))).code,
            ErrorCode::LimitExceeded);
  EXPECT_EQ(limited.plane->destinations, 0U);

  ClientSession client(offering_all(ClientOptions{}), std::make_shared<MockPlane>());
  answer(client, wire(1, {ServerHello{rdma_hello()}}));
  const std::uint32_t stream = *client.put("p", matrix(2, 3));
  drain(client);
  EXPECT_EQ(answer(client, wire(stream, {ErrorMessage{ErrorCode::DeviceUnavailable}})), "");
  EXPECT_EQ(client.take(stream).value().code, ErrorCode::DeviceUnavailable);
}

TEST(NetRdma, AFailedWriteDeliversNothingAndTurnsRdmaOff) {
  for (const auto& [puts, fault] :
       {std::pair{false, &MockPlane::breaks}, std::pair{true, &MockPlane::breaks},
        std::pair{false, &MockPlane::loses_regions}, std::pair{true, &MockPlane::loses_regions}}) {
    RdmaPair pair(matrix(4, 5));
    (*pair.plane).*fault = true;
    const Reply reply =
        pair.finish(puts ? pair.client.put("p", matrix(2, 2)) : pair.client.get({"t"}));
    EXPECT_FALSE(reply.status.ok() || reply.tensor || pair.service.store().find("p").ok());
    EXPECT_EQ(pair.client.rdma_report().failures, 1U);
    EXPECT_EQ(data_of(pair.finish(pair.client.get({"t"})).tensor.value()), pattern(20));
  }
}

TEST(NetRdma, AStalledWriteIsBusyWithoutProgressAndAnAbortFreesIt) {
  RdmaPair pair(matrix(4, 5));
  pair.plane->stalls = true;
  const std::uint32_t stream = *pair.client.get({"t"});
  pair.run();
  const std::uint64_t progress = pair.server.progress() + pair.client.progress();
  pair.run();
  EXPECT_TRUE(pair.server.is_busy() && pair.client.is_busy());
  EXPECT_EQ(pair.server.progress() + pair.client.progress(), progress);
  EXPECT_EQ(pair.plane->regions.size(), 1U);
  pair.client.abort(Error(ErrorKind::TimedOut, "too slow"));
  EXPECT_FALSE(pair.client.take(stream).value().tensor);
  pair.server.end_of_input();
  pair.run();
}

TEST(NetRdma, AWriteThatGoesOnIsProgressForItsReceiver) {
  RdmaServer server;
  server.hears({TensorPut{"p", matrix(2, 3).descriptor, 6}, RdmaRegister{0, 6}});
  const std::uint64_t progress = server.session.progress();
  server.session.advance_rdma();
  EXPECT_GT(server.session.progress(), progress);
}

TEST(NetRdma, FramesAreUsedWhenTheCopiesWouldPassTheMemoryLimit) {
  const Tensor sparse = *relayout(matrix(100, 100), Csr{});
  const std::size_t size = data_of(sparse).size();
  for (const std::size_t times : {1U, 2U}) {
    ServerOptions options = offering_all(taking_puts());
    options.memory_limit = times * size + size / 2;
    RdmaPair pair(matrix(1, 1), options);
    ASSERT_OK(pair.finish(pair.client.put("p", sparse)).status);
    EXPECT_EQ(data_of(*pair.service.store().find("p")), data_of(sparse));
    EXPECT_EQ(pair.client.rdma_report().bytes, times == 2 ? size : 0);
  }
}

TEST(NetRdma, MoreRequestsThanStreamsDoNotKeepTheAnswersOut) {
  for (const std::uint32_t streams : {1U, 2U, 3U, 64U}) {
    ServerOptions options = offering_all(ServerOptions{});
    options.max_streams = streams;
    RdmaPair pair(matrix(4, 5), options);
    std::vector<std::uint32_t> asked(100);
    for (std::uint32_t& stream : asked) stream = *pair.client.get({"t"});
    for (const std::uint32_t stream : asked) ASSERT_OK(pair.finish(stream).status);
    EXPECT_EQ(pair.plane->destinations > 0, streams > 1);
  }
}

TEST(NetRdma, IsOfferedOnlyToAPeerThatCanRegisterAndAboveTheThreshold) {
  const std::string frames = "2 TENSOR_DESCRIPTOR, 2 TENSOR_DATA, 2 TENSOR_DATA_END";
  EXPECT_EQ(RdmaServer(rdma_hello(0)).hears({TensorRequest{"t"}}), frames);
  RdmaServer half(rdma_hello(kRdmaDataPlane));
  EXPECT_EQ(half.hears({TensorRequest{"t"}}), frames);
  EXPECT_EQ(half.hears({TensorPut{"p", matrix(2, 3).descriptor, 6}, RdmaRegister{0, 6}}),
            "2 ERROR 0xF3");
  RdmaPair small(matrix(4, 5), ServerOptions{});
  small.finish(small.client.get({"t"}));
  EXPECT_EQ(transcript(small.answered), frames);
}

TEST(NetRdma, ASenderHoldsTheReceiverToTheHandshake) {
  const auto after_offer = [](const std::vector<Message>& messages) {
    RdmaServer server;
    server.plane->regions[1] = *Buffer::allocate(6);
    EXPECT_EQ(server.hears({TensorRequest{"t"}}), "2 TENSOR_DESCRIPTOR, 2 RDMA_REGISTER");
    const std::string said = server.hears(messages);
    EXPECT_EQ(server.plane->sources, 0);
    return said;
  };
  const RdmaRegister region{1, 6};
  EXPECT_EQ(after_offer({RdmaReady{}}), "2 TENSOR_DATA, 2 TENSOR_DATA_END");
  EXPECT_EQ(after_offer({ErrorMessage{ErrorCode::DeviceUnavailable}}),
            "2 TENSOR_DATA, 2 TENSOR_DATA_END");
  EXPECT_EQ(after_offer({RdmaRegister{9, 6}, RdmaReady{}}), "2 ERROR 0xF0");
  EXPECT_EQ(after_offer({RdmaRegister{1, 5}, RdmaReady{}}), "2 ERROR INVALID_MESSAGE");
  EXPECT_EQ(after_offer({region, region}), "2 ERROR INVALID_MESSAGE");
  EXPECT_EQ(after_offer({region, RdmaReady{}, RdmaReady{}}), "2 ERROR INVALID_MESSAGE");
  EXPECT_EQ(after_offer({region, RdmaReady{}, ErrorMessage{}}), "");
}

TEST(NetRdma, AReceiverHoldsTheSenderToTheHandshake) {
  const auto verdict = [](const std::vector<Message>& messages) {
    const auto plane = std::make_shared<MockPlane>();
    ClientSession client({}, plane);
    answer(client, wire(1, {ServerHello{rdma_hello()}}));
    const std::uint32_t stream = *client.get({"t"});
    client.feed(wire(stream, messages));
    client.end_of_input();
    EXPECT_TRUE(plane->regions.empty());
    return std::string(client.take(stream).value().status.error().clause().id);
  };
  const TensorDescriptor six{matrix(2, 3).descriptor, 6};
  const RdmaRegister offer{0, 6};
  const Bytes three(3);
  EXPECT_EQ(verdict({offer}), "rdma.register-order");
  EXPECT_EQ(verdict({six, offer, offer}), "rdma.register-order");
  EXPECT_EQ(verdict({six, TensorData{0, three}, offer}), "rdma.register-order");
  EXPECT_EQ(verdict({six, RdmaRegister{0, 7}}), "rdma.length");
  EXPECT_EQ(verdict({six, RdmaRegister{0, 5}}), "rdma.length");
  EXPECT_EQ(verdict({six, RdmaReady{}}), "rdma.destination-order");
  EXPECT_EQ(verdict({six, offer, TensorData{0, three}}), "rdma.gpudirect-failure");
  EXPECT_EQ(verdict({six, offer}), "transfer.order");
}

TEST(NetRdma, NoHostMemoryIsRegisteredForATensorOnADevice) {
  ClientOptions options;
  options.devices.offered = {Device::Cpu, Device::Cuda};
  ClientSession client(options, std::make_shared<MockPlane>());
  answer(client, wire(1, {ServerHello{rdma_hello()}}));
  const std::uint32_t stream = *client.get({.key = "t", .device = Device::Cuda});
  drain(client);
  Descriptor descriptor = matrix(2, 3).descriptor;
  descriptor.buffers[0].device = Device::Cuda;
  descriptor.buffers[0].alignment = 4096;
  EXPECT_EQ(answer(client, wire(stream, {TensorDescriptor{descriptor, 6}, RdmaRegister{0, 6}})),
            "2 ERROR 0xF3");
}

}  // namespace
}  // namespace hurray::test
