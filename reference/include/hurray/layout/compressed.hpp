// CSR and CSC, which differ only in the axis that they compress (layouts/csr.md, layouts/csc.md).
// Buffers: values, the other axis's indices, pointers.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// A sparse matrix whose entries are grouped by their index along `MajorAxis`. Use Csr or Csc.
template <std::uint32_t MajorAxis>
struct Compressed {
  /// Its byte in the header.
  static constexpr LayoutTag tag = MajorAxis == 0 ? LayoutTag::Csr : LayoutTag::Csc;

  std::uint64_t nnz = 0;  ///< The stored entries, which may include zeros.

  /// @name What every sparse layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  static Status validate(const Shape& shape);

  static std::size_t buffer_count(std::size_t /*rank*/) { return 3; }
  Result<BufferSizes> index_sizes(const Shape& shape) const;
  Status check(const Shape& shape, BufferSpans buffers) const;
  static std::optional<std::uint64_t> find(const Shape& shape, BufferSpans buffers,
                                           const Index& index);
  static Status for_each(const Shape& shape, BufferSpans buffers, EntryVisitor visit);

  static PerDimension<std::uint32_t> storage_order(std::size_t /*rank*/) {
    return {MajorAxis, 1 - MajorAxis};
  }
  static IndexArrays build(const Shape& shape, Coordinates coordinates);
  /// @}

  friend bool operator==(const Compressed&, const Compressed&) = default;
};

/// Compressed sparse rows. Buffers: values, col_indices, row_ptr.
using Csr = Compressed<0>;
/// Compressed sparse columns. Buffers: values, row_indices, col_ptr.
using Csc = Compressed<1>;

extern template struct Compressed<0>;
extern template struct Compressed<1>;

}  // namespace hurray
