#include "hurray/layout/hilbert.hpp"

#include <bit>

#include "layout/rules.hpp"

namespace hurray {

Hilbert Hilbert::covering(const Shape& shape) {
  const int order = shape.empty() ? 0 : std::countr_zero(shape[0]);
  return {static_cast<std::uint32_t>(order), static_cast<std::uint32_t>(shape.size())};
}

Status Hilbert::read(WireReader& in, std::size_t /*tensor_rank*/) {
  order = in.read<std::uint32_t>("hilbert_order");
  rank = in.read<std::uint32_t>("hilbert_rank");
  return in.status();
}

void Hilbert::write(WireWriter& out) const {
  out.write(order);
  out.write(rank);
}

Status Hilbert::validate(const Shape& shape) const {
  HURRAY_REQUIRE(rank == shape.size(), "hilbert.rank-match"_clause, InvalidLayout, "hilbert_rank",
                 cat("the tensor's rank, ", shape.size()), rank);
  HURRAY_REQUIRE(rank >= 2, "hilbert.rank-minimum"_clause, InvalidLayout, "hilbert_rank",
                 "at least 2", rank);
  HURRAY_REQUIRE(order > 0, "hilbert.order"_clause, InvalidLayout, "hilbert_order", "at least 1",
                 0);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    HURRAY_REQUIRE(order < 64 && shape[k] == std::uint64_t{1} << order, "hilbert.extent"_clause,
                   InvalidLayout, indexed("shape", k), cat("2^", order), shape[k]);
  }
  return {};
}

Result<Extent> Hilbert::extent(const Shape& shape) { return contiguous_extent(shape); }

// CoordsToHilbert: Skilling's transform, then one bit of each coordinate in turn.
std::int64_t Hilbert::offset(const Shape& /*shape*/, const Index& index) const {
  Index x = index;
  const std::uint64_t top_bit = std::uint64_t{1} << (order - 1);
  for (std::uint64_t q = top_bit; q > 1; q >>= 1) {
    const std::uint64_t below = q - 1;
    for (std::uint64_t& coordinate : x) {
      if ((coordinate & q) != 0) {
        x[0] ^= below;
      } else {
        const std::uint64_t differing = (x[0] ^ coordinate) & below;
        x[0] ^= differing;
        coordinate ^= differing;
      }
    }
  }
  for (std::size_t i = 1; i < rank; ++i) x[i] ^= x[i - 1];
  std::uint64_t flip = 0;
  for (std::uint64_t q = top_bit; q > 1; q >>= 1) {
    if ((x[rank - 1] & q) != 0) flip ^= q - 1;
  }
  std::uint64_t h = 0;
  for (std::uint32_t b = 0; b < order; ++b) {
    for (std::uint32_t d = 0; d < rank; ++d) {
      h |= (((x[d] ^ flip) >> b) & 1) << (b * rank + (rank - 1 - d));
    }
  }
  return static_cast<std::int64_t>(h);
}

}  // namespace hurray
