// Binding members to their head, and the rules that span them (layouts/composite.md).
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// The most heads that may enclose a tensor.
inline constexpr std::size_t kMaxCompositeDepth = 8;

/// Turns tensors in write order, heads and members alike, into whole tensors. It looks only at
/// descriptors, which must each have passed validate(), and allocates nothing from a member count.
class CompositeAssembler {
 public:
  /// Takes the next tensor, which has no members yet. Gives the top-level tensor that it
  /// completes, if any.
  Result<std::optional<Tensor>> push(Tensor tensor);

  /// Whether a composite is waiting for members.
  bool is_open() const { return !open_.empty(); }

  /// Call at the end of the input: fails if a composite is torn.
  Status finish() const;

 private:
  std::vector<Tensor> open_;
};

/// A partition of `shards`, each with a shard section that names the same parent shape. Quantized
/// shards are decoded to `type`, which all others must have.
Result<Tensor> make_partition(ElementType type, std::vector<Tensor> shards);

/// An overlay of `corrections` on `base`. A correction with no shard section spans the whole base.
/// The shard and member sections are filled in.
Result<Tensor> make_overlay(ElementType type, CombineOp op, Tensor base,
                            std::vector<Tensor> corrections);

/// A group of unrelated tensors.
Result<Tensor> make_group(std::vector<Tensor> members);

}  // namespace hurray
