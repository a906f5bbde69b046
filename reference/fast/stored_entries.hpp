// The entries that a sparse tensor stores inside a box, found by searching its sorted indices.
#pragma once

#include "fast/entry_strip.hpp"
#include "layout/sorted_slices.hpp"

namespace hurray::kernels {

/// Where a sparse tensor's indices are. Another thread may change them at any time.
struct StoredIndices {
  std::size_t count;

  /// The dimensions by which the entries are sorted, the most significant first.
  Axes order;

  /// Either each entry's whole index, as COO has it,
  ByteSpan list = {};

  /// or pointers and coordinates for each level of a tree. The top level of CSR and CSC has
  /// neither.
  std::vector<SortedSlices> levels = {};

  /// For a list that is out of order, the positions that would sort it. Only a search needs them.
  std::span<const std::uint64_t> sorted = {};
};

/// Those of a sparse `source`.
StoredIndices stored_indices(const View::Source& source);

/// Visits the entries inside `box` of a tensor of `shape`, with their indices in the box and with
/// the cells that `input` gives for that box. Those of a whole tensor come as they are stored. The
/// box has elements, and none twice. False if `visit` is, or a step refused, or the indices have
/// changed, or the caller was asked to stop.
bool for_each_stored(const Simd& simd, const StoredIndices& indices, const Shape& shape,
                     const Box& box, const Input& input, StripVisitor visit);

/// Writes a cell for each entry of a sparse `source` to `out`, in the order of the entries: the one
/// that `cells_of` makes of what `input` gives. False also if that is null.
bool map_stored(const Simd& simd, const View::Source& source, const Input& input, const Memory& out,
                FunctionRef<const std::uint8_t*(const EntryStrip&)> cells_of);

}  // namespace hurray::kernels
