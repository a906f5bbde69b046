// The two layouts with implicit strides (layouts/row-major.md, layouts/column-major.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// The last index varies fastest.
struct RowMajor {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::RowMajor;

  /// @name What every dense layout has
  /// layout/common.hpp describes these.
  /// @{
  static Status read(WireReader& /*in*/, std::size_t /*rank*/) { return {}; }
  static void write(WireWriter& /*out*/) {}
  static Status validate(const Shape& /*shape*/) { return {}; }
  static Result<Extent> extent(const Shape& shape);
  static std::int64_t offset(const Shape& shape, const Index& index);
  /// @}

  /// The implicit strides. The shape's volume must not overflow.
  static Strides strides(const Shape& shape);

  friend bool operator==(const RowMajor&, const RowMajor&) = default;
};

/// The first index varies fastest.
struct ColumnMajor {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::ColumnMajor;

  /// @name What every dense layout has
  /// layout/common.hpp describes these.
  /// @{
  static Status read(WireReader& /*in*/, std::size_t /*rank*/) { return {}; }
  static void write(WireWriter& /*out*/) {}
  static Status validate(const Shape& /*shape*/) { return {}; }
  static Result<Extent> extent(const Shape& shape);
  static std::int64_t offset(const Shape& shape, const Index& index);
  /// @}

  /// The implicit strides. The shape's volume must not overflow.
  static Strides strides(const Shape& shape);

  friend bool operator==(const ColumnMajor&, const ColumnMajor&) = default;
};

}  // namespace hurray
