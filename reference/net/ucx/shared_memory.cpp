// UCX's sysv transport, used so that the kernel confines the peer. A region is a segment of its
// own, and neither end ever reads a message from the other's UCX.
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "hurray/core/wire.hpp"
#include "net/budget.hpp"
#include "net/ucx/transport.hpp"

namespace hurray::net::ucx {
namespace {

// A received tensor keeps its segment, and the whole machine has only 4096 by default.
constexpr int kMostSegments = 256;
std::atomic<int> segments_held = 0;

Result<Context> sysv_context() {
  // Huge pages would make a segment longer than the profile allows. The setting's name depends on
  // UCX's version.
  return open_context({{"TLS", "sysv"},
                       {"ALLOC_PRIO", "md:sysv"},
                       {"MM_HUGETLB_MODE", "n"},
                       {"SYSV_HUGETLB_MODE", "n"}});
}

// The segment that a packed key names. UCX trusts a key's every byte, so only this form reaches it.
Result<int> segment_of(ByteSpan packed_key, std::uint64_t address) {
  WireReader in(packed_key, {ErrorKind::InvalidMessage, "rdma.encoding"_clause});
  const auto domains = in.read<std::uint64_t>("md_map");
  const auto memory_type = in.read<std::uint8_t>("mem_type");
  const auto size = in.read<std::uint8_t>("size");
  const auto id = in.read<std::uint32_t>("shmid");
  const auto start = in.read<std::uint64_t>("owner_ptr");
  HURRAY_EXPECT(in.status() && in.rest().empty() && domains == 1 && memory_type == 0 &&
                    size == sizeof id + sizeof start && start == address,
                Unsupported, "the packed key", "that of a System V segment at remote_addr",
                "another");
  return static_cast<int>(id);
}

Result<shmid_ds> state_of(int segment) {
  shmid_ds state = {};
  HURRAY_EXPECT(shmctl(segment, IPC_STAT, &state) == 0, Refused, "the segment",
                "one that this process may use", "another");
  return state;
}

// Gives whether we alone have it attached. Nobody else can attach it later, but as `mode` allows.
Result<bool> restrict_to(int segment, unsigned short mode) {
  HURRAY_ASSIGN(shmid_ds state, state_of(segment));
  state.shm_perm.mode = mode;
  HURRAY_EXPECT(shmctl(segment, IPC_SET, &state) == 0, Refused, "the segment", "ours", "not");
  HURRAY_ASSIGN(state, state_of(segment));
  return state.shm_nattch == 1;
}

// An attachment of our own, so that a tensor outlives UCX's registration.
Result<Buffer> attach(int segment, std::size_t size) {
  void* start = shmat(segment, nullptr, 0);
  HURRAY_EXPECT(reinterpret_cast<std::intptr_t>(start) != -1, OutOfMemory, "the segment",
                "one that can be attached", "not");
  ++segments_held;
  const std::shared_ptr<void> owner(start, [](void* memory) {
    shmdt(memory);
    --segments_held;
  });
  return Buffer::borrow_writable({static_cast<std::uint8_t*>(start), size}, owner);
}

class Segment final : public RdmaDestination {
 public:
  Segment(int id, Buffer region, const Token& token, RdmaRegister registration)
      : id_(id),
        region_(std::move(region)),
        token_(token),
        registration_(std::move(registration)) {}

  int id() const { return id_; }
  RdmaRegister registration() const override { return registration_; }
  Advance advance() override { return {}; }

  Result<Buffer> close() override {
    constexpr unsigned short kOwnerReads = 0400;  // Which IPC_STAT needs.
    HURRAY_ASSIGN(const bool is_ours_alone, restrict_to(id_, kOwnerReads));
    if (!is_ours_alone) {  // The peer could go on writing, after the tensor has been validated.
      HURRAY_ASSIGN(Buffer copy, Buffer::allocate_uninitialized(region_.size(), kPageAlignment));
      std::ranges::copy(region_.bytes(), copy.writable_bytes().begin());
      region_ = std::move(copy);
    }
    HURRAY_TRY(check_token_is_gone(token_, region_.bytes()));
    return region_;
  }

 private:
  int id_;
  Buffer region_;
  Token token_;
  RdmaRegister registration_;
};

Result<std::unique_ptr<Segment>> make_segment(std::size_t size, const Token& token) {
  HURRAY_ASSIGN(const Context context, sysv_context());
  HURRAY_ASSIGN(const Registration memory, Registration::make(context, nullptr, size));
  const auto address = reinterpret_cast<std::uintptr_t>(memory.address());
  HURRAY_ASSIGN(const int id, segment_of(memory.packed_key(), address));
  HURRAY_ASSIGN(Buffer region, attach(id, size));
  place_token(token, region.writable_bytes());
  const Bytes key = encode_key(RdmaTransport::SharedMemory, DestinationKey{memory.packed_key()});
  return std::make_unique<Segment>(id, std::move(region), token, RdmaRegister{address, size, key});
}

class SharedMemoryTransport final : public Transport {
 public:
  Result<std::unique_ptr<RdmaDestination>> receive(std::uint64_t size, const Token& token,
                                                   DataPlane::Allocate /*allocate*/) override {
    HURRAY_EXPECT(segments_held < kMostSegments, LimitExceeded, "the number of segments in use",
                  cat("less than ", kMostSegments), segments_held.load());
    HURRAY_ASSIGN(std::unique_ptr<Segment> segment, make_segment(size, token));
    constexpr unsigned short kOwnerWrites = 0600;  // UCX lets in the whole group.
    HURRAY_ASSIGN(const bool is_ours_alone, restrict_to(segment->id(), kOwnerWrites));
    HURRAY_EXPECT(is_ours_alone, Refused, "the new segment", "ours alone", "attached elsewhere");
    return segment;
  }

  // The endpoint leads to our own worker: a put needs only the segment, which the key attaches.
  Result<std::unique_ptr<Remote>> reach(const RdmaRegister& region, DestinationKey key) override {
    HURRAY_ASSIGN(const int id, segment_of(key.packed_key, region.remote_address));
    HURRAY_ASSIGN(const Context context, sysv_context());
    HURRAY_ASSIGN(Worker worker, Worker::make(context, -1));
    key.worker_address = worker.address();
    auto remote = std::make_unique<Remote>(std::move(worker), /*makes_progress=*/false);
    HURRAY_TRY(remote->connect(key));

    // Only while it is attached does the id go on naming the same segment.
    HURRAY_ASSIGN(const shmid_ds state, state_of(id));
    const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    HURRAY_EXPECT(state.shm_segsz >= region.length && state.shm_segsz - region.length < page &&
                      (state.shm_perm.mode & 0200U) != 0,
                  Refused, "the segment", cat("an open one of ", region.length, " bytes"),
                  "another");
    return remote;
  }
};

}  // namespace

std::shared_ptr<Transport> shared_memory_transport() {
  return std::make_shared<SharedMemoryTransport>();
}

}  // namespace hurray::net::ucx
