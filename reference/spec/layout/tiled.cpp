#include "hurray/layout/tiled.hpp"

#include "hurray/layout/contiguous.hpp"
#include "hurray/layout/strided.hpp"
#include "layout/rules.hpp"

namespace hurray {
namespace {

using Levels = std::span<const TileLevel>;

bool is_flat(LayoutTag tag) {
  return tag == LayoutTag::RowMajor || tag == LayoutTag::ColumnMajor || tag == LayoutTag::Strided;
}

Status check_depth(std::size_t levels) {
  HURRAY_REQUIRE(levels <= kMaxTileLevels, "tiled.depth"_clause, InvalidLayout,
                 "the number of tile levels", cat("at most ", kMaxTileLevels), levels);
  return {};
}

Status check_level(const TileLevel& level) {
  for (std::size_t k = 0; k < level.tile_shape.size(); ++k) {
    HURRAY_REQUIRE(level.tile_shape[k] > 0, "tiled.tile-size"_clause, InvalidLayout,
                   indexed("tile_shape", k), "at least 1", 0);
  }
  HURRAY_REQUIRE(is_flat(level.outer_layout), "tiled.outer-layout"_clause, InvalidLayout,
                 "outer_layout", "0x01, 0x02 or 0x03", hex(tag_byte(level.outer_layout)));
  HURRAY_REQUIRE(is_flat(level.inner_layout) || level.inner_layout == LayoutTag::Tiled,
                 "tiled.inner-layout"_clause, InvalidLayout, "inner_layout", "0x01 to 0x04",
                 hex(tag_byte(level.inner_layout)));
  return {};
}

Shape tile_grid(const Shape& shape, const Shape& tile_shape) {
  Shape grid(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) grid[k] = ceil_div(shape[k], tile_shape[k]);
  return grid;
}

Result<Extent> flat_extent(LayoutTag tag, const Strides& strides, const Shape& shape) {
  return tag == LayoutTag::Strided ? strided_extent(shape, strides) : contiguous_extent(shape);
}

std::int64_t flat_offset(LayoutTag tag, const Strides& strides, const Shape& shape,
                         const Index& index) {
  if (tag == LayoutTag::Strided) return strided_offset(strides, index);
  return tag == LayoutTag::RowMajor ? RowMajor::offset(shape, index)
                                    : ColumnMajor::offset(shape, index);
}

// Tiles lie product(tile_shape) elements apart, whatever their inside reaches.
Result<Extent> extent_of(Levels levels, const Shape& shape) {
  const TileLevel& level = levels.front();
  const Checked pitch = volume(level.tile_shape);
  HURRAY_ASSIGN(const Extent tiles, flat_extent(level.outer_layout, level.outer_strides,
                                                tile_grid(shape, level.tile_shape)));
  HURRAY_ASSIGN(const Extent inside,
                levels.size() > 1
                    ? extent_of(levels.subspan(1), level.tile_shape)
                    : flat_extent(level.inner_layout, level.inner_strides, level.tile_shape));
  const Checked begin = pitch * tiles.begin + inside.begin;
  const Checked end = pitch * (tiles.end - 1) + inside.end;
  HURRAY_TRY((end - begin).get("the span of the tiles"));
  return Extent{*begin.get("the lowest offset"), *end.get("the highest offset")};
}

std::int64_t offset_of(Levels levels, const Shape& shape, const Index& index) {
  const TileLevel& level = levels.front();
  Index tile(index.size());
  Index within(index.size());
  std::int64_t pitch = 1;
  for (std::size_t k = 0; k < index.size(); ++k) {
    tile[k] = index[k] / level.tile_shape[k];
    within[k] = index[k] % level.tile_shape[k];
    pitch *= static_cast<std::int64_t>(level.tile_shape[k]);
  }
  const std::int64_t tile_number = flat_offset(level.outer_layout, level.outer_strides,
                                               tile_grid(shape, level.tile_shape), tile);
  const std::int64_t inside =
      levels.size() > 1
          ? offset_of(levels.subspan(1), level.tile_shape, within)
          : flat_offset(level.inner_layout, level.inner_strides, level.tile_shape, within);
  return tile_number * pitch + inside;
}

}  // namespace

Status Tiled::read(WireReader& in, std::size_t rank) {
  levels.clear();
  do {
    if (const Status depth = check_depth(levels.size() + 1); !depth) {
      return depth.error().at(in.offset());
    }
    TileLevel& level = levels.emplace_back();
    in.read_array("tile_shape", level.tile_shape, rank);
    level.outer_layout = in.read<LayoutTag>("outer_layout", show_tag<LayoutTag>);
    level.inner_layout = in.read<LayoutTag>("inner_layout", show_tag<LayoutTag>);
    in.read_reserved("tiled._reserved", 2, "tiled.reserved"_clause);
    HURRAY_TRY(in.status());
    // The tags decide which fields follow, so they cannot wait for validate().
    HURRAY_TRY(check_level(level));
    if (level.outer_layout == LayoutTag::Strided) {
      in.read_array("outer_strides", level.outer_strides, rank);
    }
    if (level.inner_layout == LayoutTag::Strided) {
      in.read_array("inner_strides", level.inner_strides, rank);
    }
  } while (levels.back().inner_layout == LayoutTag::Tiled);
  return in.status();
}

void Tiled::write(WireWriter& out) const {
  for (const TileLevel& level : levels) {
    out.write_array(level.tile_shape);
    out.write(level.outer_layout);
    out.write(level.inner_layout);
    out.write_zeros(2);
    out.write_array(level.outer_strides);
    out.write_array(level.inner_strides);
  }
}

Status Tiled::validate(const Shape& shape) const {
  constexpr Clause kEncoding = "tiled.encoding"_clause;
  HURRAY_TRY(require_not_scalar(shape, tag));
  HURRAY_TRY(check_depth(levels.size()));
  HURRAY_REQUIRE(!levels.empty(), kEncoding, InvalidLayout, "the number of tile levels",
                 "at least 1", 0);
  const auto strides_for = [&](LayoutTag order) {
    return order == LayoutTag::Strided ? shape.size() : 0;
  };
  for (const TileLevel& level : levels) {
    HURRAY_TRY(check_level(level));
    HURRAY_REQUIRE((level.inner_layout == LayoutTag::Tiled) == (&level != &levels.back()),
                   kEncoding, InvalidLayout, "inner_layout", "tiled on every level but the last",
                   name(level.inner_layout));
    HURRAY_TRY(
        require_per_dimension("tile_shape", level.tile_shape.size(), shape.size(), kEncoding));
    HURRAY_TRY(require_per_dimension("outer_strides", level.outer_strides.size(),
                                     strides_for(level.outer_layout), kEncoding));
    HURRAY_TRY(require_per_dimension("inner_strides", level.inner_strides.size(),
                                     strides_for(level.inner_layout), kEncoding));
  }
  return {};
}

Result<Extent> Tiled::extent(const Shape& shape) const { return extent_of(levels, shape); }

std::int64_t Tiled::offset(const Shape& shape, const Index& index) const {
  return offset_of(levels, shape, index);
}

Status Tiled::check_writable(const Shape& shape) const {
  constexpr Clause kWritable = "tiled.writable"_clause;
  if (is_empty(shape)) return {};
  const Shape* parent = &shape;
  for (const TileLevel& level : levels) {
    for (std::size_t k = 0; parent != &shape && k < shape.size(); ++k) {
      HURRAY_REQUIRE((*parent)[k] % level.tile_shape[k] == 0, kWritable, InvalidLayout,
                     indexed("tile_shape", k), cat("a divisor of ", (*parent)[k]),
                     level.tile_shape[k]);
    }
    HURRAY_REQUIRE(level.outer_strides.empty() ||
                       strides_are_dense(tile_grid(*parent, level.tile_shape), level.outer_strides),
                   kWritable, InvalidLayout, "outer_strides", "dense and positive",
                   "gapped, overlapping or negative");
    HURRAY_REQUIRE(
        level.inner_strides.empty() || strides_are_dense(level.tile_shape, level.inner_strides),
        kWritable, InvalidLayout, "inner_strides", "dense and positive",
        "gapped, overlapping or negative");
    parent = &level.tile_shape;
  }
  return {};
}

}  // namespace hurray
