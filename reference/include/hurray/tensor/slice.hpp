// Parts of a tensor: views that share its buffers, and shards.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hurray/tensor/view.hpp"

namespace hurray {

/// `count` indices along one dimension, from `start`, `step` apart. `step` may be negative or zero.
struct Range {
  std::uint64_t start = 0;  ///< The first index taken: with a negative step, the highest.
  std::uint64_t count = 0;  ///< The extent of the result.
  std::int64_t step = 1;    ///< In indices. Zero repeats one.
};

/// A strided view of a row-major, column-major or strided tensor, with one range for each
/// dimension. The elements are shared; the scales and zero points are copied if it has only some of
/// them. It fails where a view cannot be described: if a sub-byte element would start inside a
/// byte, or unless the range along a block axis is whole blocks in order, at least one of them
/// full.
Result<Tensor> slice(const Tensor& tensor, std::span<const Range> ranges);

/// A strided view whose dimension k is `tensor`'s dimension `axes[k]`. Nothing is copied,
/// so per-block parameters must stay in place: they do if the other axes keep their order.
Result<Tensor> transpose(const Tensor& tensor, std::span<const std::uint32_t> axes);

/// What is written or sent in place of `tensor`: one whose views (Tensor::is_view), those among its
/// members included, hold no byte but those of the elements that they address. Zero strides stay,
/// so that a broadcast stays small. Nothing if `tensor` is so already. A view on a device that is
/// not must be downloaded first.
Result<std::optional<Tensor>> compacted(const Tensor& tensor);

/// Row-major copies of up to `parts` slabs along `axis`, as even as may be, each with a shard
/// section. Block-quantized tensors are cut between blocks. The slabs of a tensor that is itself a
/// shard are placed in it, not in its parent.
Result<std::vector<Tensor>> split(const Tensor& tensor, std::uint32_t axis, std::uint64_t parts,
                                  const ViewOptions& options = {});

/// The row-major parent of shards that cover it exactly, in any order and any layouts, bit for bit.
/// Quantized shards must agree on their scheme and on the parameters that they share.
Result<Tensor> reassemble(std::span<const Tensor> shards, const ViewOptions& options = {});

}  // namespace hurray
