#include "net/shards.hpp"

#include <algorithm>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/slice.hpp"
#include "stream/common.hpp"
#include "stream/outgoing.hpp"
#include "tensor/boxes.hpp"

namespace hurray::net {

std::optional<std::uint64_t> plain_row_size(const Descriptor& d) {
  if (!std::holds_alternative<RowMajor>(d.layout) || io::is_opaque(d) || d.quantization ||
      d.extension_type || d.buffers.size() != 1 || d.byte_offset != 0 || d.rank() == 0 ||
      is_empty(d.shape)) {
    return std::nullopt;
  }
  const Result<std::uint32_t> width = element_width(d);
  if (!width || *width % 8 != 0) return std::nullopt;
  const Result<std::uint64_t> size = (volume(d.shape) * (*width / 8)).size("");
  if (!size || *size != d.buffers[0].byte_size) return std::nullopt;
  return *size / d.shape[0];
}

Status ShardSet::check(const TensorDescriptor& message) const {
  const Descriptor& shard = message.descriptor;
  const Clause fields = "parallel.shard-fields"_clause;
  HURRAY_REQUIRE(shard.shard.has_value(), fields, InvalidShard, "the shard section", "one",
                 "missing");
  HURRAY_REQUIRE(message.total_shards <= kMaxShards, fields, InvalidShard, "total_shards",
                 cat("at most ", kMaxShards), message.total_shards);
  HURRAY_REQUIRE(!indices_.contains(message.shard_index), fields, InvalidShard,
                 cat("shard_index ", message.shard_index), "each index once", "repeated");
  HURRAY_REQUIRE(
      !shard.buffers.empty() && !is_dynamic(shard.shape) && !is_dynamic(shard.shard->parent_shape),
      fields, InvalidShard, "the shard", "a box of data", "composite or dynamic");
  if (!is_started()) return {};

  const Descriptor& first = announced_[0].descriptor;
  const Clause same = "parallel.consistent"_clause;
  HURRAY_REQUIRE(message.total_shards == total_, fields, InvalidShard, "total_shards", total_,
                 message.total_shards);
  HURRAY_REQUIRE(shard.shard->parent_shape == first.shard->parent_shape, same, InvalidShard,
                 "parent_shape", first.shard->parent_shape, shard.shard->parent_shape);
  HURRAY_REQUIRE(shard.type == first.type, same, InvalidShard, "type_tag", name(first.type),
                 name(shard.type));
  HURRAY_REQUIRE(layout_tag(shard.layout) == layout_tag(first.layout), same, InvalidShard,
                 "layout_tag", name(layout_tag(first.layout)), name(layout_tag(shard.layout)));
  return {};
}

Result<std::optional<Buffer>> ShardSet::announce(const TensorDescriptor& message) {
  HURRAY_TRY(check(message));
  total_ = message.total_shards;
  indices_.insert(message.shard_index);
  announced_.push_back({message.descriptor});
  if (announced_.size() == total_) {
    const Status cover = check_exact_cover(message.descriptor.shard->parent_shape, announced_);
    if (!cover) {
      return Error(ErrorKind::InvalidShard, "parallel.cover"_clause, cover.error().field(),
                   cover.error().expected(), cover.error().actual());
    }
  }
  return place(message.descriptor);
}

Result<std::optional<Buffer>> ShardSet::place(const Descriptor& shard) {
  const std::optional<std::uint64_t> row_size = plain_row_size(shard);
  const Shape& shape = shard.shard->parent_shape;
  if (!row_size || !std::equal(shape.begin() + 1, shape.end(), shard.shape.begin() + 1)) {
    return std::nullopt;
  }
  if (!parent_) {
    BufferHandle handle = shard.buffers[0];
    HURRAY_ASSIGN(handle.byte_size, (Checked(shape[0]) * *row_size).size("the parent's size"));
    handle.alignment = std::max(io::wanted_alignment(handle), alignment_);
    HURRAY_TRY(lease_.grow(handle.byte_size));
    HURRAY_ASSIGN(Buffer buffer,
                  Buffer::allocate_uninitialized(handle.byte_size, handle.alignment));
    parent_ =
        Tensor{{.type = shard.type, .shape = shape, .buffers = {handle}}, {std::move(buffer)}};
  }
  HURRAY_ASSIGN(Buffer part, parent_->buffers[0].slice(shard.shard->offset[0] * *row_size,
                                                       shard.buffers[0].byte_size));
  ++placed_;
  return std::optional(std::move(part));
}

Result<std::optional<Tensor>> ShardSet::complete(Tensor shard) {
  if (!parent_ || shard.buffers[0].owner() != parent_->buffers[0].owner()) {
    HURRAY_TRY(lease_.grow(data_size(shard)));
  }
  completed_.push_back(std::move(shard));
  if (completed_.size() < total_) return std::nullopt;
  if (placed_ == total_) return std::move(parent_);

  HURRAY_ASSIGN(Tensor parent, reassemble(completed_, {.memory_limit = lease_.room()}));
  for (std::size_t i = 0; i < parent.buffers.size(); ++i) {
    HURRAY_ASSIGN(parent.buffers[i],
                  RandomAccess(parent.buffers[i]).read(0, parent.buffers[i].size(), alignment_));
    BufferHandle& handle = parent.descriptor.buffers[i];
    handle.alignment = std::max(handle.alignment, alignment_);
    handle.device = completed_[0].descriptor.buffers[0].device;
  }
  return std::optional(std::move(parent));
}

}  // namespace hurray::net
