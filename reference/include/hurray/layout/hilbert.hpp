// The Hilbert curve (layouts/hilbert.md).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

struct Hilbert {
  static constexpr LayoutTag tag = LayoutTag::Hilbert;

  std::uint32_t order = 0;  ///< Every extent is 2^order.
  std::uint32_t rank = 0;

  /// The fields for `shape`. They validate only if it is a cube whose side is a power of two.
  static Hilbert covering(const Shape& shape);

  Status read(WireReader& in, std::size_t tensor_rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  static Result<Extent> extent(const Shape& shape);
  std::int64_t offset(const Shape& shape, const Index& index) const;

  friend bool operator==(const Hilbert&, const Hilbert&) = default;
};

}  // namespace hurray
