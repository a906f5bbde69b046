// Checks and formulas that several layouts share.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// The extent of a layout that packs `shape` with no gaps.
Result<Extent> contiguous_extent(const Shape& shape);

/// Fails for rank 0, which most layouts cannot have.
Status require_not_scalar(const Shape& shape, LayoutTag tag);

/// Fails unless an array that has one entry for each dimension has `rank` of them.
Status require_per_dimension(const char* field, std::size_t entries, std::size_t rank,
                             Clause clause);

/// The offsets that `strides` reach over a shape with at least one element.
Result<Extent> strided_extent(const Shape& shape, const Strides& strides);

std::int64_t strided_offset(const Strides& strides, const Index& index);

/// Whether the strides are positive and fill their extent with no gap or overlap.
bool strides_are_dense(const Shape& shape, const Strides& strides);

}  // namespace hurray
