// Compressed sparse fibers (layouts/csf.md). Buffers: values, then pos and crd for each level.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// A sparse tensor of rank 3 or more, stored as a tree with a level for each dimension.
struct Csf {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Csf;

  std::uint64_t nnz = 0;                        ///< The stored entries, which may include zeros.
  PerDimension<std::uint32_t> mode_order = {};  ///< The dimension that each level stores.

  /// @name What every sparse layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;

  static std::size_t buffer_count(std::size_t rank) { return 2 * rank + 1; }
  /// @}

  /// Lower bounds: the inner levels' node counts are in the data, and check() holds them to it.
  Result<BufferSizes> index_sizes(const Shape& shape) const;
  /// @name What every sparse layout has
  /// layout/common.hpp describes these.
  /// @{
  Status check(const Shape& shape, BufferSpans buffers) const;
  std::optional<std::uint64_t> find(const Shape& shape, BufferSpans buffers,
                                    const Index& index) const;
  Status for_each(const Shape& shape, BufferSpans buffers, EntryVisitor visit) const;

  PerDimension<std::uint32_t> storage_order(std::size_t /*rank*/) const { return mode_order; }
  IndexArrays build(const Shape& shape, Coordinates coordinates) const;
  /// @}

  friend bool operator==(const Csf&, const Csf&) = default;
};

}  // namespace hurray
