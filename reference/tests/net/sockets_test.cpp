// The client and the server on loopback, with peers that misbehave. A short timeout is set only
// where its expiry is what a test waits for, so that no load can change an outcome.
#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <latch>
#include <random>
#include <thread>

#include "hurray/core/stop.hpp"
#include "hurray/io/file_writer.hpp"
#include "samples.hpp"

namespace hurray::test {
namespace {

using namespace net;
using namespace std::chrono_literals;

// A blocking TCP socket on loopback.
class RawSocket {
 public:
  explicit RawSocket(int fd) : fd_(fd) {}
  explicit RawSocket(const Server& server) : fd_(::socket(AF_INET, SOCK_STREAM, 0)) {
    address_.sin_port = htons(static_cast<std::uint16_t>(std::stoi(server.address().substr(10))));
    EXPECT_EQ(::connect(fd_, generic(), sizeof address_), 0);
  }
  RawSocket() : fd_(::socket(AF_INET, SOCK_STREAM, 0)) {
    socklen_t size = sizeof address_;
    EXPECT_EQ(
        ::bind(fd_, generic(), size) | ::listen(fd_, 1) | ::getsockname(fd_, generic(), &size), 0);
  }
  RawSocket(const RawSocket&) = delete;
  RawSocket& operator=(const RawSocket&) = delete;
  ~RawSocket() { ::close(fd_); }

  std::string address() const { return cat("127.0.0.1:", ntohs(address_.sin_port)); }
  RawSocket accept() const { return RawSocket(::accept(fd_, nullptr, nullptr)); }
  void send(ByteSpan bytes) const { ::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void hang_up() const { ::shutdown(fd_, SHUT_WR); }

  // Fewer only if the connection ends.
  Bytes read(std::size_t size = 1 << 16) const {
    Bytes bytes(size);
    const ssize_t count = size == 0 ? 0 : ::recv(fd_, bytes.data(), size, MSG_WAITALL);
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return bytes;
  }
  MessageType next() const {
    const MessageHeader header = *decode_header(read(12));
    read(header.payload_length);
    return header.type;
  }
  void greet() const {
    send(wire(1, {ClientHello{plain_hello()}}));
    EXPECT_EQ(next(), MessageType::ServerHello);
  }

 private:
  sockaddr* generic() { return reinterpret_cast<sockaddr*>(&address_); }

  int fd_;
  sockaddr_in address_ = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

// A put of 100,000 bytes that stops after 10.
Bytes torn_put() {
  return wire(
      2, {TensorPut{"torn", matrix(100, 1000).descriptor, 100'000}, TensorData{0, pattern(10)}});
}

void expect_serving(const Server& server) {
  Result<Client> client = Client::connect(server.address());
  ASSERT_OK(client);
  EXPECT_EQ(data_of(*client->get({"t"})), pattern(6));
}

TEST(NetSockets, GetAndPutOverTcpAndUnixSockets) {
  const ScratchDirectory scratch;
  const Tensor large = matrix(1500, 2001);
  for (const std::string& address : {std::string("127.0.0.1:0"), "unix:" + scratch / "s"}) {
    Server server = *Server::listen(Store(), address, taking_puts());
    Client client = *Client::connect(server.address());
    EXPECT_EQ(client.server().capabilities, kTranscoding | kParallelStreams);
    ASSERT_OK(client.put("t", large));
    EXPECT_OK(client.ping());
    const std::vector<TensorRequest> requests = {
        {"t"}, {"none"}, {.key = "t", .flags = kParallelOk}};
    const std::vector<Reply> replies = client.get_many(requests);
    EXPECT_TRUE(data_of(replies[0].tensor.value()) == data_of(large));
    EXPECT_EQ(kind(replies[1].status), "NotFound");
    EXPECT_TRUE(data_of(replies[2].tensor.value()) == data_of(large));
    server.stop();
    EXPECT_EQ(kind(client.ping()), "Io");
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST(NetSockets, ByDefaultAServerIsLocalReadOnlyAndKnowsNoPaths) {
  const ScratchDirectory scratch;
  ASSERT_OK(save_file(scratch / "f", std::vector<NamedTensor>{{"t", matrix(2, 3)}}));
  Store store;
  ASSERT_OK(store.add_file(scratch / "f"));
  EXPECT_EQ(kind(store.add_file(scratch / "f")), "InvalidArgument");
  EXPECT_EQ(kind(store.put("t", matrix(1, 1))), "Refused");
  const Server server = *Server::listen(store);
  EXPECT_TRUE(server.address().starts_with("127.0.0.1:"));
  Client client = *Client::connect(server.address());
  EXPECT_EQ(kind(client.put("u", matrix(2000, 2000))), "Refused");
  EXPECT_EQ(kind(client.get({scratch / "f"})), "NotFound");
  EXPECT_EQ(data_of(*client.get({"t"})), pattern(6));
  EXPECT_EQ(kind(Server::listen(store, server.address())), "Io");
  for (const char* bad : {"", "127.0.0.1", ":1", "127.0.0.1:65536", "127.0.0.1:1x", "unix:"}) {
    EXPECT_EQ(kind(Client::connect(bad)), "InvalidArgument") << bad;
  }
}

TEST(NetFaults, OthersGoOnWhilePeersStall) {
  Store store = store_of(matrix(2, 3));
  ASSERT_OK(
      store.add("large", *make_tensor(ElementType::UInt8, {1 << 26}, *Buffer::allocate(1 << 26))));
  ServerOptions options = taking_puts();
  options.threads = 1;
  Server server = *Server::listen(store, "127.0.0.1:0", options);
  const RawSocket silent(server), deaf(server), slow(server);
  deaf.greet();
  deaf.send(wire(2, {TensorRequest{"large"}}));
  slow.greet();
  slow.send(torn_put());
  slow.send(wire(9, {Ping{}}));
  EXPECT_EQ(slow.next(), MessageType::Pong);
  EXPECT_GE(server.service().memory_in_flight(), 100'000U);
  expect_serving(server);
  server.stop();
  EXPECT_EQ(server.service().memory_in_flight(), 0U);
  EXPECT_EQ(kind(store.find("torn")), "NotFound");
}

TEST(NetFaults, AStalledOrIdleClientMeetsItsDeadline) {
  for (const bool idle : {false, true}) {
    ServerOptions options = taking_puts();
    (idle ? options.idle_timeout : options.timeout) = 20ms;
    const Server server = *Server::listen(Store(), "127.0.0.1:0", options);
    const RawSocket peer(server);
    peer.send(wire(1, {ClientHello{plain_hello()}}));
    if (!idle) peer.send(torn_put());
    peer.read();  // Returns only when the server closes.
    EXPECT_EQ(server.service().memory_in_flight(), 0U);
    EXPECT_TRUE(server.service().store().keys().empty());
  }
}

TEST(NetFaults, AClientThatDiesLiesOrSendsNoiseGetsAnErrorAndLeavesNothing) {
  const Server server = *Server::listen(store_of(matrix(2, 3)), "127.0.0.1:0", taking_puts());
  const auto after = [&](const Bytes& more) {
    const RawSocket peer(server);
    peer.greet();
    peer.send(torn_put());
    peer.send(more);
    peer.hang_up();
    const std::string text = transcript(peer.read());
    EXPECT_EQ(server.service().memory_in_flight(), 0U);
    EXPECT_EQ(server.service().store().keys().size(), 1U);
    expect_serving(server);
    return text;
  };
  EXPECT_EQ(after({}), "2 ERROR INVALID_MESSAGE");
  EXPECT_EQ(after(wire(2, {TensorDataEnd{}})), "2 ERROR INVALID_MESSAGE");
  EXPECT_EQ(after(encode_frame_start(2, 10, 99'991)), "2 ERROR INVALID_MESSAGE");
  EXPECT_EQ(after(encode_frame_start(2, 10, 1 << 30)), "2 ERROR MESSAGE_TOO_LARGE");
  std::mt19937 random(1);
  for (int round = 0; round < 10; ++round) {
    Bytes noise(20'000);
    for (std::uint8_t& byte : noise) byte = static_cast<std::uint8_t>(random());
    EXPECT_NE(after(noise).find("ERROR"), std::string::npos);
  }
}

TEST(NetFaults, AFullServerSaysSoAndRecovers) {
  ServerOptions options;
  options.max_connections = 1;
  const Server server = *Server::listen(Store(), "127.0.0.1:0", options);
  const RawSocket first(server);
  first.greet();
  EXPECT_NE(outcome(Client::connect(server.address())).find("its 1 connections"),
            std::string::npos);
  first.hang_up();
  first.read();
  // The two connections end on the server's threads, in their own time.
  Result<Client> next = Client::connect(server.address());
  while (!next) next = Client::connect(server.address());
  EXPECT_OK(next->ping());
}

TEST(NetFaults, AClientGivesUpOnAServerThatStallsOrDies) {
  const RawSocket listener;
  ClientOptions hasty;
  hasty.timeout = 20ms;
  EXPECT_EQ(kind(Client::connect(RawSocket().address(), hasty)), "TimedOut");
  {
    const StopScope scope([] { return true; });
    EXPECT_EQ(kind(Client::connect(RawSocket().address())), "Stopped");
  }

  std::thread dying([&] {
    const RawSocket peer = listener.accept();
    peer.next();
    peer.send(wire(1, {ServerHello{plain_hello()}}));
    peer.next();
    peer.send(wire(2, {TensorDescriptor{matrix(2, 3).descriptor, 6}, TensorData{0, pattern(4)}}));
  });
  Client client = *Client::connect(listener.address());
  EXPECT_NE(outcome(client.get({"t"})).find("after 4 of 6 bytes"), std::string::npos);
  dying.join();
}

TEST(NetFaults, TwoHundredClientsAtOnceGetTheirOwnBytes) {
  constexpr std::size_t kClients = 200;
  const Server server = *Server::listen(Store(), "127.0.0.1:0", taking_puts());
  // Five file descriptors for each stay within the usual limit of 1024 only just.
  rlimit files = {};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &files), 0);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 4096));
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &files), 0);

  std::latch connected(kClients);
  std::atomic<std::size_t> right = 0;
  std::vector<std::thread> threads;
  for (std::size_t i = 0; i < kClients; ++i) {
    threads.emplace_back([&, i] {
      Result<Client> client = Client::connect(server.address());
      connected.arrive_and_wait();
      ASSERT_OK(client);
      ASSERT_OK(client->put(cat(i), matrix(8, 4000, i)));
      const Result<Tensor> got = client->get({.key = cat(i), .flags = i % 2 ? kParallelOk : 0});
      if (got && data_of(*got) == pattern(32'000, i)) ++right;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, kClients);
}

}  // namespace
}  // namespace hurray::test
