// Our data planes, over loopback and shared memory. python/tests/test_rdma.py has what needs
// programs of its own.
#include "samples.hpp"

namespace hurray::test {

TEST(NetUcxAbsent, FramesAreUsedAndTheReportSaysWhy) {
  const Status usable = net::check_rdma(net::RdmaTransport::Network);
  if (usable) GTEST_SKIP() << "UCX is present";
  net::ServerOptions serving;
  net::ClientOptions asking;
  serving.rdma = asking.rdma = {net::RdmaTransport::Network, 0};
  const net::Server server = *net::Server::listen(store_of(matrix(9, 9)), "127.0.0.1:0", serving);
  net::Client client = *net::Client::connect(server.address(), asking);
  EXPECT_EQ(data_of(*client.get({"t"})), pattern(81));
  EXPECT_EQ(client.rdma_report().fallback.error().message(), usable.error().message());
}

}  // namespace hurray::test

#ifdef __linux__

#include <fcntl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "net/ucx.hpp"
#include "net/ucx/keys.hpp"
#include "net/ucx/route.hpp"
#include "net/ucx/worker_process.hpp"
#ifdef HURRAY_HAS_UCX
#include "net/ucx/worker/confinement.hpp"
#include "ucx_peer.hpp"
#endif

namespace hurray::test {
namespace {

using namespace net;

const Bytes kLoopback = {127, 0, 0, 1};

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

std::string text_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// This process's children, alive or not.
std::vector<pid_t> workers() {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) != 0 &&
        text_of(entry.path() / "status").find(cat("PPid:\t", getpid(), "\n")) !=
            std::string::npos) {
      found.push_back(std::stoi(name));
    }
  }
  return found;
}

void await_death(pid_t worker) {
  siginfo_t unused = {};
  ASSERT_EQ(waitid(P_PID, worker, &unused, WEXITED | WNOWAIT), 0);
}

class NetUcx : public testing::TestWithParam<RdmaTransport> {
 protected:
  void SetUp() override {
    if (const Status usable = check_rdma(GetParam()); !usable)
      GTEST_SKIP() << usable.error().message();
    plane_ = plane_to(kLoopback);
  }

  void TearDown() override { EXPECT_EQ(workers().size(), 0U); }

  static std::shared_ptr<DataPlane> plane_to(const Bytes& peer) {
    if (GetParam() == RdmaTransport::SharedMemory) return open_shared_memory_plane()->plane;
    const UcxPlane opened = *open_network_plane({kLoopback, peer});
    close(opened.events);
    return opened.plane;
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
    return *plane_->destination(from.registration());
  }

  // To the end, or until `most` bytes have been written.
  static Status write(RdmaSource& from, std::uint64_t most = UINT64_MAX) {
    for (std::uint64_t written = 0; written < most;) {
      HURRAY_ASSIGN(const RdmaSource::Advance advance, from.advance());
      if (advance.is_done) break;
      if (advance.is_waiting) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      written += advance.bytes;
    }
    return {};
  }

  static Status write_at(const RdmaRegister& region, RdmaSource& from) {
    HURRAY_TRY(from.start(region));
    return write(from);
  }

  std::shared_ptr<DataPlane> plane_;
};

class NetUcxSegments : public NetUcx {
 protected:
  static int id_of(const RdmaRegister& region) {
    return static_cast<int>(load_le<std::uint32_t>(&region.rkey.at(19)));
  }
};

class NetUcxWorkers : public NetUcx {};

INSTANTIATE_TEST_SUITE_P(, NetUcxWorkers, testing::Values(RdmaTransport::Network),
                         [](const auto&) { return "Tcp"; });
INSTANTIATE_TEST_SUITE_P(, NetUcx,
                         testing::Values(RdmaTransport::SharedMemory, RdmaTransport::Network),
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
                                  ? RdmaTransport::Network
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

TEST_P(NetUcx, AServerThatStopsDuringTransfersDeliversOnlyWholeTensors) {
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
    std::this_thread::sleep_for(std::chrono::milliseconds(4 << round));
    server.stop();
    getting.join();
    putting.join();
    EXPECT_EQ(server.service().memory_in_flight(), 0U);
    const Result<Tensor> stored = server.service().store().find("p");
    EXPECT_TRUE(!stored || data_of(*stored) == expected);
  }
}

TEST_P(NetUcx, BuffersOfAnySizeArriveEndToEnd) {
  std::vector<Buffer> buffers;
  for (const std::size_t size : {3U, 0U, (5U << 20) - 2, 1U << 20, 77U, 0U})
    buffers.push_back(*Buffer::copy_of(pattern(size, buffers.size())));
  const auto from = *plane_->source(buffers);
  const auto to = destination(*from);
  ASSERT_OK(write_at(to->registration(), *from));
  EXPECT_TRUE(std::ranges::equal(to->close()->bytes(), data_of({{}, buffers})));
}

TEST_P(NetUcx, AWriteThatStoppedShortIsRefused) {
  for (const std::uint64_t most : {0U, 1U}) {
    const auto from = *plane_->source({*Buffer::allocate(17 << 20)});
    const auto to = destination(*from);
    ASSERT_OK(from->start(to->registration()));
    ASSERT_OK(write(*from, most));
    EXPECT_EQ(to->close().error().clause().id, "rdma.completion");
  }
}

TEST_P(NetUcx, NothingIsWrittenToARegionThatIsAnothersTransfer) {
  const auto victim = source(5000);
  const auto theirs = destination(*victim);
  EXPECT_FALSE(write_at(theirs->registration(), *source(5000)).ok());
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

TEST_P(NetUcx, AbandonedTransfersLeaveNothingOpen) {
  const auto abandon = [&](bool receiver_first) {
    auto from = source(100'000);
    auto to = destination(*from);
    ASSERT_OK(from->start(to->registration()));
    if (!receiver_first) {
      ASSERT_OK(from->advance());
      return from.reset();
    }
    to.reset();
    // Over shared memory the segment lives on for the sender, who learns from the control plane.
    EXPECT_EQ(write(*from).ok(), GetParam() == RdmaTransport::SharedMemory);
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
  ASSERT_OK(write_at(region, *from));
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
  EXPECT_EQ(plane_->destination(from->registration()).error().kind(), ErrorKind::LimitExceeded);
  kept.pop_back();
  EXPECT_OK(plane_->destination(from->registration()));
}

TEST_P(NetUcxWorkers, AProcessHasOnlySoMany) {
  const auto from = source(100);
  std::vector<std::unique_ptr<RdmaDestination>> kept(128);
  for (auto& region : kept) region = destination(*from);
  EXPECT_EQ(plane_->destination(from->registration()).error().kind(), ErrorKind::LimitExceeded);
  kept.pop_back();
  EXPECT_OK(plane_->destination(from->registration()));
}

TEST_P(NetUcxWorkers, TheWritesOfAConnectionTakeTurns) {
  auto first = source(100);
  const auto second = source(100);
  const auto here = destination(*first);
  const auto there = destination(*second);
  ASSERT_OK(write_at(here->registration(), *first));
  ASSERT_OK(second->start(there->registration()));
  EXPECT_TRUE(second->advance()->is_waiting);
  EXPECT_EQ(workers().size(), 3U);
  first.reset();
  EXPECT_OK(write(*second));
}

TEST_P(NetUcxWorkers, AReceiverSeesAWriteMoveUntilItsSenderStalls) {
  const auto from = source(5000);
  const auto to = destination(*from);
  EXPECT_FALSE(to->advance()->has_moved);
  ASSERT_OK(write_at(to->registration(), *from));
  EXPECT_TRUE(to->advance()->has_moved);
  while (to->advance()->has_moved) continue;
  EXPECT_TRUE(to->advance()->is_waiting);
}

TEST_P(NetUcxWorkers, EachHoldsNothingOfOursAndIsConfined) {
  const int inheritable = open("/proc/self/status", O_RDONLY);
  const auto from = *plane_->source({*Buffer::allocate(16 << 20)});
  const auto to = destination(*from);
  ASSERT_OK(from->start(to->registration()));
  ASSERT_OK(write(*from, 1));
  close(inheritable);
  ASSERT_EQ(workers().size(), 2U);
  for (const pid_t worker : workers()) {
    const std::filesystem::path process = cat("/proc/", worker);
    for (const auto& fd : std::filesystem::directory_iterator(process / "fd")) {
      const std::string target = std::filesystem::read_symlink(fd);
      EXPECT_TRUE(target == "/dev/null" || !target.starts_with('/')) << target;
    }
    std::istringstream environment(text_of(process / "environ"));
    for (std::string entry; std::getline(environment, entry, '\0');)
      EXPECT_TRUE(entry.starts_with("UCX_") || entry.starts_with("LD_LIBRARY_PATH=")) << entry;
    for (const auto& thread : std::filesystem::directory_iterator(process / "task")) {
      const std::string status = text_of(thread.path() / "status");
      EXPECT_NE(status.find("NoNewPrivs:\t1\nSeccomp:\t2\n"), std::string::npos);
      constexpr std::uint64_t kPinsMemory = 1 << 14;
      const std::string capabilities = status.substr(status.find("CapPrm:\t") + 8, 16);
      EXPECT_EQ(std::stoull(capabilities, nullptr, 16) & ~kPinsMemory, 0U);
    }
  }
}

TEST_P(NetUcxWorkers, ASenderConnectsOnlyToItsPeersHost) {
  // The key leads to 127.0.0.1, and the peer is said to be elsewhere.
  const auto from = *plane_to({192, 0, 2, 99})->source(matrix(1, 100).buffers);
  const auto to = destination(*from);
  EXPECT_EQ(write_at(to->registration(), *from).error().message(),
            "refused: UCX cannot reach the peer: its key names another host");
  EXPECT_FALSE(to->advance()->has_moved);
}

TEST_P(NetUcxWorkers, NoneListensAtAnotherAddressOfTheInterface) {
  const ucx::Job job{
      .role = ucx::Job::Role::Receiver, .length = 100, .local_ip = {4, {127, 0, 0, 2}}};
  const auto worker = *ucx::WorkerProcess::start(
      job, *ucx::memory_file(job.length), ucx::route_between({kLoopback, kLoopback})->settings);
  EXPECT_EQ(
      worker->await_ready().error().message(),
      "refused: UCX cannot listen: the connection's address is not the first of its interface");
}

TEST_P(NetUcxWorkers, AForgedAddressEndsOnlyTheTransfer) {
  const auto from = source(100);
  const auto to = destination(*from);
  RdmaRegister region = to->registration();
  const Bytes nonsense(300, 0xFF);
  region.rkey = ucx::encode_key(GetParam(), ucx::DestinationKey{nonsense, nonsense});
  EXPECT_FALSE(write_at(region, *from).ok());
}

TEST_P(NetUcxWorkers, OneThatIsKilledInMidWriteFailsBothEnds) {
  for (const bool kills_sender : {true, false}) {
    const auto from = *plane_->source({*Buffer::allocate(64 << 20)});
    const auto to = destination(*from);
    const pid_t receiver = workers().at(0);
    ASSERT_OK(from->start(to->registration()));
    ASSERT_OK(write(*from, 2 << 20));
    for (const pid_t worker : workers()) {
      if ((worker != receiver) == kills_sender) kill(worker, SIGKILL);
    }
    EXPECT_FALSE(write(*from).ok());
    EXPECT_FALSE(to->close().ok());
  }
}

#ifdef HURRAY_HAS_UCX

// No call here could do anything: the arguments are wrong, and only the error tells who refused.
TEST(NetUcxConfinement, LeavesNoWayToFilesProcessesOrNewConnections) {
  const auto first_fault = [parent = getpid()] {
    const auto is_refused = [](long call, long first = -1, long second = 0, long fourth = 0) {
      return syscall(call, first, second, 0L, fourth, 0L, 0L) == -1 && errno == EPERM;
    };
    if (!ucx::isolate(parent) || is_refused(SYS_openat) || !ucx::restrict_calls()) return 1;
    if (is_refused(SYS_connect) || !ucx::forbid_connecting() || !is_refused(SYS_connect)) return 2;
    for (const long call : {SYS_openat, SYS_execve, SYS_clone, SYS_tgkill, SYS_ptrace, SYS_shmat,
                            SYS_process_vm_readv, SYS_prctl, SYS_bind, SYS_listen}) {
      if (!is_refused(call)) return 3;
    }
    if (!is_refused(SYS_socket, AF_UNIX, SOCK_STREAM)) return 4;
    if (!is_refused(SYS_socket, AF_INET, SOCK_DGRAM)) return 5;
    if (!is_refused(SYS_sendto, -1, 0, MSG_NOSIGNAL | MSG_FASTOPEN)) return 6;
    return is_refused(SYS_fcntl, -1, F_SETOWN) && !is_refused(SYS_fcntl, -1, F_GETFL) ? 0 : 7;
  };
  const pid_t child = fork();
  if (child == 0) syscall(SYS_exit_group, first_fault());
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "step " << WEXITSTATUS(status);
}

// These have a peer that uses UCX itself, and keeps to no rule of ours.
class NetUcxPeer : public NetUcx {
 protected:
  void SetUp() override {
    if (!UcxPeer::can_be_had()) GTEST_SKIP() << "UCX cannot be loaded";
    NetUcx::SetUp();
  }
};

class NetUcxTcpPeer : public NetUcxPeer {};

INSTANTIATE_TEST_SUITE_P(, NetUcxPeer,
                         testing::Values(RdmaTransport::SharedMemory, RdmaTransport::Network),
                         [](const auto& tried) { return tried.index == 0 ? "Shm" : "Tcp"; });
INSTANTIATE_TEST_SUITE_P(, NetUcxTcpPeer, testing::Values(RdmaTransport::Network),
                         [](const auto&) { return "Tcp"; });

TEST_P(NetUcxPeer, WhatItLeavesUnwrittenHoldsNoEarlierTensor) {
  {
    const auto from = source(5000);
    const auto earlier = destination(*from);
    ASSERT_OK(write_at(earlier->registration(), *from));
  }
  const auto to = destination(*source(5000));
  ASSERT_TRUE(UcxPeer(GetParam(), to->registration()).put(5000 - 16, Bytes(16)));
  EXPECT_TRUE(std::ranges::equal(to->close()->bytes(), Bytes(5000)));
}

TEST_P(NetUcxPeer, ALatePutLandsNowhere) {
  const auto to = destination(*source(5000));
  UcxPeer peer(GetParam(), to->registration());
  ASSERT_TRUE(peer.put(0, pattern(5000)));
  const Buffer delivered = *to->close();
  // Over shared memory it still has the segment, and we have a copy.
  EXPECT_EQ(peer.put(0, Bytes(5000, 0xEE)), GetParam() == RdmaTransport::SharedMemory);
  EXPECT_TRUE(std::ranges::equal(delivered.bytes(), pattern(5000)));
}

TEST_P(NetUcxTcpPeer, APutPastTheEndFailsThatTransferAlone) {
  constexpr std::size_t kSize = 64 << 10;
  const auto to = destination(*source(kSize));
  const pid_t worker = workers().at(0);
  const auto other_source = source(kSize);
  const auto other = destination(*other_source);
  UcxPeer peer(GetParam(), to->registration());
  ASSERT_TRUE(peer.put(0, pattern(kSize)));
  EXPECT_FALSE(peer.put(kSize, Bytes(1)));
  await_death(worker);
  Result<RdmaDestination::Advance> advance = to->advance();
  while (advance && advance->has_moved) advance = to->advance();
  EXPECT_FALSE(advance.ok());
  EXPECT_FALSE(to->close().ok());
  ASSERT_OK(write_at(other->registration(), *other_source));
  EXPECT_TRUE(std::ranges::equal(other->close()->bytes(), pattern(kSize)));
}

TEST_P(NetUcxTcpPeer, ItCanNeitherReadNorWriteOurMemory) {
  const Bytes secret = pattern(64, 7);
  for (const bool reads : {true, false}) {
    const auto to = destination(*source(5000));
    const std::uint64_t offset =
        reinterpret_cast<std::uintptr_t>(secret.data()) - to->registration().remote_address;
    UcxPeer peer(GetParam(), to->registration());
    Bytes loot(secret.size());
    ASSERT_TRUE(peer.put(0, loot) && peer.get(0, loot));
    EXPECT_FALSE(reads ? peer.get(offset, loot) : peer.put(offset, loot));
    EXPECT_NE(loot, secret);
    EXPECT_EQ(secret, pattern(64, 7));
  }
}

#endif

}  // namespace
}  // namespace hurray::test

#endif
