// The entries that a new sparse tensor is to store: the elements of any tensor that are not zero.
#pragma once

#include "fast/stored_entries.hpp"

namespace hurray::kernels {

/// The code that stands for zero at each index of a quantized tensor.
class ZeroCodes {
 public:
  /// False if some zero point is no code.
  bool find(const View::Source& source);

  /// In cells. Null if zero bits stand for zero, as they do unless find() has shown otherwise.
  const Input* cells() const { return input_ ? &*input_ : nullptr; }

 private:
  Scratch<std::uint8_t> cells_;
  std::optional<Input> input_;
};

class EntryList {
 public:
  /// The entries of a sparse `source`, or the elements of any other, in cells of `width` bits as
  /// `input` gives them. `zeros` is what ZeroCodes gives.
  EntryList(const Execution& execution, const View::Source& source, const Input& input,
            std::uint32_t width, const Input* zeros);

  /// Whole indices that we have written, in any order, and their cells.
  EntryList(const Execution& execution, Shape shape, const Input& cells, StoredIndices indices);

  /// The dimensions by which the entries are sorted, or none if they are in no order.
  const Axes& order() const { return order_; }

  /// Leaves out those that stand for zero. False if `visit` is, or a step refused, or the caller
  /// was asked to stop.
  bool for_each(StripVisitor visit) const;

 private:
  bool for_each_entry(StripVisitor visit) const;
  bool for_each_element(StripVisitor visit) const;

  const Execution& execution_;
  Shape shape_;
  const Input& input_;
  const Input* zeros_ = nullptr;
  std::uint32_t width_ = 0;  // 0 if no entry stands for zero.
  Axes order_;
  std::optional<StoredIndices> indices_;
};

}  // namespace hurray::kernels
