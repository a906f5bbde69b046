// Whether shards' boxes tile their parent (layouts/composite.md, Partition).
#pragma once

#include <span>

#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// Fails if two shards share an index or some index is in none. Each has a valid shard section
/// whose parent is `shape`. Empty boxes are ignored (ruling composite-edges).
Status check_exact_cover(const Shape& shape, std::span<const Tensor> shards);

/// `index` of the parent as an index of `shard`, if its box holds it.
std::optional<Index> to_local(const Descriptor& shard, const Index& index);

/// An index of `shard` as an index of its parent.
Index to_parent(const Descriptor& shard, Index index);

}  // namespace hurray
