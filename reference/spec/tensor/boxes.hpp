// The boxes that shards take up in their parent (layouts/composite.md).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// Positions in a list of shards.
using Members = SmallVector<std::size_t, 8>;

/// Finds the shards at a place without a pass over them all: a k-d tree over the boxes' corners.
/// Each shard has a valid shard section. Empty boxes are ignored (ruling composite-edges).
class BoxTree {
 public:
  static Result<BoxTree> of(std::span<const Tensor> shards, std::size_t rank);

  /// The shards, in order, that share an index with the box of `shape` at `offset`.
  Members overlapping(const Index& offset, const Shape& shape) const;

  /// The shards, in order, that hold `index`.
  Members containing(const Index& index) const { return overlapping(index, Shape(rank_, 1)); }

 private:
  // Nodes are in pre-order. A leaf is one shard, and any other node has two children.
  struct Node {
    std::size_t shard;
    std::size_t after;  // The next node that is not below this one.
  };

  Status add(std::span<std::size_t> shards, const std::vector<std::uint64_t>& corners,
             std::size_t coordinate);

  std::size_t rank_ = 0;
  std::vector<Node> nodes_;
  std::vector<std::uint64_t> bounds_;  // For each node: where its boxes begin, then where they end.
};

/// Fails if two shards share an index or some index is in none. Each has a valid shard section
/// whose parent is `shape`.
Status check_exact_cover(const Shape& shape, std::span<const Tensor> shards);

/// `index` of the parent as an index of `shard`, if its box holds it.
std::optional<Index> to_local(const Descriptor& shard, const Index& index);

/// An index of `shard` as an index of its parent.
Index to_parent(const Descriptor& shard, Index index);

}  // namespace hurray
