// Counts the memory that transfers hold, across threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "hurray/io/options.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::net {

class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t limit) : limit_(limit) {}

  std::uint64_t used() const { return used_; }
  std::uint64_t left() const { return limit_ - used_; }

  Status take(std::uint64_t size) {
    std::uint64_t used = used_;
    do {
      HURRAY_REQUIRE(size <= limit_ - used, "limits.resource"_clause, LimitExceeded,
                     "the memory needed",
                     cat("at most the ", limit_ - used, " bytes that memory_limit leaves"), size);
    } while (!used_.compare_exchange_weak(used, used + size));
    return {};
  }

  void give_back(std::uint64_t size) { used_ -= size; }

 private:
  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
};

/// A part of a budget, given back when the lease ends.
class Lease {
 public:
  explicit Lease(std::shared_ptr<MemoryBudget> budget) : budget_(std::move(budget)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { shrink_to(0); }

  std::uint64_t size() const { return size_; }
  std::uint64_t room() const { return budget_->left(); }

  Status grow(std::uint64_t size) {
    HURRAY_TRY(budget_->take(size));
    size_ += size;
    return {};
  }

  void shrink_to(std::uint64_t size) {
    if (size < size_) budget_->give_back(std::exchange(size_, size) - size);
  }

 private:
  std::shared_ptr<MemoryBudget> budget_;
  std::uint64_t size_ = 0;
};

/// The bytes in the buffers of a tensor and its members.
inline std::uint64_t data_size(const Tensor& tensor) {
  std::uint64_t size = 0;
  for (const Buffer& buffer : tensor.buffers) size += buffer.size();
  for (const Tensor& member : tensor.members) size += data_size(member);
  return size;
}

inline bool is_on_a_device(const Tensor& tensor) {
  return !std::ranges::all_of(tensor.buffers, &Buffer::is_host) ||
         std::ranges::any_of(tensor.members, is_on_a_device);
}

/// What a buffer for a device or for RDMA declares (handle.page-alignment).
inline constexpr std::uint32_t kPageAlignment = 4096;

/// We register only host memory, so no other tensor goes by RDMA (rdma.destination-device).
inline bool is_for_the_cpu(const Descriptor& descriptor) {
  return std::ranges::all_of(
      descriptor.buffers, [](const BufferHandle& handle) { return handle.device == Device::Cpu; });
}

/// What a tensor costs beyond its data, so that empty and over-aligned ones are not free.
inline std::uint64_t overhead(const Descriptor& descriptor) {
  std::uint64_t size = sizeof(Tensor) + encoded_size(descriptor);
  for (const BufferHandle& handle : descriptor.buffers) {
    size += sizeof(Buffer) + std::min<std::uint64_t>(handle.alignment, kMaxAlignment);
  }
  return size;
}

}  // namespace hurray::net
