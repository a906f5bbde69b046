// The data plane on UCX, over the connection's own interface.
//
// UCX was made for peers that trust each other. It carries out any put or get that reaches it, at
// any address and with any key, and aborts if a peer dies at the wrong moment. So it never runs in
// this process: each end of each transfer has a worker process, which shares only that transfer's
// bytes.
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "hurray/net/sockets.hpp"
#include "net/ucx/quota.hpp"
#include "net/ucx/route.hpp"
#include "net/ucx/source.hpp"
#include "net/ucx/worker_process.hpp"
#include "os/posix/calls.hpp"

namespace hurray::net {
namespace ucx {
namespace {

// A received tensor keeps two mappings, and a process may have 65,530 by default.
constinit Quota regions("regions that UCX has written", 8192);

Result<Blob> to_blob(ByteSpan bytes) {
  Blob blob{bytes.size()};
  HURRAY_EXPECT(!bytes.empty() && bytes.size() <= blob.bytes.size(), Unsupported,
                "the length of a part of the key", cat("1 to ", blob.bytes.size()), bytes.size());
  std::ranges::copy(bytes, blob.bytes.begin());
  return blob;
}

Bytes from_blob(const Blob& blob) { return {blob.bytes.data(), blob.bytes.data() + blob.size}; }

// What the transfers of one connection share.
struct Link {
  Result<std::unique_ptr<WorkerProcess>> start_worker(Job job, const os::Fd& memory) const {
    HURRAY_ASSIGN(job.local_ip, to_blob(route.hosts.local));
    HURRAY_ASSIGN(job.peer_ip, to_blob(route.hosts.peer));
    HURRAY_ASSIGN(auto worker, WorkerProcess::start(job, memory, route.settings));
    HURRAY_TRY(worker->announce_to(events));
    return worker;
  }

  Route route;
  std::shared_ptr<const os::Fd> events;

  // Writes take turns, so that a peer's many requests make one process.
  std::weak_ptr<WorkerProcess> sender = {};
};

class NetworkSource final : public Source {
 public:
  NetworkSource(std::shared_ptr<Link> link, std::vector<Buffer> buffers)
      : Source(RdmaTransport::Network, std::move(buffers)), link_(std::move(link)) {}

  Status start(const RdmaRegister& destination) override {
    HURRAY_ASSIGN(const DestinationKey key,
                  decode_destination_key(RdmaTransport::Network, destination.rkey));
    HURRAY_ASSIGN(const Blob packed_key, to_blob(key.packed_key));
    HURRAY_ASSIGN(const Blob worker_address, to_blob(key.worker_address));
    target_ =
        std::make_unique<Target>(Target{destination.remote_address, packed_key, worker_address});
    return {};
  }

  Result<Advance> advance() override {
    if (!worker_) {
      if (!link_->sender.expired()) return Advance{.is_waiting = true};
      HURRAY_TRY(take_turn());
    }
    fill_ring();
    HURRAY_ASSIGN(const std::optional<Report> report, worker_->next_report());
    if (!report) return Advance{.is_waiting = true};
    const Advance advance{.bytes = std::min<std::uint64_t>(kPieceSize, length() - written_),
                          .is_done = written_ == length()};
    HURRAY_EXPECT(report->kind == (advance.is_done ? Report::Kind::Done : Report::Kind::Moved),
                  Refused, "the report of UCX's worker", "the next one", "another");
    written_ += advance.bytes;
    return advance;
  }

 private:
  Status take_turn() {
    HURRAY_ASSIGN(const os::Fd file, memory_file(kRingSize));
    void* ring = mmap(nullptr, kRingSize, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (ring == MAP_FAILED) return os::system_error("map memory for UCX");
    ring_.reset(static_cast<std::uint8_t*>(ring), [](void* start) { munmap(start, kRingSize); });
    const Job job{
        .role = Job::Role::Sender, .length = length(), .token = token(), .target = *target_};
    HURRAY_ASSIGN(worker_, link_->start_worker(job, file));
    link_->sender = worker_;
    return {};
  }

  void fill_ring() {
    while (copied_ < length() && copied_ - written_ < kRingSize) {
      copied_ += read({ring_.get() + copied_ % kRingSize, kPieceSize});
      worker_->announce_piece();
    }
  }

  std::shared_ptr<Link> link_;
  std::unique_ptr<Target> target_;  // Large, and a composite has a source for each member.
  std::shared_ptr<std::uint8_t> ring_;
  std::shared_ptr<WorkerProcess> worker_;
  std::uint64_t copied_ = 0;
  std::uint64_t written_ = 0;
};

// A region that ends with `token`, in `file`. Our mapping is private, so that a forked child gets a
// copy as it does of other memory. Since we write nothing to it meanwhile, it shows the file's
// bytes.
Result<Buffer> map_region(const os::InputFile& file, const Token& token) {
  HURRAY_ASSIGN(const Quota::Share share, regions.take());
  const auto end = static_cast<off_t>(file.size - token.size());
  if (pwrite(file.fd.get(), token.data(), token.size(), end) != sizeof token)
    return os::system_error("mark a region");
  HURRAY_ASSIGN(const Buffer mapped, os::map_file(file, /*writable=*/true));
  return Buffer::borrow_writable(mapped.writable_bytes(),
                                 std::make_shared<std::pair<Quota::Share, Buffer>>(share, mapped));
}

class NetworkDestination final : public RdmaDestination {
 public:
  Status open(const Link& link, const RdmaRegister& source) {
    HURRAY_ASSIGN(token_, decode_source_key(RdmaTransport::Network, source));
    HURRAY_ASSIGN(os::Fd memory, memory_file(source.length));
    const os::InputFile file{std::move(memory), source.length};
    HURRAY_ASSIGN(region_, map_region(file, token_));
    HURRAY_ASSIGN(worker_,
                  link.start_worker({.role = Job::Role::Receiver, .length = file.size}, file.fd));
    HURRAY_ASSIGN(const Report ready, worker_->await_ready());
    const DestinationKey key{from_blob(ready.target.packed_key),
                             from_blob(ready.target.worker_address)};
    registration_ = {ready.target.address, file.size, encode_key(RdmaTransport::Network, key)};
    return {};
  }

  RdmaRegister registration() const override { return registration_; }

  Result<Advance> advance() override {
    HURRAY_ASSIGN(const std::optional<Report> report, worker_->next_report());
    return Advance{.has_moved = report.has_value(), .is_waiting = !report};
  }

  Result<Buffer> close() override {
    HURRAY_TRY(worker_->stop());
    HURRAY_TRY(check_token_is_gone(token_, region_.bytes()));
    return region_;
  }

 private:
  Token token_ = {};
  Buffer region_;
  std::unique_ptr<WorkerProcess> worker_;
  RdmaRegister registration_;
};

class NetworkPlane final : public DataPlane {
 public:
  explicit NetworkPlane(Link link) : link_(std::make_shared<Link>(std::move(link))) {}

  Result<std::unique_ptr<RdmaSource>> source(std::vector<Buffer> buffers) override {
    auto made = std::make_unique<NetworkSource>(link_, std::move(buffers));
    HURRAY_TRY(check_length(made->length()));
    return made;
  }

  Result<std::unique_ptr<RdmaDestination>> destination(const RdmaRegister& source) override {
    auto made = std::make_unique<NetworkDestination>();
    HURRAY_TRY(made->open(*link_, source));
    return made;
  }

 private:
  std::shared_ptr<Link> link_;
};

}  // namespace
}  // namespace ucx

Status check_rdma(RdmaTransport transport) {
  static std::atomic<bool> has_worked = false;  // A failure may pass, and is not remembered.
  if (transport != RdmaTransport::Network || has_worked) return {};
  HURRAY_ASSIGN(const os::Fd nothing, ucx::memory_file(0));
  HURRAY_ASSIGN(const auto probe, ucx::WorkerProcess::start({}, nothing, {}));
  HURRAY_TRY(probe->await_ready());
  has_worked = true;
  return {};
}

Result<UcxPlane> open_network_plane(const Hosts& hosts) {
  HURRAY_TRY(check_rdma(RdmaTransport::Network));
  HURRAY_ASSIGN(ucx::Route route, ucx::route_between(hosts));
  const auto events = std::make_shared<const os::Fd>(epoll_create1(EPOLL_CLOEXEC));
  const auto plane = std::make_shared<ucx::NetworkPlane>(ucx::Link{std::move(route), events});
  const int copy = events->is_open() ? fcntl(events->get(), F_DUPFD_CLOEXEC, 0) : -1;
  if (copy == -1) return os::system_error("wait for UCX's workers");
  return UcxPlane{plane, copy};
}

}  // namespace hurray::net
