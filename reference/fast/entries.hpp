// A tensor as a list of entries, a strip of them at a time: the form in which a sparse layout meets
// any other.
#pragma once

#include <vector>

#include "fast/values.hpp"
#include "layout/sorted_slices.hpp"

namespace hurray::kernels {

/// Entry `i` has cell `i` and the index `coordinates[k][i]`, which is inside the shape.
struct EntryStrip {
  std::size_t count = 0;
  const std::uint8_t* cells = nullptr;
  PerDimension<std::ptrdiff_t*> coordinates = {};
};

/// Where a sparse tensor's indices are. Another thread may change them at any time.
struct StoredIndices {
  std::size_t count;

  /// Either each entry's whole index, as COO has it,
  ByteSpan list = {};

  /// or pointers and coordinates for each level of a tree. The top level of CSR and CSC has
  /// neither.
  std::vector<SortedSlices> levels = {};
};

class EntryList {
 public:
  /// The entries of a sparse `source`, or the elements of any other, in cells of `width` bits as
  /// `input` gives them.
  EntryList(const Execution& execution, const View::Source& source, const Input& input,
            std::uint32_t width);

  /// Whole indices that we have written, and their cells.
  EntryList(const Execution& execution, Shape shape, const Input& cells, StoredIndices indices);

  /// The dimensions by which the entries are sorted, or none if they are in no order.
  const Axes& order() const { return order_; }

  using Visitor = FunctionRef<bool(const EntryStrip&)>;

  /// Leaves out those that are all zero bits. False if `visit` is, or a step refused, or the caller
  /// was asked to stop. With `only_axis`, the other coordinates may be missing.
  bool for_each(Visitor visit, std::optional<std::uint32_t> only_axis = {}) const;

 private:
  bool load_list(std::size_t first, std::span<const std::ptrdiff_t> places,
                 const EntryStrip& strip) const;
  bool load_tree(std::size_t first, std::span<const std::ptrdiff_t> nodes, std::uint32_t top,
                 PerDimension<std::size_t>& slices, const EntryStrip& strip) const;
  bool for_each_stored(Visitor visit, std::optional<std::uint32_t> only_axis) const;
  bool for_each_element(Visitor visit) const;

  const Execution& execution_;
  Shape shape_;
  const Input& input_;
  std::uint32_t width_;
  Axes order_;
  std::optional<StoredIndices> indices_;
};

}  // namespace hurray::kernels
