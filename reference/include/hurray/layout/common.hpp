// What the layouts share. Each is a struct with its wire fields, and with these members:
//
//   read, write   its layout-specific fields
//   validate      its rules that the descriptor alone decides
//
// A dense layout adds `extent`, which fails if the shape cannot be addressed, and `offset`, which
// may be called once `extent` has succeeded. Both need a static shape with at least one element.
//
// A sparse layout adds `index_sizes`, the least size of buffers 1 and up; `check`, which scans
// buffers of at least those sizes; `find` and `for_each`, which may be called once `check` has
// succeeded; and `storage_order` and `build`, which make the index arrays.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"
#include "hurray/core/tag.hpp"
#include "hurray/core/wire.hpp"

namespace hurray {

/// A layout tag. Private tags, and in permissive mode unknown ones, have no enumerator.
enum class LayoutTag : std::uint8_t {
#define HURRAY_LAYOUT(type, name, tag, addressing) type = (tag),
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
};

/// The Type column of the layout table. Private and unknown layouts are Opaque.
enum class Addressing : std::uint8_t { Dense, Sparse, Indirect, Virtual, Opaque };

std::string name(LayoutTag tag);
Addressing addressing(LayoutTag tag);

/// The element offsets [begin, end) that a dense layout can address, from `byte_offset`.
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  friend bool operator==(const Extent&, const Extent&) = default;
};

/// The extent of a layout that packs `shape` with no gaps.
Result<Extent> contiguous_extent(const Shape& shape);

/// Fails for rank 0, which most layouts cannot have.
Status require_not_scalar(const Shape& shape, LayoutTag tag);

/// Fails unless an array that has one entry for each dimension has `rank` of them.
Status require_per_dimension(const char* field, std::size_t entries, std::size_t rank,
                             Clause clause);

/// A size in bytes for each buffer.
using BufferSizes = SmallVector<std::uint64_t, 20>;

/// The contents of a tensor's buffers, in table order.
using BufferSpans = std::span<const ByteSpan>;

/// The logical indices of a sparse tensor's entries, `rank` coordinates each, in storage order.
using Coordinates = std::span<const std::uint64_t>;

/// The contents of buffers 1 and up of a sparse layout.
using IndexArrays = std::vector<std::vector<std::uint64_t>>;

/// Receives a stored entry's logical index and its position in the values buffer.
using EntryVisitor = FunctionRef<Status(const Index& index, std::uint64_t position)>;

template <typename L>
concept DenseLayout = requires(const L& layout, const Shape& shape) { layout.extent(shape); };

template <typename L>
concept SparseLayout = requires(const L& layout) { layout.nnz; };

}  // namespace hurray
