// Shapes, strides and logical indices (data-model.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hurray/core/checked.hpp"
#include "hurray/core/function_ref.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/small_vector.hpp"

namespace hurray {

/// The most dimensions that a tensor may have (shape.rank-range).
inline constexpr std::size_t kMaxRank = 64;

/// The extent of a dimension that is not known yet.
inline constexpr std::uint64_t kDynamic = UINT64_MAX;

/// One value for each dimension.
template <typename T>
using PerDimension = SmallVector<T, 8>;

/// The extents, in logical elements. It is empty for a scalar, and an extent may be kDynamic.
using Shape = PerDimension<std::uint64_t>;
/// One element's coordinates, each counted from 0.
using Index = PerDimension<std::uint64_t>;
/// The signed distance from one index to the next, in elements and not bytes.
using Strides = PerDimension<std::int64_t>;

/// Whether some extent is kDynamic.
bool is_dynamic(const Shape& shape);

/// Whether some extent is zero, so that there are no elements.
bool is_empty(const Shape& shape);

/// The product of the extents: zero if any is zero, however large the others are.
Checked volume(const Shape& shape);

/// The number of logical elements. Fails for a dynamic shape and above 2^63-1.
Result<std::uint64_t> element_count(const Shape& shape);

/// Fails unless `index` names an element of `shape`.
Status check_index(const Shape& shape, const Index& index);

/// The place of `index` in row-major order. The shape's volume must not overflow.
std::uint64_t row_major_position(const Shape& shape, const Index& index);

/// Calls `visit` with every index of `shape` in row-major order, until it fails.
Status for_each_index(const Shape& shape, FunctionRef<Status(const Index&)> visit);

}  // namespace hurray
