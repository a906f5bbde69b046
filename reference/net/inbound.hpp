// One tensor or composite on its way in: the Ordering Invariant, from the receiver's side.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hurray/net/data_plane.hpp"
#include "hurray/net/options.hpp"
#include "hurray/tensor/composite.hpp"
#include "net/budget.hpp"
#include "stream/buffer_pool.hpp"

namespace hurray::net {

class Inbound {
 public:
  /// `options` outlive it, and so does `pool`, if there is one. Buffers get at least `alignment`.
  Inbound(const Options& options, std::shared_ptr<MemoryBudget> budget,
          std::uint32_t alignment = kMinAlignment, io::BufferPool* pool = nullptr)
      : options_(options),
        lease_(budget),
        copies_lease_(std::move(budget)),
        alignment_(alignment),
        pool_(pool) {}

  /// Takes a descriptor. Its one buffer may be given as `target`.
  Status begin(Descriptor descriptor, std::uint64_t total, std::optional<Buffer> target = {});

  /// Checks a frame before any of its data is read. The first one allocates the buffers.
  Status begin_frame(std::uint64_t offset, std::uint64_t size);

  /// The rest of the buffer that is being filled. Only within a frame that has been checked.
  MutableByteSpan space() const;
  void advance(std::size_t count);

  /// Checks the source's RDMA_REGISTER. Frames are expected still, until await_write().
  Status take_offer(const RdmaRegister& source);
  Result<std::unique_ptr<RdmaDestination>> make_destination(DataPlane& plane,
                                                            const RdmaRegister& source);
  void await_write(std::unique_ptr<RdmaDestination> destination) {
    destination_ = std::move(destination);
  }

  /// Null unless a write is awaited.
  RdmaDestination* destination() const { return destination_.get(); }

  /// Takes TENSOR_DATA_END. Gives the validated top-level tensor, if that completes it.
  Result<std::optional<Tensor>> end();

  /// Why the input may not end here.
  Error torn() const;

 private:
  std::uint32_t alignment_of(const BufferHandle& handle) const;
  Result<Buffer> allocate(const BufferHandle& handle);
  Status allocate_for_frames();
  bool may_copy_out() const;
  Status take_written();

  const Options& options_;
  Lease lease_;
  Lease copies_lease_;  // For buffers that are copied out of a written region.
  std::uint32_t alignment_;
  io::BufferPool* pool_;
  CompositeAssembler assembler_;
  std::optional<Tensor> whole_;  // Once the last descriptor has come.
  std::vector<Buffer> buffers_;  // Those of all its parts, in the order of their arrival.
  std::uint64_t tensors_ = 0;
  std::uint64_t bytes_ = 0;

  bool open_ = false;                      // Between a descriptor and its end.
  std::vector<MutableByteSpan> unfilled_;  // The last buffer first.
  Descriptor descriptor_;
  std::optional<Buffer> target_;
  bool has_begun_ = false;  // Whether a frame has come.
  bool is_offered_ = false;
  std::unique_ptr<RdmaDestination> destination_;
  std::uint64_t total_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace hurray::net
