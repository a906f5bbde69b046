// A paged KV cache of shape [tokens, heads, head_dim] (layouts/block-paged.md).
// Buffers: page_pool, block_table, seq_ptr.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// Whether a cache holds attention's keys, its values, or both.
enum class KvRole : std::uint8_t { Key = 0x00, Value = 0x01, Fused = 0x02 };
/// The type of the entries of block_table and seq_ptr.
enum class PageIndexType : std::uint8_t { UInt32 = 0x00, UInt64 = 0x01 };

/// @{
/// The value as messages and the inspector print it.
std::string name(KvRole role);
std::string name(PageIndexType type);
/// @}

/// The `layer_index` of a cache that belongs to no one layer.
inline constexpr std::uint32_t kNoLayer = UINT32_MAX;

/// The number of tokens in each sequence.
using SequenceLengths = std::vector<std::uint64_t>;

/// Sequences of tokens that lie in pages of a shared pool, in any order.
struct BlockPaged {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::BlockPaged;

  std::uint32_t page_size = 16;          ///< The tokens in a page: at least 1.
  std::uint64_t num_pages = 0;           ///< In the pool, used or not.
  std::uint32_t paged_axis = 0;          ///< The token axis, which must be 0.
  std::uint32_t num_seqs = 0;            ///< seq_ptr has one entry more.
  KvRole kv_role = KvRole::Fused;        ///< It does not affect addressing.
  std::uint32_t layer_index = kNoLayer;  ///< Of the model. It does not affect addressing.
  PageIndexType index_type = PageIndexType::UInt32;  ///< `block_table_index_type` on the wire.

  /// @name What every layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;

  static std::size_t buffer_count(std::size_t /*rank*/) { return 3; }
  /// @}

  /// Token slots in the pool. Per-block quantization has one scale for each.
  Checked slots() const { return Checked(num_pages) * page_size; }
  /// The elements in page_pool: a value for each slot, head and dimension.
  Checked pool_elements(const Shape& shape) const;

  /// A lower bound for block_table, whose length is in seq_ptr, and the size of seq_ptr.
  Result<BufferSizes> index_sizes(const Shape& shape) const;

  /// Scans buffers of at least those sizes. What follows may be called once this has succeeded,
  /// while the two index arrays do not change.
  Status check(const Shape& shape, BufferSpans buffers) const;

  /// The tokens that a sequence's pages have room for.
  std::uint64_t capacity(BufferSpans buffers, std::uint32_t sequence) const;

  /// The pool slot of a token below the sequence's capacity.
  std::uint64_t slot(BufferSpans buffers, std::uint32_t sequence, std::uint64_t token) const;

  /// The element offset of a slot's head and dimension.
  static std::int64_t offset(const Shape& shape, std::uint64_t slot, std::uint64_t head,
                             std::uint64_t dim);

  /// Checks `given` against the pages, or without it deduces the lengths. Nothing on the wire holds
  /// them, so that works only for one sequence or for full pages (ruling paged-tokens).
  Result<SequenceLengths> sequence_lengths(const Shape& shape, BufferSpans buffers,
                                           const std::optional<SequenceLengths>& given) const;

  /// The bytes in an entry of block_table or seq_ptr.
  std::uint32_t index_width() const { return index_type == PageIndexType::UInt32 ? 4 : 8; }

  friend bool operator==(const BlockPaged&, const BlockPaged&) = default;
};

}  // namespace hurray
