#include "tensor/boxes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace hurray {
namespace {

struct Box {
  const std::uint64_t* offset;
  const std::uint64_t* extent;
  std::size_t member;

  std::uint64_t begin(std::size_t axis) const { return offset[axis]; }
  std::uint64_t end(std::size_t axis) const { return offset[axis] + extent[axis]; }
};

using Boxes = std::span<Box>;

void sort_along(Boxes boxes, std::size_t axis) {
  std::sort(boxes.begin(), boxes.end(),
            [axis](const Box& a, const Box& b) { return a.begin(axis) < b.begin(axis); });
}

// Cuts `boxes` at every plane across `axis` that passes through none of them.
std::vector<Boxes> cut_along(Boxes boxes, std::size_t axis) {
  sort_along(boxes, axis);
  std::vector<Boxes> parts;
  std::size_t first = 0;
  std::uint64_t reach = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    if (i > 0 && boxes[i].begin(axis) >= reach) {
      parts.push_back(boxes.subspan(first, i - first));
      first = i;
    }
    reach = std::max(reach, boxes[i].end(axis));
  }
  parts.push_back(boxes.subspan(first));
  return parts;
}

bool overlap(const Box& a, const Box& b, std::size_t rank) {
  for (std::size_t k = 0; k < rank; ++k) {
    if (a.begin(k) >= b.end(k) || b.begin(k) >= a.end(k)) return false;
  }
  return true;
}

// For boxes that no plane separates, such as a pinwheel: each against those that start inside it.
Status check_pairs(Boxes boxes, std::size_t rank) {
  if (rank > 0) sort_along(boxes, 0);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    for (std::size_t j = i + 1; j < boxes.size(); ++j) {
      if (rank > 0 && boxes[j].begin(0) >= boxes[i].end(0)) break;
      const auto [first, second] = std::minmax(boxes[i].member, boxes[j].member);
      HURRAY_REQUIRE(!overlap(boxes[i], boxes[j], rank), "partition.overlap"_clause,
                     InvalidComposite, cat("the box of member ", second),
                     "one that shares no index with another",
                     cat("partly in member ", first, "'s"));
    }
  }
  return {};
}

// Boxes on two sides of a plane cannot overlap, so a grid falls apart after one sort for each axis.
Status check_disjoint(Boxes all, std::size_t rank) {
  std::vector<Boxes> pending = {all};
  while (!pending.empty()) {
    const Boxes boxes = pending.back();
    pending.pop_back();
    if (boxes.size() < 2) continue;
    std::vector<Boxes> parts;
    for (std::size_t axis = 0; axis < rank && parts.size() < 2; ++axis) {
      parts = cut_along(boxes, axis);
    }
    if (parts.size() < 2) {
      HURRAY_TRY(check_pairs(boxes, rank));
    } else {
      pending.insert(pending.end(), parts.begin(), parts.end());
    }
  }
  return {};
}

}  // namespace

Status check_exact_cover(const Shape& shape, std::span<const Tensor> shards) {
  HURRAY_ASSIGN(const std::uint64_t total, element_count(shape));
  std::vector<Box> boxes;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Descriptor& shard = shards[i].descriptor;
    if (!is_empty(shard.shape))
      boxes.push_back({shard.shard->offset.data(), shard.shape.data(), i});
  }
  HURRAY_TRY(check_disjoint(boxes, shape.size()));

  // Disjoint boxes inside the parent cover it exactly when their volumes add up to its own.
  std::uint64_t covered = 0;
  for (const Tensor& shard : shards) covered += *element_count(shard.descriptor.shape);
  HURRAY_REQUIRE(covered == total, "partition.gap"_clause, InvalidComposite,
                 "the number of elements that the members cover", total, covered);
  return {};
}

std::optional<Index> to_local(const Descriptor& shard, const Index& index) {
  Index local = index;
  for (std::size_t k = 0; k < local.size(); ++k) {
    local[k] -= shard.shard->offset[k];  // Wraps to a huge value before the box's start.
    if (local[k] >= shard.shape[k]) return std::nullopt;
  }
  return local;
}

Index to_parent(const Descriptor& shard, Index index) {
  for (std::size_t k = 0; k < index.size(); ++k) index[k] += shard.shard->offset[k];
  return index;
}

}  // namespace hurray
