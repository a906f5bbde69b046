#include "hurray/layout/morton.hpp"

#include <algorithm>
#include <bit>

#include "layout/rules.hpp"

namespace hurray {
namespace {

std::uint32_t bits_for(std::uint64_t extent) {
  return extent <= 1 ? 0 : static_cast<std::uint32_t>(std::bit_width(extent - 1));
}

std::uint64_t morton_code(const PerDimension<std::uint32_t>& bits, const Index& index) {
  const std::size_t rank = index.size();
  std::uint64_t code = 0;
  for (std::size_t d = 0; d < rank; ++d) {
    for (std::uint32_t b = 0; b < bits[d]; ++b) code |= ((index[d] >> b) & 1) << (b * rank + d);
  }
  return code;
}

}  // namespace

Morton Morton::covering(const Shape& shape) {
  Morton morton{PerDimension<std::uint32_t>(shape.size())};
  std::uint32_t most = 1;
  for (std::size_t k = shape.size(); k-- > 0;) {
    morton.bits[k] = most = std::max(most, bits_for(shape[k]));
  }
  for (std::uint32_t& bits : morton.bits) bits = std::max(bits, most - 1);
  return morton;
}

Status Morton::read(WireReader& in, std::size_t rank) {
  in.read_array("morton_bits", bits, rank);
  return in.status();
}

void Morton::write(WireWriter& out) const { out.write_array(bits); }

Status Morton::validate(const Shape& shape) const {
  HURRAY_TRY(require_not_scalar(shape, tag));
  HURRAY_TRY(
      require_per_dimension("morton_bits", bits.size(), shape.size(), "morton.encoding"_clause));
  for (std::size_t k = 0; k < bits.size(); ++k) {
    HURRAY_REQUIRE(bits[k] > 0, "morton.bits"_clause, InvalidLayout, indexed("morton_bits", k),
                   "at least 1", 0);
  }
  return {};
}

Status Morton::check_covers(const Shape& shape) const {
  for (std::size_t k = 0; k < shape.size(); ++k) {
    HURRAY_REQUIRE(bits_for(shape[k]) <= bits[k], "morton.extent"_clause, InvalidLayout,
                   indexed("shape", k), cat("at most 2^", bits[k]), shape[k]);
  }
  return {};
}

Result<Extent> Morton::extent(const Shape& shape) const {
  HURRAY_TRY(check_covers(shape));
  Index last(shape.size());
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const std::uint64_t shift = std::uint64_t{bits[d] - 1} * shape.size() + d;
    HURRAY_REQUIRE(shift < 64, "morton.shift"_clause, InvalidLayout,
                   cat("the highest bit position of dimension ", d), "below 64", shift);
    last[d] = shape[d] - 1;
  }
  HURRAY_ASSIGN(const std::int64_t end,
                (Checked(morton_code(bits, last)) + 1).get("the highest Morton code"));
  return Extent{0, end};
}

std::int64_t Morton::offset(const Shape& /*shape*/, const Index& index) const {
  return static_cast<std::int64_t>(morton_code(bits, index));
}

Checked Morton::capacity() const {
  Checked elements = 1;
  for (const std::uint32_t count : bits) {
    elements = elements * (std::uint64_t{1} << std::min(count, 63U));
  }
  return elements;
}

Status Morton::check_writable(const Shape& shape) const {
  HURRAY_TRY(check_covers(shape));
  for (std::size_t k = 1; k < bits.size(); ++k) {
    HURRAY_REQUIRE(bits[k] <= bits[k - 1] && bits[0] - bits[k] <= 1, "morton.writable"_clause,
                   InvalidLayout, indexed("morton_bits", k),
                   "no more than the count before it and at most 1 below the first", bits[k]);
  }
  return {};
}

}  // namespace hurray
