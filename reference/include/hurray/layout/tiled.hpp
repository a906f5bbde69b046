// Uniform tiles, which may be tiled again (layouts/tiled.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

inline constexpr std::size_t kMaxTileLevels = 8;

struct TileLevel {
  Shape tile_shape = {};
  LayoutTag outer_layout = LayoutTag::RowMajor;  ///< Row-major, column-major or strided.
  LayoutTag inner_layout = LayoutTag::RowMajor;  ///< Those, or Tiled if another level follows.
  Strides outer_strides = {};                    ///< In tiles, if `outer_layout` is strided.
  Strides inner_strides = {};                    ///< In elements, if `inner_layout` is strided.

  friend bool operator==(const TileLevel&, const TileLevel&) = default;
};

struct Tiled {
  static constexpr LayoutTag tag = LayoutTag::Tiled;

  std::vector<TileLevel> levels = {};  ///< Outermost first.

  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;

  /// Covers whole tiles, those on the edge included.
  Result<Extent> extent(const Shape& shape) const;
  std::int64_t offset(const Shape& shape, const Index& index) const;

  /// Fails unless strides are dense and nested tiles divide their parent, so that no two elements
  /// collide (ruling tiled-addressing).
  Status check_writable(const Shape& shape) const;

  friend bool operator==(const Tiled&, const Tiled&) = default;
};

}  // namespace hurray
