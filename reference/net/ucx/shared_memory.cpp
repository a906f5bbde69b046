// The data plane within one machine. Its keys are those of UCX's sysv transport, whose put is a
// copy into a System V segment. We make that copy ourselves, so no UCX worker takes a peer's
// requests.
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "hurray/core/wire.hpp"
#include "net/budget.hpp"
#include "net/ucx.hpp"
#include "net/ucx/pages.hpp"
#include "net/ucx/quota.hpp"
#include "net/ucx/source.hpp"
#include "os/posix/calls.hpp"

namespace hurray::net {
namespace ucx {
namespace {

// A received tensor keeps its segment, and the whole machine has only 4096 by default.
constinit Quota segments("segments of shared memory", 256);

constexpr unsigned short kOwnerWrites = 0600;
constexpr unsigned short kOwnerReads = 0400;  // Which IPC_STAT needs.

// What ucp_rkey_pack gives for a segment that its owner has attached at `address`.
Bytes packed_key_of(int segment, std::uint64_t address) {
  return written_by([&](WireWriter& out) {
    out.write(std::uint64_t{1});  // The map of memory domains.
    out.write(std::uint8_t{0});   // Host memory.
    out.write(std::uint8_t{sizeof segment + sizeof address});
    out.write(segment);
    out.write(address);
  });
}

Result<int> segment_of(const RdmaRegister& region) {
  constexpr std::size_t kIdOffset = 10;
  HURRAY_ASSIGN(const DestinationKey key,
                decode_destination_key(RdmaTransport::SharedMemory, region.rkey));
  const Bytes& packed = key.packed_key;
  const int id = packed.size() < kIdOffset + sizeof(int)
                     ? -1
                     : static_cast<int>(load_le<std::uint32_t>(&packed[kIdOffset]));
  HURRAY_EXPECT(packed == packed_key_of(id, region.remote_address), Unsupported, "the packed key",
                "that of a System V segment at remote_addr", "another");
  return id;
}

Result<shmid_ds> state_of(int segment) {
  shmid_ds state = {};
  HURRAY_EXPECT(shmctl(segment, IPC_STAT, &state) == 0, Refused, "the segment",
                "one that this process may use", "another");
  return state;
}

// Gives whether we alone have it attached. Nobody can attach it for writing later.
Result<bool> close_to_writers(int segment) {
  HURRAY_ASSIGN(shmid_ds state, state_of(segment));
  state.shm_perm.mode = kOwnerReads;
  if (shmctl(segment, IPC_SET, &state) != 0) return os::system_error("close a segment");
  HURRAY_ASSIGN(state, state_of(segment));
  return state.shm_nattch == 1;
}

// The segment, which must be open to writers and less than a page longer than `size`.
Result<Buffer> attach(int segment, std::size_t size, const Quota::Share& share = {}) {
  void* start = shmat(segment, nullptr, 0);
  if (start == MAP_FAILED) return os::system_error("attach a segment");
  std::unique_ptr<void, int (*)(const void*)> attached(start, shmdt);

  // Only while it is attached does the id go on naming the same segment.
  HURRAY_ASSIGN(const shmid_ds state, state_of(segment));
  const std::size_t whole = state.shm_segsz;
  HURRAY_EXPECT(
      whole >= size && whole - size < os::page_size() && (state.shm_perm.mode & S_IWUSR) != 0,
      Refused, "the segment", cat("an open one of ", size, " bytes"), "another");

  const auto owner = std::make_shared<std::pair<Quota::Share, Reservation>>(share, whole);
  const Reservation& room = owner->second;
  if (!room.is_made() ||
      mremap(start, whole, whole, MREMAP_MAYMOVE | MREMAP_FIXED, room.region()) == MAP_FAILED) {
    return os::system_error("attach a segment");
  }
  std::ignore = attached.release();  // The end of the reservation detaches it.
  return Buffer::borrow_writable({room.region(), size}, owner);
}

class SegmentSource final : public Source {
 public:
  explicit SegmentSource(std::vector<Buffer> buffers)
      : Source(RdmaTransport::SharedMemory, std::move(buffers)) {}

  Status start(const RdmaRegister& destination) override {
    HURRAY_ASSIGN(const int segment, segment_of(destination));
    HURRAY_ASSIGN(region_, attach(segment, length()));
    HURRAY_EXPECT(std::ranges::equal(region_.bytes().last(sizeof(Token)), token()), Refused,
                  "the region", "one that the peer has marked with our token", "another");
    unwritten_ = region_.writable_bytes();
    return {};
  }

  // A huge page at a time, since the copy holds up the connection's thread.
  Result<Advance> advance() override {
    const MutableByteSpan page = unwritten_.first(std::min(unwritten_.size(), kHugePageSize));
    if (page.size() == kHugePageSize) make_huge_page(page.data());
    unwritten_ = unwritten_.subspan(read(page));
    return Advance{.bytes = page.size(), .is_done = unwritten_.empty()};
  }

 private:
  Buffer region_;
  MutableByteSpan unwritten_;
};

class SegmentDestination final : public RdmaDestination {
 public:
  SegmentDestination(int segment, Buffer region, const Token& token)
      : segment_(segment), region_(std::move(region)), token_(token) {
    std::ranges::copy(token, region_.writable_bytes().last(token.size()).begin());
  }

  RdmaRegister registration() const override {
    const auto address = reinterpret_cast<std::uintptr_t>(region_.address());
    const DestinationKey key{packed_key_of(segment_, address)};
    return {address, region_.size(), encode_key(RdmaTransport::SharedMemory, key)};
  }

  Result<Advance> advance() override { return Advance{}; }

  Result<Buffer> close() override {
    HURRAY_ASSIGN(const bool is_ours_alone, close_to_writers(segment_));
    if (!is_ours_alone) {  // The peer could go on writing, after the tensor has been validated.
      HURRAY_ASSIGN(Buffer copy, Buffer::allocate_uninitialized(region_.size(), kPageAlignment));
      std::ranges::copy(region_.bytes(), copy.writable_bytes().begin());
      region_ = std::move(copy);
    }
    HURRAY_TRY(check_token_is_gone(token_, region_.bytes()));
    return region_;
  }

 private:
  int segment_;
  Buffer region_;
  Token token_;
};

class SharedMemoryPlane final : public DataPlane {
 public:
  Result<std::unique_ptr<RdmaSource>> source(std::vector<Buffer> buffers) override {
    auto made = std::make_unique<SegmentSource>(std::move(buffers));
    HURRAY_TRY(check_length(made->length()));
    return made;
  }

  Result<std::unique_ptr<RdmaDestination>> destination(const RdmaRegister& source) override {
    HURRAY_ASSIGN(const Token token, decode_source_key(RdmaTransport::SharedMemory, source));
    HURRAY_ASSIGN(const Quota::Share share, segments.take());
    const int segment = shmget(IPC_PRIVATE, source.length, kOwnerWrites);
    if (segment == -1) return os::system_error("create a segment");
    Result<Buffer> region = attach(segment, source.length, share);
    shmctl(segment, IPC_RMID, nullptr);  // Linux keeps it, and its id, while it is attached.
    HURRAY_TRY(region);
    return std::make_unique<SegmentDestination>(segment, std::move(*region), token);
  }
};

}  // namespace
}  // namespace ucx

Result<UcxPlane> open_shared_memory_plane() {
  return UcxPlane{std::make_shared<ucx::SharedMemoryPlane>()};
}

}  // namespace hurray::net
