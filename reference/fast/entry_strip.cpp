#include "fast/entry_strip.hpp"

namespace hurray::kernels {

EntryPlaces::EntryPlaces(const Array& array, const Shape& shape, std::uint64_t entries)
    : array_(array), tables_(shape.size()) {
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (array.axes[k].digits().size() <= 1 || shape[k] > entries) continue;
    tables_[k].resize(static_cast<std::size_t>(shape[k]));
    array.axes[k].tabulate(0, tables_[k].size(), tables_[k].data());
  }
  if (array.curve != nullptr) cubes_.emplace(*array.curve);
}

std::span<const std::ptrdiff_t> EntryPlaces::of(const EntryStrip& strip) {
  const std::span<std::ptrdiff_t> places(places_.room(strip.count), strip.count);
  for (std::size_t k = 0; k < tables_.size(); ++k) {
    const auto add = [&, origin = array_.origin](auto term) {
      const std::ptrdiff_t* index = strip.coordinates[k];
      if (k == 0) {
        for (std::ptrdiff_t& place : places) place = origin + term(*index++);
      } else {
        for (std::ptrdiff_t& place : places) place += term(*index++);
      }
    };
    const Offsets& axis = array_.axes[k];
    const std::span<const Digit> digits = axis.digits();
    if (!tables_[k].empty()) {
      add([table = tables_[k].data()](std::ptrdiff_t i) { return table[i]; });
    } else if (digits.size() == 1 && digits[0].table == nullptr) {
      add([stride = digits[0].stride](std::ptrdiff_t i) { return i * stride; });
    } else {
      add([&](std::ptrdiff_t i) { return axis[static_cast<std::size_t>(i)]; });
    }
  }
  if (cubes_) cubes_->translate(0, places, places.data());
  return places;
}

EntryScales::Floats::Floats(const Simd& simd, const void* stored, ElementType type)
    : memory_(stored, find_info(type)->bits),
      steps_(parameter_steps(simd, type)),
      converter_(steps_) {}

const std::uint8_t* EntryScales::Floats::at(std::span<const std::ptrdiff_t> places) {
  const std::size_t size = padded_size(places.size(), sizeof(float));
  gather_cells(memory_, 0, places, cells_.room(size));
  return converter_({cells_.data(), places.size(), floats_.room(size)});
}

EntryScales::EntryScales(const Simd& simd, const ScaleArrays& arrays, const Shape& shape,
                         std::uint64_t entries)
    : places_(arrays.scales, shape, entries),
      scales_(simd, arrays.scales.memory.base, arrays.scale_type) {
  if (arrays.zero_points != nullptr) {
    zero_points_.emplace(simd, arrays.zero_points, ElementType::Int32);
  }
}

std::optional<Applied> EntryScales::of(const EntryStrip& strip) {
  const std::span<const std::ptrdiff_t> places = places_.of(strip);
  const Applied applied{scales_.at(places), zero_points_ ? zero_points_->at(places) : nullptr, 0};
  if (applied.scales == nullptr || (zero_points_ && applied.zero_points == nullptr)) {
    return std::nullopt;
  }
  return applied;
}

}  // namespace hurray::kernels
