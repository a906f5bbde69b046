// The Z-order curve (layouts/morton.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// An element's offset is the bits of its coordinates, interleaved.
struct Morton {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Morton;

  PerDimension<std::uint32_t> bits = {};  ///< Each extent is at most 2 to the power of its entry.

  /// The fewest bits that cover `shape` and leave no holes (ruling morton-bits).
  static Morton covering(const Shape& shape);

  /// @name What every layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  /// @}

  /// Ends after the code of the last element.
  Result<Extent> extent(const Shape& shape) const;
  /// In elements. It may be called once extent() has succeeded.
  std::int64_t offset(const Shape& shape, const Index& index) const;

  /// The elements that a writer allocates: 2 to the power of all the bits.
  Checked capacity() const;

  /// Fails if an extent needs more bits than its dimension has.
  Status check_covers(const Shape& shape) const;

  /// Fails for bit counts that would put a code beyond capacity().
  Status check_writable(const Shape& shape) const;

  friend bool operator==(const Morton&, const Morton&) = default;
};

}  // namespace hurray
