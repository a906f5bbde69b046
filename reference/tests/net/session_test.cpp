// The state machines, with no sockets. The vectors pin the messages' bytes.
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/slice.hpp"
#include "samples.hpp"

namespace hurray::test {
namespace {

using namespace net;

ServerSession greeted(const Service& service, const Hello& hello = plain_hello()) {
  ServerSession server(service);
  EXPECT_EQ(answer(server, wire(1, {ClientHello{hello}})), "1 SERVER_HELLO");
  return server;
}

// A client that has asked for "t", on stream 2.
ClientSession asking(std::uint32_t flags = 0) {
  ClientSession client;
  EXPECT_EQ(answer(client, wire(1, {ServerHello{plain_hello()}})), "1 CLIENT_HELLO");
  EXPECT_EQ(*client.get({.key = "t", .flags = flags}), 2U);
  drain(client);
  return client;
}

// Both ends, passing at most 7 bytes at a time.
struct Pair {
  explicit Pair(const Store& store, const ServerOptions& options = {},
                const ClientOptions& client_options = {})
      : service(store, options), server(service), client(client_options) {
    run();
  }
  static bool pass(Session& from, Session& to) {
    const std::vector<ByteSpan> parts = from.send_buffers();
    if (parts.empty()) return false;
    const std::size_t count = to.feed(parts[0].first(std::min<std::size_t>(parts[0].size(), 7)));
    from.sent(count);
    return count > 0;
  }
  void run() {
    while (pass(client, server) || pass(server, client)) {
    }
  }
  Reply finish(const Result<std::uint32_t>& stream) {
    run();
    return client.take(*stream).value();
  }
  Tensor get(const TensorRequest& request) {
    const Reply reply = finish(client.get(request));
    EXPECT_OK(reply.status);
    return reply.tensor.value();
  }
  std::string layout(const std::vector<LayoutEntry>& layouts,
                     std::uint32_t flags = kAllowTranscode) {
    return name(
        layout_tag(get({.key = "t", .layouts = layouts, .flags = flags}).descriptor.layout));
  }

  Service service;
  ServerSession server;
  ClientSession client;
};

TEST(NetMessages, AreLaidOutAsTheTablesSay) {
  EXPECT_EQ(
      wire(7,
           {TensorRequest{"ab", {{LayoutTag::Csr}, {LayoutTag{0xF1}, {9}}}, Device::Cuda, 256, 3}}),
      from_hex("03000000 07000000 16000000 02000000 6162 0200 07 f1 0100 09 01 00010000 03000000"));
  EXPECT_EQ(wire(2, {RdmaRegister{0x1122, 5, {0xAA}}, RdmaReady{}}),
            from_hex("0c000000 02000000 15000000 2211000000000000 0500000000000000 01000000 aa"
                     "0d000000 02000000 00000000"));
}

TEST(NetMessages, AListenerHearsEveryByteOnce) {
  struct Counter : Listener {
    void on_field(const Field& field) override {
      EXPECT_EQ(field.offset, next) << field.name;
      next += field.size;
    }
    std::uint64_t next = 0;
  };
  const Descriptor d = matrix(2, 3).descriptor;
  for (const Message& message : std::vector<Message>{
           ClientHello{plain_hello()}, TensorRequest{"k"}, TensorDescriptor{d, 6},
           TensorPut{"k", d, 6}, ErrorMessage{.text = "no"}, RdmaRegister{1, 2, {3}}}) {
    const Bytes bytes = wire(1, {message});
    Counter counter;
    const MessageType type = decode_header(bytes, &counter)->type;
    const ByteSpan payload = ByteSpan(bytes).subspan(12);
    ASSERT_OK(decode_payload(type, payload, {}, &counter, 12));
    EXPECT_EQ(counter.next, bytes.size());
    EXPECT_FALSE(decode_payload(type, payload.first(payload.size() - 1)).ok());
  }
}

TEST(NetServer, RefusesABadOpeningAndEnds) {
  const Service service{Store()};
  const auto opening = [&](const Message& message) {
    ServerSession server(service);
    const std::string text = answer(server, wire(5, {message}));
    return server.status() ? text : text + ", end";
  };
  EXPECT_EQ(opening(Ping{}), "5 ERROR INVALID_MESSAGE, end");
  EXPECT_EQ(opening(ClientHello{{0, 99}}), "5 ERROR PROTOCOL_VERSION_MISMATCH, end");
  EXPECT_EQ(opening(ClientHello{{1, 8}}), "5 ERROR INVALID_MESSAGE, end");
  EXPECT_EQ(opening(ClientHello{{2, 99}}), "5 SERVER_HELLO");
}

TEST(NetServer, SendsNoUnknownTypeBackAndGoesOn) {
  ServerSession server = greeted(Service(Store()));
  EXPECT_EQ(answer(server, from_hex("0e000000 02000000 02000000 abcd ff000000 03000000 00000000"
                                    "f0000000 04000000 00000000 0a000000 09000000 01000000 77")),
            "2 ERROR INVALID_MESSAGE, 3 ERROR INVALID_MESSAGE, 4 ERROR INVALID_MESSAGE, 9 PONG");
  EXPECT_EQ(answer(server, from_hex("03000000 05000000 ffffffff")), "5 ERROR MESSAGE_TOO_LARGE");
}

TEST(NetServer, TranscodesToTheFirstLayoutThatItCan) {
  const Tensor stored = matrix(4, 4);
  Pair pair(store_of(stored));
  EXPECT_EQ(pair.layout({{LayoutTag::Csr}}, 0), "row-major");
  EXPECT_EQ(pair.layout({{LayoutTag::RowMajor}, {LayoutTag::Csr}}), "row-major");
  EXPECT_EQ(pair.layout({{LayoutTag{0xF3}, {1}}, {LayoutTag::BlockPaged}, {LayoutTag::Csc}}),
            "CSC");
  for (const int tag : {2, 3, 4, 5, 6, 7, 8, 0x40}) {
    const Tensor got = pair.get(
        {.key = "t", .layouts = {{static_cast<LayoutTag>(tag)}}, .flags = kAllowTranscode});
    EXPECT_EQ(tag_byte(layout_tag(got.descriptor.layout)), tag);
    EXPECT_EQ(data_of(*relayout(got, RowMajor{})), pattern(16)) << tag;
  }
  EXPECT_EQ(pair.service.memory_in_flight(), 0U);
}

TEST(NetServer, PassesOverATranscodingAboveItsLimit) {
  ServerOptions options;
  options.transcode_limit = 8192;  // 1024 bytes fit; 16 bytes of coordinates for each do not.
  Pair pair(store_of(matrix(32, 32)), options);
  EXPECT_EQ(pair.layout({{LayoutTag::Coo}, {LayoutTag::ColumnMajor}}), "column-major");
  EXPECT_EQ(pair.layout({{LayoutTag::Coo}}), "row-major");
  EXPECT_EQ(Pair(store_of(matrix(32, 32))).layout({{LayoutTag::Coo}}), "COO");
}

TEST(NetClient, SendsPreferencesInTheCallersOrder) {
  ClientSession client = asking();
  const std::vector<LayoutEntry> wanted = {{LayoutTag::Tiled}, {LayoutTag::RowMajor}};
  ASSERT_OK(client.get({.key = "t", .layouts = wanted}));
  const Bytes sent = drain(client);
  const Message request = *decode_payload(MessageType::TensorRequest, ByteSpan(sent).subspan(12));
  EXPECT_EQ(std::get<TensorRequest>(request).layouts, wanted);
}

TEST(NetServer, SelectsDevicesByTheRules) {
  const auto placed = [](Device wanted, std::vector<Device> roomy, Device listed) -> std::string {
    ServerOptions options;
    options.devices = {{Device::Cpu, Device::Cuda}, [&](Device device, std::uint64_t) {
                         return std::ranges::count(roomy, device) > 0;
                       }};
    ClientOptions client;
    client.devices.offered = {listed};
    Pair pair(store_of(matrix(2, 2)), options, client);
    const Reply reply = pair.finish(pair.client.get({.key = "t", .device = wanted}));
    return reply.tensor ? name(reply.tensor->descriptor.buffers[0].device)
                        : name(reply.code.value());
  };
  using enum Device;
  EXPECT_EQ(placed(Cuda, {Cpu, Cuda}, Cpu), name(Cuda));
  EXPECT_EQ(placed(Cuda, {Cpu}, Cpu), name(Cpu));
  EXPECT_EQ(placed(Cuda, {Cpu}, Cuda), "DEVICE_UNAVAILABLE");
  EXPECT_EQ(placed(Rocm, {Cpu, Rocm}, Cpu), "DEVICE_UNAVAILABLE");
  EXPECT_EQ(placed(Cpu, {Cuda}, Cuda), "DEVICE_UNAVAILABLE");
}

TEST(NetClient, ReceivesIntoTheFinalAlignedBuffer) {
  ClientSession client = asking();
  ASSERT_OK(client.get({.key = "t", .min_alignment = 65536}));
  client.feed(wire(3, {TensorDescriptor{matrix(2, 3).descriptor, 6}}));
  client.feed(encode_frame_start(3, 0, 6));
  const void* target = client.receive_buffer().data();
  client.feed(pattern(6));
  EXPECT_FALSE(client.take(3));
  client.feed(wire(3, {TensorDataEnd{}}));
  const Buffer buffer = client.take(3).value().tensor.value().buffers[0];
  EXPECT_EQ(buffer.address(), target);
  EXPECT_GE(buffer.alignment(), 65536U);
}

TEST(NetSessions, CarryEveryKindOfTensorBothWaysInSmallMessages) {
  const Tensor dense = matrix(8, 64);
  const Tensor sparse = *relayout(dense, Csr{});
  const Tensor partition = *make_partition(ElementType::UInt8, *split(dense, 0, 3));
  ServerOptions options = taking_puts();
  ClientOptions client;
  options.max_message_size = client.max_message_size = 200;
  Pair pair(Store(), options, client);
  for (const Tensor& tensor : {dense, matrix(0, 3), sparse, *make_group({partition, sparse})}) {
    ASSERT_OK(pair.finish(pair.client.put("t", tensor)).status);
    const Tensor got = pair.get({"t"});
    EXPECT_TRUE(got.descriptor == tensor.descriptor);
    EXPECT_EQ(data_of(got), data_of(tensor));
  }
  EXPECT_EQ(pair.service.store().keys(), std::vector<std::string>{"t"});
}

TEST(NetSessions, ShardAndReassemble) {
  const Tensor quantized = *quantize(*dequantize(matrix(6, 64)), {.axis = 1});
  for (const Tensor& tensor : {matrix(7, 5), quantized}) {
    ServerSession server = greeted(Service(store_of(tensor)));
    EXPECT_NE(answer(server, wire(2, {TensorRequest{.key = "t", .flags = kParallelOk}}))
                  .find("5 TENSOR_DESCRIPTOR"),
              std::string::npos);
    const Tensor got =
        Pair(store_of(tensor)).get({.key = "t", .min_alignment = 4096, .flags = kParallelOk});
    EXPECT_EQ(got.descriptor.shape, tensor.descriptor.shape);
    EXPECT_EQ(data_of(got), data_of(tensor));
    EXPECT_GE(got.buffers[0].alignment(), 4096U);
  }
}

TEST(NetClient, RefusesShardsThatDisagreeOrDoNotTile) {
  const auto with_second = [](void (*edit)(Descriptor&)) {
    std::vector<Tensor> shards = *split(matrix(4, 2), 0, 2);
    edit(shards[1].descriptor);
    ClientSession client = asking(kParallelOk);
    client.feed(wire(2, {TensorDescriptor{shards[0].descriptor, 4, 0, 2}}));
    EXPECT_EQ(answer(client, wire(3, {TensorDescriptor{shards[1].descriptor, 4, 1, 2}})),
              "3 ERROR SHARD_MISMATCH, 2 ERROR SHARD_MISMATCH");
    return cited(client.take(2).value().status);
  };
  EXPECT_EQ(with_second([](Descriptor& d) { d.shard->offset[0] = 1; }), "parallel.cover");
  EXPECT_EQ(with_second([](Descriptor& d) { d.type = ElementType::Int8; }), "parallel.consistent");
  EXPECT_EQ(with_second([](Descriptor& d) { d.shard.reset(); }), "parallel.shard-fields");
}

TEST(NetClient, DeliversNothingFromAServerThatLies) {
  const Bytes data = pattern(7);
  const auto frame = [&](std::uint64_t at, std::size_t size) {
    return TensorData{at, ByteSpan(data).first(size)};
  };
  const auto verdict = [](const std::vector<Message>& messages) {
    ClientSession client = asking();
    client.feed(wire(2, messages));
    client.end_of_input();
    const Reply reply = client.take(2).value();
    EXPECT_EQ(reply.tensor.has_value(), reply.status.ok());
    return cited(reply.status);
  };
  const TensorDescriptor six{matrix(2, 3).descriptor, 6};
  const TensorDataEnd end;
  EXPECT_EQ(verdict({six, frame(0, 2), frame(2, 4), end}), "ok");
  EXPECT_EQ(verdict({frame(0, 6)}), "transfer.descriptor-first");
  EXPECT_EQ(verdict({six, frame(0, 2), frame(3, 3), end}), "transfer.frames-contiguous");
  EXPECT_EQ(verdict({six, frame(0, 7), end}), "transfer.frames-total");
  EXPECT_EQ(verdict({six, frame(0, 5), end}), "transfer.frames-total");
  EXPECT_EQ(verdict({six, end}), "transfer.has-frames");
  EXPECT_EQ(verdict({six, frame(0, 6)}), "transfer.order");
  EXPECT_EQ(verdict({TensorDescriptor{six.descriptor, 7}}), "transfer.frames-total");
  EXPECT_EQ(verdict({TensorDescriptor{matrix(1, 1).descriptor, 1}, RdmaRegister{}}), "");
}

TEST(NetClient, AnErrorAboutTheConnectionFailsWhatIsUnderWay) {
  ClientSession client = asking();
  EXPECT_EQ(answer(client, wire(1, {ErrorMessage{ErrorCode::TimedOut}})), "");
  EXPECT_EQ(kind(client.take(2).value().status), "Refused");
}

TEST(NetServer, TakesNoMemberOfARefusedCompositeForATensor) {
  const Service service(Store(), taking_puts());
  ServerSession server = greeted(service);
  const Tensor group = *make_group({matrix(0, 1), matrix(0, 1)});
  const TensorPut member{"m", group.members[0].descriptor, 0};
  EXPECT_EQ(answer(server, wire(2, {TensorPut{"g", group.descriptor, 1}, TensorDataEnd{}, member,
                                    TensorDataEnd{}})),
            "2 ERROR INVALID_MESSAGE");
  EXPECT_TRUE(service.store().keys().empty());
  EXPECT_EQ(answer(server, wire(3, {member, TensorDataEnd{}})), "3 TENSOR_PUT_ACK");
}

TEST(NetServer, CapsMemoryStreamsAndStorage) {
  ServerOptions options = taking_puts();
  options.memory_limit = 150'000;
  options.max_streams = 2;
  const Service service(Store(50'000), options);
  ServerSession server = greeted(service);
  const TensorPut large{"t", matrix(100, 1000).descriptor, 100'000};
  const TensorPut small{"t", matrix(1, 1).descriptor, 1};
  EXPECT_EQ(answer(server, wire(2, {large})), "");
  EXPECT_EQ(answer(server, wire(3, {large})), "3 ERROR 0xF1");
  EXPECT_EQ(answer(server, wire(4, {small})), "");
  EXPECT_EQ(answer(server, wire(5, {small})), "5 ERROR 0xF1");
  EXPECT_EQ(answer(server, wire(2, {TensorData{0, pattern(100'000)}, TensorDataEnd{}})),
            "2 ERROR 0xF1");
  EXPECT_EQ(answer(server, wire(4, {ErrorMessage{}})), "");
  EXPECT_EQ(service.memory_in_flight(), 0U);
  EXPECT_TRUE(service.store().keys().empty());
}

TEST(NetServer, StopsReadingFromAClientThatDoesNot) {
  ServerOptions options;
  options.max_streams = 2;
  const Service service(store_of(matrix(2048, 1024)), options);
  ServerSession server = greeted(service);
  for (const std::uint32_t stream : {2U, 3U}) server.feed(wire(stream, {TensorRequest{"t"}}));
  EXPECT_TRUE(server.receive_buffer().empty());
  const std::string turns = transcript(drain(server));
  EXPECT_LT(turns.find("3 TENSOR_DATA,"), turns.find("2 TENSOR_DATA_END"));

  const Bytes pings = wire(9, std::vector<Message>(6000, Ping{}));
  const std::size_t taken = server.feed(pings);
  EXPECT_GT(taken, 0U);
  EXPECT_LT(taken, pings.size());
}

TEST(NetServer, CountsNeitherPingsNorATrickleAsProgress) {
  ServerSession server = greeted(Service(Store(), taking_puts()));
  server.feed(wire(2, {TensorPut{"t", matrix(100, 1000).descriptor, 100'000}}));
  const std::uint64_t before = server.progress();
  answer(server, wire(2, {Ping{}, TensorData{0, pattern(10)}}));
  EXPECT_EQ(server.progress(), before);
  answer(server, wire(2, {TensorData{10, pattern(70'000)}}));
  EXPECT_NE(server.progress(), before);
}

}  // namespace
}  // namespace hurray::test
