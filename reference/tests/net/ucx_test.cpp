// The data plane on UCX, over loopback and shared memory. python/tests/test_rdma.py has what needs
// processes of its own.
#include "samples.hpp"

#ifndef HURRAY_HAS_UCX

namespace hurray::test {

TEST(NetUcx, IsNotBuilt) { GTEST_SKIP() << net::load_ucx().error().message(); }

TEST(NetUcx, ABuildWithoutItUsesFramesAndSaysWhy) {
  net::ServerOptions serving;
  net::ClientOptions asking;
  serving.rdma = asking.rdma = {net::RdmaTransport::SharedMemory, 0};
  const net::Server server = *net::Server::listen(store_of(matrix(9, 9)), "127.0.0.1:0", serving);
  net::Client client = *net::Client::connect(server.address(), asking);
  EXPECT_EQ(data_of(*client.get({"t"})), pattern(81));
  EXPECT_EQ(client.rdma_report().fallback.error().kind(), ErrorKind::Unsupported);
}

}  // namespace hurray::test

#else

#include <sys/shm.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "net/ucx/transport.hpp"

namespace hurray::test {
namespace {

using namespace net;

constexpr std::array<std::uint8_t, 4> kLoopback = {127, 0, 0, 1};

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

class NetUcx : public testing::TestWithParam<RdmaTransport> {
 protected:
  void SetUp() override {
    if (const Status loaded = load_ucx(); !loaded) GTEST_SKIP() << loaded.error().message();
    const UcxPlane opened = *open_ucx(GetParam(), kLoopback);
    if (opened.events != -1) close(opened.events);
    plane_ = opened.plane;
  }

  template <typename T>
  static T with_rdma(T options, RdmaTransport transport = GetParam()) {
    options.rdma = {transport, 0};
    return options;
  }

  std::unique_ptr<RdmaSource> source(std::size_t size) const {
    return *plane_->source(matrix(1, size).buffers);
  }

  std::unique_ptr<RdmaDestination> destination(const RdmaSource& from) const {
    return *plane_->destination(from.registration(),
                                [](std::uint64_t size) { return Buffer::allocate(size, 4096); });
  }

  // To the end, or until `most` bytes have been written.
  static Status write(RdmaSource& from, RdmaDestination* to, std::uint64_t most = UINT64_MAX) {
    for (std::uint64_t written = 0; written < most;) {
      if (to != nullptr) to->advance();
      HURRAY_ASSIGN(const RdmaSource::Advance advance, from.advance());
      if (advance.is_done) break;
      written += advance.bytes;
    }
    return {};
  }

  static Status write_at(const RdmaRegister& region, RdmaSource& from, RdmaDestination& to) {
    HURRAY_TRY(from.start(region));
    return write(from, &to);
  }

  std::shared_ptr<DataPlane> plane_;
};

class NetUcxSegments : public NetUcx {
 protected:
  static int id_of(const RdmaRegister& region) {
    return static_cast<int>(load_le<std::uint32_t>(&region.rkey.at(19)));
  }
};

INSTANTIATE_TEST_SUITE_P(, NetUcx,
                         testing::Values(RdmaTransport::SharedMemory,
                                         RdmaTransport::TrustedNetwork),
                         [](const auto& tried) { return tried.index == 0 ? "Shm" : "Tcp"; });
INSTANTIATE_TEST_SUITE_P(, NetUcxSegments, testing::Values(RdmaTransport::SharedMemory),
                         [](const auto&) { return "Shm"; });

TEST_P(NetUcx, GetsAndPutsGoByRdma) {
  const Tensor tensor = matrix(301, 1001);
  const Server server = *Server::listen(store_of(tensor), "127.0.0.1:0", with_rdma(taking_puts()));
  Client client = *Client::connect(server.address(), with_rdma(ClientOptions{}));
  for (const Reply& reply : client.get_many(std::vector<TensorRequest>(20, {"t"}))) {
    ASSERT_OK(reply.status);
    EXPECT_EQ(data_of(*reply.tensor), data_of(tensor));
  }
  ASSERT_OK(client.put("p", tensor));
  EXPECT_EQ(data_of(*server.service().store().find("p")), data_of(tensor));
  EXPECT_OK(client.rdma_report().fallback);
  EXPECT_EQ(client.rdma_report().bytes, 21U * 301 * 1001);
}

TEST_P(NetUcx, EndsThatDisagreeUseFrames) {
  const RdmaTransport other = GetParam() == RdmaTransport::SharedMemory
                                  ? RdmaTransport::TrustedNetwork
                                  : RdmaTransport::SharedMemory;
  for (const RdmaTransport served : {other, RdmaTransport::Off}) {
    const Server server =
        *Server::listen(store_of(matrix(9, 9)), "127.0.0.1:0", with_rdma(taking_puts(), served));
    Client client = *Client::connect(server.address(), with_rdma(ClientOptions{}));
    EXPECT_EQ(data_of(*client.get({"t"})), pattern(81));
    EXPECT_OK(client.put("p", matrix(9, 9)));
    EXPECT_EQ(client.rdma_report().bytes, 0U);
    EXPECT_FALSE(client.rdma_report().fallback.ok());
  }
}

TEST_P(NetUcx, AUnixSocketNeverOpensANetworkPort) {
  const std::string address = cat("unix:", testing::TempDir(), "hurray-ucx-", getpid());
  const Server server =
      *Server::listen(store_of(matrix(9, 9)), address, with_rdma(ServerOptions{}));
  Client client = *Client::connect(address, with_rdma(ClientOptions{}));
  EXPECT_EQ(data_of(*client.get({"t"})), pattern(81));
  const bool is_shm = GetParam() == RdmaTransport::SharedMemory;
  EXPECT_EQ((client.server().capabilities & kRdmaDataPlane) != 0, is_shm);
  EXPECT_EQ(client.rdma_report().bytes, is_shm ? 81U : 0U);
}

// Not over tcp, where UCX aborts a receiver whose sender goes away (docs/network.md).
TEST_P(NetUcxSegments, AServerThatStopsDuringTransfersDeliversOnlyWholeTensors) {
  const Tensor tensor = matrix(2048, 1024);
  const Bytes expected = data_of(tensor);
  for (int round = 0; round < 6; ++round) {
    Server server = *Server::listen(store_of(tensor), "127.0.0.1:0", with_rdma(taking_puts()));
    Client getter = *Client::connect(server.address(), with_rdma(ClientOptions{}));
    Client putter = *Client::connect(server.address(), with_rdma(ClientOptions{}));
    std::thread getting([&] {
      while (const Result<Tensor> got = getter.get({"t"})) EXPECT_TRUE(data_of(*got) == expected);
    });
    std::thread putting([&] {
      while (putter.put("p", tensor)) continue;
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(2 << round));
    server.stop();
    getting.join();
    putting.join();
    EXPECT_EQ(server.service().memory_in_flight(), 0U);
    const Result<Tensor> stored = server.service().store().find("p");
    EXPECT_TRUE(!stored || data_of(*stored) == expected);
  }
}

TEST_P(NetUcx, AReceiverSeesAWriteOverTcpMoveUntilItsSenderStalls) {
  const auto from = source(5000);
  const auto to = destination(*from);
  ASSERT_OK(from->start(to->registration()));
  bool has_moved = false;
  while (!from->advance()->is_done) has_moved = to->advance().has_moved || has_moved;
  EXPECT_EQ(has_moved, GetParam() == RdmaTransport::TrustedNetwork);
  while (to->advance().has_moved) continue;
  EXPECT_FALSE(to->advance().has_moved);
}

TEST_P(NetUcx, AWriteThatStoppedShortIsRefused) {
  constexpr std::size_t kLarge = 17 << 20;  // More than one put.
  for (const std::uint64_t most : {0U, 1U}) {
    const auto from =
        *plane_->source({*Buffer::allocate(kLarge), *Buffer::allocate(64), *Buffer::allocate(64)});
    const auto to = destination(*from);
    ASSERT_OK(from->start(to->registration()));
    ASSERT_OK(write(*from, to.get(), most));
    EXPECT_EQ(to->close().error().clause().id, "rdma.completion");
  }
}

TEST_P(NetUcx, NothingIsWrittenToARegionThatIsAnothersTransfer) {
  const auto victim = source(5000);
  const auto theirs = destination(*victim);
  EXPECT_FALSE(write_at(theirs->registration(), *source(5000), *theirs).ok());
  EXPECT_EQ(theirs->close().error().clause().id, "rdma.completion");
}

TEST_P(NetUcx, AKeyThatIsCutShortIsRefused) {
  const auto to = destination(*source(100));
  RdmaRegister region = to->registration();
  while (!region.rkey.empty()) {
    region.rkey.pop_back();
    EXPECT_FALSE(source(100)->start(region).ok()) << region.rkey.size();
  }
}

TEST_P(NetUcx, NothingReachesARegionOnceItIsClosed) {
  const auto from = source(5000);
  const auto to = destination(*from);
  const RdmaRegister region = to->registration();
  ASSERT_OK(write_at(region, *from, *to));

  // A peer that keeps its endpoint and its key, as ours does not.
  const bool is_shm = GetParam() == RdmaTransport::SharedMemory;
  const auto transport =
      is_shm ? ucx::shared_memory_transport() : ucx::network_transport(kLoopback, -1);
  const auto late =
      *transport->reach(region, *ucx::decode_destination_key(GetParam(), region.rkey));
  const auto finish = [&](const Status& begun) {
    for (Result<ucx::Remote::State> state = ucx::Remote::State::Busy; begun && state;
         state = late->advance()) {
      if (*state == ucx::Remote::State::Idle) return true;
      to->advance();
    }
    return false;
  };
  const Bytes first{7};
  const Bytes second{8};
  ASSERT_TRUE(finish(late->put(first, region.remote_address)) && finish(late->flush()));
  const Buffer delivered = *to->close();
  if (finish(late->put(second, region.remote_address))) finish(late->flush());
  EXPECT_EQ(delivered.bytes()[0], 7);
}

TEST_P(NetUcx, AbandonedTransfersLeaveNothingOpen) {
  const auto abandon = [&](bool receiver_first) {
    auto from = source(100'000);
    auto to = destination(*from);
    ASSERT_OK(from->start(to->registration()));
    ASSERT_OK(from->advance());
    if (!receiver_first) return from.reset();
    to.reset();
    // Over shared memory the segment lives on for the sender, who learns from the control plane.
    EXPECT_EQ(write(*from, nullptr).ok(), GetParam() == RdmaTransport::SharedMemory);
  };
  abandon(true);
  const std::ptrdiff_t before = open_descriptors();
  for (int i = 0; i < 6; ++i) abandon(i % 2 == 0);
  EXPECT_EQ(open_descriptors(), before);
}

TEST_P(NetUcxSegments, ARegionIsASegmentOfItsOwnThatEndsWithItsTensor) {
  auto from = source(5000);
  auto to = destination(*from);
  const RdmaRegister region = to->registration();
  shmid_ds state = {};
  ASSERT_EQ(shmctl(id_of(region), IPC_STAT, &state), 0);
  EXPECT_LT(state.shm_segsz, 5000U + sysconf(_SC_PAGESIZE));
  EXPECT_EQ(state.shm_perm.mode & 0777, 0600U);
  ASSERT_OK(write_at(region, *from, *to));
  from.reset();
  Buffer delivered = *to->close();
  to.reset();
  EXPECT_EQ(Bytes(delivered.bytes().begin(), delivered.bytes().end()), pattern(5000));
  ASSERT_EQ(shmctl(id_of(region), IPC_STAT, &state), 0);  // It was not copied.
  EXPECT_EQ(state.shm_perm.mode & 0222, 0U);
  delivered = {};
  EXPECT_EQ(shmctl(id_of(region), IPC_STAT, &state), -1);
}

TEST_P(NetUcxSegments, AnAddressOrASizeThatIsNotTheSegmentsIsRefused) {
  const auto from = source(50'000);
  const auto right = destination(*from);
  RdmaRegister moved = right->registration();
  moved.remote_address += 1 << 20;
  EXPECT_FALSE(from->start(moved).ok());

  RdmaRegister shorter = destination(*source(100))->registration();  // Gone at once.
  shorter.length = 50'000;
  EXPECT_FALSE(from->start(shorter).ok());
  const auto small = destination(*source(100));
  shorter = small->registration();
  shorter.length = 50'000;
  EXPECT_FALSE(from->start(shorter).ok());
}

TEST_P(NetUcxSegments, AProcessKeepsOnlySoManySegments) {
  const auto from = source(100);
  std::vector<std::unique_ptr<RdmaDestination>> kept(256);
  for (auto& segment : kept) segment = destination(*from);
  const auto unused = [](std::uint64_t) -> Result<Buffer> { return Buffer(); };
  EXPECT_EQ(plane_->destination(from->registration(), unused).error().kind(),
            ErrorKind::LimitExceeded);
  kept.pop_back();
  EXPECT_TRUE(plane_->destination(from->registration(), unused).ok());
}

}  // namespace
}  // namespace hurray::test

#endif
