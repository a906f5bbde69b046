// A stride for each dimension (layouts/strided.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// An element's offset is the sum of its coordinates times the strides.
struct Strided {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Strided;

  Strides strides = {};  ///< In elements. Negative, zero and aliasing strides are all valid.

  /// Row-major strides.
  static Strided covering(const Shape& shape);

  /// @name What every dense layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  Result<Extent> extent(const Shape& shape) const;
  std::int64_t offset(const Shape& shape, const Index& index) const;
  /// @}

  friend bool operator==(const Strided&, const Strided&) = default;
};

/// Whether the strides nest, each stepping over all the smaller ones, so that no two indices share
/// an offset. The extent must not overflow.
bool strides_nest(const Shape& shape, const Strides& strides);

}  // namespace hurray
