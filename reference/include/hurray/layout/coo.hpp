// A list of coordinates (layouts/coo.md). Buffers: values, indices.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// A sparse tensor of any rank that stores the whole index of each entry.
struct Coo {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Coo;

  std::uint64_t nnz = 0;   ///< The stored entries, which may include zeros.
  bool is_sorted = false;  ///< A promise that the indices are in lexicographic order.

  /// @name What every sparse layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  static Status validate(const Shape& shape);

  static std::size_t buffer_count(std::size_t /*rank*/) { return 2; }
  Result<BufferSizes> index_sizes(const Shape& shape) const;
  Status check(const Shape& shape, BufferSpans buffers) const;
  /// @}

  /// The entries' positions, in the lexicographic order of their indices. Empty if they are in
  /// that order already, or `is_sorted` says so.
  Result<std::vector<std::uint64_t>> sorted_positions(const Shape& shape,
                                                      BufferSpans buffers) const;

  /// A binary search. `sorted` is what sorted_positions() gave.
  std::optional<std::uint64_t> find(const Shape& shape, BufferSpans buffers, const Index& index,
                                    std::span<const std::uint64_t> sorted) const;
  /// @name What every sparse layout has
  /// layout/common.hpp describes these.
  /// @{
  Status for_each(const Shape& shape, BufferSpans buffers, EntryVisitor visit) const;

  static PerDimension<std::uint32_t> storage_order(std::size_t rank);
  static IndexArrays build(const Shape& shape, Coordinates coordinates);
  /// @}

  friend bool operator==(const Coo&, const Coo&) = default;
};

}  // namespace hurray
