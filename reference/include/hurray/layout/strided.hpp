// A stride for each dimension (layouts/strided.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

struct Strided {
  static constexpr LayoutTag tag = LayoutTag::Strided;

  Strides strides = {};  ///< In elements. Negative, zero and aliasing strides are all valid.

  static Result<Strided> read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  Result<Extent> extent(const Shape& shape) const;
  std::int64_t offset(const Shape& shape, const Index& index) const;

  friend bool operator==(const Strided&, const Strided&) = default;
};

/// The offsets that `strides` reach over a shape with at least one element.
Result<Extent> strided_extent(const Shape& shape, const Strides& strides);

std::int64_t strided_offset(const Strides& strides, const Index& index);

/// Whether the strides nest, each stepping over all the smaller ones, so that no two indices share
/// an offset. The extent must not overflow.
bool strides_nest(const Shape& shape, const Strides& strides);

/// Whether the strides are positive and fill their extent with no gap or overlap.
bool strides_are_dense(const Shape& shape, const Strides& strides);

}  // namespace hurray
