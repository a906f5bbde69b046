// A parallel transfer on its way in: Shard Consistency, and reassembly.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "hurray/net/messages.hpp"
#include "net/budget.hpp"

namespace hurray::net {

/// The bytes for each index of axis 0, if the tensor's one buffer is just those rows in order.
std::optional<std::uint64_t> plain_row_size(const Descriptor& descriptor);

class ShardSet {
 public:
  /// The parent's buffer gets at least `alignment`.
  ShardSet(std::shared_ptr<MemoryBudget> budget, std::uint32_t alignment)
      : lease_(std::move(budget)), alignment_(alignment) {}

  /// Checks a shard against the others, and at the last one their cover. A shard of whole rows gets
  /// its part of the parent's buffer to be received into.
  Result<std::optional<Buffer>> announce(const TensorDescriptor& message);

  /// Takes a shard whose data has come. Gives the parent at the last one.
  Result<std::optional<Tensor>> complete(Tensor shard);

  bool is_started() const { return !announced_.empty(); }

 private:
  Status check(const TensorDescriptor& message) const;
  Result<std::optional<Buffer>> place(const Descriptor& shard);

  Lease lease_;
  std::uint32_t alignment_;
  std::uint32_t total_ = 0;
  std::set<std::uint32_t> indices_;
  std::vector<Tensor> announced_;  // Descriptors only.
  std::vector<Tensor> completed_;
  std::optional<Tensor> parent_;
  std::uint32_t placed_ = 0;
};

}  // namespace hurray::net
