// What the layouts share. Each is a struct with its wire fields, and with these members:
//
//  - `tag`: its LayoutTag
//  - `read`, `write`: its layout-specific fields
//  - `validate`: its rules that the descriptor alone decides
//
// A dense layout adds `extent`, which fails if the shape cannot be addressed, and `offset`, which
// may be called once `extent` has succeeded. Both need a static shape with at least one element.
// It may add `covering`, the fields for a shape, and `check_writable`, if we write only some.
//
// A sparse layout adds `buffer_count`; `index_sizes`, the least size of buffers 1 and up; `check`,
// which scans buffers of at least those sizes; `find` and `for_each`, which may be called once
// `check` has succeeded; and `storage_order` and `build`, which make the index arrays. If the
// buffers change after `check`, `find` and `for_each` stay inside them but may give any index and
// position.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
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

/// A row of the table in memory-layout.md.
struct LayoutInfo {
  LayoutTag tag;          ///< Its byte on the wire.
  std::string_view name;  ///< As messages print it, such as "row-major" or "CSR".
  Addressing addressing;  ///< Decides which members its struct has.
};

/// Every public layout, by ascending tag.
inline constexpr std::array kLayouts = {
#define HURRAY_LAYOUT(type, name, tag, addressing) \
  LayoutInfo{LayoutTag::type, name, Addressing::addressing},
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
};

/// The name in kLayouts, or else "private-extension" or "unknown".
std::string name(LayoutTag tag);

/// How a layout finds its elements. Opaque for a tag that is not in kLayouts.
constexpr Addressing addressing(LayoutTag tag) {
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (tag == LayoutTag::type) return Addressing::addressing;
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  return Addressing::Opaque;
}

/// The element offsets [begin, end) that a dense layout can address, from `byte_offset`.
struct Extent {
  std::int64_t begin = 0;  ///< Negative if a stride is.
  std::int64_t end = 0;    ///< One past the highest offset.
  friend bool operator==(const Extent&, const Extent&) = default;
};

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

/// A layout whose row of the table says `A`. One that lacks a member of its kind does not compile.
template <typename L, Addressing A>
concept AddressedBy = std::bool_constant<addressing(L::tag) == A>::value;

/// A layout that stores every element, at an offset that follows from its index.
template <typename L>
concept DenseLayout = AddressedBy<L, Addressing::Dense>;

/// A layout that stores some elements, with index arrays that say which.
template <typename L>
concept SparseLayout = AddressedBy<L, Addressing::Sparse>;

}  // namespace hurray
