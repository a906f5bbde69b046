#include "tensor/boxes.hpp"

#include <algorithm>

#include "hurray/core/stop.hpp"

namespace hurray {
namespace {

// Puts the shards with a lower `key` before those with a higher one, as evenly as keeps equal keys
// together, and gives the number in front. Zero if all the keys are equal.
template <typename Key>
std::size_t part_by(std::span<std::size_t> shards, Key key) {
  std::ranges::nth_element(shards, shards.begin() + std::ssize(shards) / 2, {}, key);
  const std::uint64_t median = key(shards[shards.size() / 2]);
  auto back =
      std::partition(shards.begin(), shards.end(), [&](std::size_t s) { return key(s) < median; });
  if (back == shards.begin()) {
    back = std::partition(shards.begin(), shards.end(),
                          [&](std::size_t s) { return key(s) == median; });
  }
  return back == shards.end() ? 0 : static_cast<std::size_t>(back - shards.begin());
}

}  // namespace

Result<BoxTree> BoxTree::of(std::span<const Tensor> shards, std::size_t rank) {
  std::vector<std::size_t> filled;
  std::vector<std::uint64_t> corners;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Descriptor& shard = shards[i].descriptor;
    const Index end = to_parent(shard, shard.shape);
    corners.insert(corners.end(), shard.shard->offset.begin(), shard.shard->offset.end());
    corners.insert(corners.end(), end.begin(), end.end());
    if (!is_empty(shard.shape)) filled.push_back(i);
  }
  BoxTree tree;
  tree.rank_ = rank;
  if (!filled.empty()) HURRAY_TRY(tree.add(filled, corners, 0));
  return tree;
}

Status BoxTree::add(std::span<std::size_t> shards, const std::vector<std::uint64_t>& corners,
                    std::size_t coordinate) {
  HURRAY_TRY(poll_stop(shards.size()));
  const std::size_t coordinates = 2 * rank_;
  const std::size_t node = nodes_.size();
  nodes_.push_back({shards[0], node + 1});
  for (std::size_t c = 0; c < coordinates; ++c)
    bounds_.push_back(corners[shards[0] * coordinates + c]);
  if (shards.size() == 1) return {};

  // The coordinates take turns, except for those that all the boxes share.
  std::size_t front = 0;
  for (std::size_t tried = 0; front == 0 && tried < coordinates; ++tried) {
    front = part_by(shards, [&](std::size_t s) { return corners[s * coordinates + coordinate]; });
    coordinate = (coordinate + 1) % coordinates;
  }
  if (front == 0) front = shards.size() / 2;
  for (const std::span<std::size_t> part : {shards.first(front), shards.subspan(front)}) {
    const std::size_t child = nodes_.size();
    HURRAY_TRY(add(part, corners, coordinate));
    for (std::size_t c = 0; c < coordinates; ++c) {
      std::uint64_t& own = bounds_[node * coordinates + c];
      const std::uint64_t theirs = bounds_[child * coordinates + c];
      own = c < rank_ ? std::min(own, theirs) : std::max(own, theirs);
    }
  }
  nodes_[node].after = nodes_.size();
  return {};
}

Members BoxTree::overlapping(const Index& offset, const Shape& shape) const {
  const auto meets = [&](std::size_t node) {
    const std::uint64_t* begin = bounds_.data() + node * 2 * rank_;
    const std::uint64_t* end = begin + rank_;
    for (std::size_t k = 0; k < rank_; ++k) {
      if (offset[k] >= end[k] || begin[k] >= offset[k] + shape[k]) return false;
    }
    return true;
  };
  Members found;
  for (std::size_t node = 0; node < nodes_.size();) {
    const bool met = meets(node);
    if (met && nodes_[node].after == node + 1) found.push_back(nodes_[node].shard);
    node = met ? node + 1 : nodes_[node].after;
  }
  std::sort(found.begin(), found.end());
  return found;
}

Status check_exact_cover(const Shape& shape, std::span<const Tensor> shards) {
  constexpr std::uint64_t kStepsToSearch = 64;
  HURRAY_ASSIGN(const std::uint64_t total, element_count(shape));
  HURRAY_ASSIGN(const BoxTree boxes, BoxTree::of(shards, shape.size()));
  for (const Tensor& tensor : shards) {
    HURRAY_TRY(poll_stop(kStepsToSearch));
    const Descriptor& shard = tensor.descriptor;
    if (is_empty(shard.shape)) continue;
    // The first box that meets another comes before all that it meets.
    const Members met = boxes.overlapping(shard.shard->offset, shard.shape);
    HURRAY_REQUIRE(met.size() == 1, "partition.overlap"_clause, InvalidComposite,
                   cat("the box of member ", met[1]), "one that shares no index with another",
                   cat("partly in member ", met[0], "'s"));
  }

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
