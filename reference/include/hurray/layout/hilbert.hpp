// The Hilbert curve (layouts/hilbert.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// A cube whose elements are stored along a curve on which consecutive ones are neighbours.
struct Hilbert {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Hilbert;

  std::uint32_t order = 0;  ///< Every extent is 2^order.
  std::uint32_t rank = 0;   ///< At least 2, and equal to the tensor's.

  /// The fields for `shape`. They validate only if it is a cube whose side is a power of two.
  static Hilbert covering(const Shape& shape);

  /// @name What every dense layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t tensor_rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  static Result<Extent> extent(const Shape& shape);
  std::int64_t offset(const Shape& shape, const Index& index) const;
  /// @}

  friend bool operator==(const Hilbert&, const Hilbert&) = default;
};

}  // namespace hurray
