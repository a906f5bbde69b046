// Uniform tiles, which may be tiled again (layouts/tiled.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// The deepest nesting of tiles that is read (ruling tiled-addressing).
inline constexpr std::size_t kMaxTileLevels = 8;

/// One cut into tiles. The outer layout orders the tiles, and the inner one what is in each.
struct TileLevel {
  Shape tile_shape = {};                         ///< In elements, each at least 1.
  LayoutTag outer_layout = LayoutTag::RowMajor;  ///< Row-major, column-major or strided.
  LayoutTag inner_layout = LayoutTag::RowMajor;  ///< Those, or Tiled if another level follows.
  Strides outer_strides = {};                    ///< In tiles, if `outer_layout` is strided.
  Strides inner_strides = {};                    ///< In elements, if `inner_layout` is strided.

  friend bool operator==(const TileLevel&, const TileLevel&) = default;
};

/// Equal tiles, each stored whole, also where it sticks out past the tensor's edge.
struct Tiled {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Tiled;

  std::vector<TileLevel> levels = {};  ///< Outermost first.

  /// @name What every layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  /// @}

  /// Covers whole tiles, those on the edge included.
  Result<Extent> extent(const Shape& shape) const;
  /// In elements. It may be called once extent() has succeeded.
  std::int64_t offset(const Shape& shape, const Index& index) const;

  /// Fails unless strides are dense and nested tiles divide their parent, so that no two elements
  /// collide (ruling tiled-addressing).
  Status check_writable(const Shape& shape) const;

  friend bool operator==(const Tiled&, const Tiled&) = default;
};

}  // namespace hurray
