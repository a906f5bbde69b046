// Where an element lies, for readers that do not know the layout until they run.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <variant>

#include "hurray/layout/layout.hpp"

namespace hurray {

/// The offset of the element at `index`, which is inside `shape`. The layout is a dense one.
inline std::int64_t dense_offset(const Layout& layout, const Shape& shape, const Index& index) {
  return std::visit(
      [&]<typename L>(const L& fields) -> std::int64_t {
        if constexpr (DenseLayout<L>) return fields.offset(shape, index);
        return 0;
      },
      layout);
}

/// The tokens of a paged tensor, counted through its sequences, one after another.
class PagedTokens {
 public:
  PagedTokens(const BlockPaged& layout, SequenceLengths lengths)
      : layout_(layout), ends_(std::move(lengths)) {
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  }

  /// `spans` hold the index arrays, which have been checked.
  std::uint64_t slot(BufferSpans spans, std::uint64_t token) const {
    const auto sequence = std::ranges::upper_bound(ends_, token);
    const std::uint64_t first = sequence == ends_.begin() ? 0 : *(sequence - 1);
    return layout_.slot(spans, static_cast<std::uint32_t>(sequence - ends_.begin()), token - first);
  }

 private:
  BlockPaged layout_;
  SequenceLengths ends_;
};

}  // namespace hurray
