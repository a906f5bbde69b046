// A list of coordinates (layouts/coo.md). Buffers: values, indices.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

struct Coo {
  static constexpr LayoutTag tag = LayoutTag::Coo;

  std::uint64_t nnz = 0;
  bool is_sorted = false;

  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  static Status validate(const Shape& shape);

  static std::size_t buffer_count(std::size_t /*rank*/) { return 2; }
  Result<BufferSizes> index_sizes(const Shape& shape) const;
  Status check(const Shape& shape, BufferSpans buffers) const;

  /// The entries' positions, in the lexicographic order of their indices. Empty if `is_sorted`.
  Result<std::vector<std::uint64_t>> sorted_positions(const Shape& shape,
                                                      BufferSpans buffers) const;

  /// A binary search. `sorted` is what sorted_positions() gave.
  std::optional<std::uint64_t> find(const Shape& shape, BufferSpans buffers, const Index& index,
                                    std::span<const std::uint64_t> sorted) const;
  Status for_each(const Shape& shape, BufferSpans buffers, EntryVisitor visit) const;

  static PerDimension<std::uint32_t> storage_order(std::size_t rank);
  static IndexArrays build(const Shape& shape, Coordinates coordinates);

  friend bool operator==(const Coo&, const Coo&) = default;
};

}  // namespace hurray
