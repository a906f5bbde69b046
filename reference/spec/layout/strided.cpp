#include "hurray/layout/strided.hpp"

#include <algorithm>
#include <utility>

#include "hurray/layout/contiguous.hpp"
#include "layout/rules.hpp"

namespace hurray {

Strided Strided::covering(const Shape& shape) { return {RowMajor::strides(shape)}; }

Status Strided::read(WireReader& in, std::size_t rank) {
  in.read_array("strides", strides, rank);
  return in.status();
}

void Strided::write(WireWriter& out) const { out.write_array(strides); }

Status Strided::validate(const Shape& shape) const {
  HURRAY_TRY(require_not_scalar(shape, tag));
  return require_per_dimension("strides", strides.size(), shape.size(), "strided.encoding"_clause);
}

Result<Extent> Strided::extent(const Shape& shape) const { return strided_extent(shape, strides); }

std::int64_t Strided::offset(const Shape& /*shape*/, const Index& index) const {
  return strided_offset(strides, index);
}

Result<Extent> strided_extent(const Shape& shape, const Strides& strides) {
  Checked lowest = 0;
  Checked highest = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    Checked& side = strides[k] < 0 ? lowest : highest;
    side = side + Checked(strides[k]) * (shape[k] - 1);
  }
  HURRAY_TRY((highest - lowest + 1).get("the span of the strides"));
  return Extent{*lowest.get("the lowest offset"), *highest.get("the highest offset") + 1};
}

std::int64_t strided_offset(const Strides& strides, const Index& index) {
  std::int64_t offset = 0;
  for (std::size_t k = 0; k < index.size(); ++k) {
    offset += static_cast<std::int64_t>(index[k]) * strides[k];
  }
  return offset;
}

bool strides_nest(const Shape& shape, const Strides& strides) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> steps;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] > 1) steps.emplace_back(strides[k] < 0 ? -strides[k] : strides[k], shape[k]);
  }
  std::sort(steps.begin(), steps.end());
  std::uint64_t reach = 0;
  for (const auto& [stride, extent] : steps) {
    if (stride <= reach) return false;
    reach += stride * (extent - 1);
  }
  return true;
}

bool strides_are_dense(const Shape& shape, const Strides& strides) {
  const Result<Extent> reached = strided_extent(shape, strides);
  const Result<Extent> packed = contiguous_extent(shape);
  return reached && packed && *reached == *packed && strides_nest(shape, strides);
}

}  // namespace hurray
