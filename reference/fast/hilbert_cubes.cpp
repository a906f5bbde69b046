#include "fast/hilbert_cubes.hpp"

#include <algorithm>
#include <bit>

namespace hurray::kernels {

namespace {

// A cube has 2 to this power elements. A larger one costs more to learn, and less to recognise.
std::uint32_t cube_bits(const Hilbert& curve) {
  const std::uint32_t most = curve.order * curve.rank < 24 ? 10 : 12;
  return std::min(most / curve.rank, curve.order) * curve.rank;
}

}  // namespace

HilbertCubes::HilbertCubes(const Hilbert& curve)
    : curve_(curve),
      bits_(cube_bits(curve)),
      recent_(std::size_t{1} << std::min(curve.order * curve.rank - bits_, 14U)) {}

void HilbertCubes::translate(std::ptrdiff_t first, std::span<const std::ptrdiff_t> codes,
                             std::ptrdiff_t* out) {
  const std::uint32_t bits = bits_;
  const std::size_t within = (std::size_t{1} << bits) - 1;
  Cube cube;
  for (const std::ptrdiff_t rest : codes) {
    const auto code = static_cast<std::size_t>(first + rest);
    if (const std::size_t number = code >> bits; number != cube.number) [[unlikely]] {
      Cube& known = recent_[number & (recent_.size() - 1)];
      if (known.number != number) known = learn(number);
      cube = known;
    }
    *out++ = static_cast<std::ptrdiff_t>(cube.start + cube.places[code & within]);
  }
}

std::optional<std::ptrdiff_t> HilbertCubes::start_of_run(std::ptrdiff_t first,
                                                         std::size_t count) const {
  const auto code = static_cast<std::size_t>(first);
  const bool is_cube = std::has_single_bit(count) && code % count == 0 &&
                       static_cast<std::uint32_t>(std::countr_zero(count)) % curve_.rank == 0;
  if (!is_cube) return std::nullopt;
  return static_cast<std::ptrdiff_t>(offset_of(code) / count * count);
}

std::size_t HilbertCubes::offset_of(std::size_t code) const {
  Index index(curve_.rank);
  for (std::uint32_t bit = 0; code != 0; ++bit) {
    for (std::uint64_t& coordinate : index) {
      coordinate |= std::uint64_t{code & 1} << bit;
      code >>= 1;
    }
  }
  return static_cast<std::size_t>(curve_.offset({}, index));
}

// The cubes are one pattern, turned and mirrored, and run backwards in every other cube. The places
// of a corner and of all but one of those next to it tell the turn.
HilbertCubes::Cube HilbertCubes::learn(std::size_t number) {
  const std::size_t volume = std::size_t{1} << bits_;
  const std::size_t corner = number << bits_;
  const std::size_t first = offset_of(corner);
  const std::size_t along_first_axis = (volume - 1) / ((std::size_t{1} << curve_.rank) - 1);
  std::array<std::uint16_t, kHighestRank> way{static_cast<std::uint16_t>(first % (2 * volume))};
  for (std::size_t k = 0; k + 1 < curve_.rank; ++k) {
    way[k + 1] = static_cast<std::uint16_t>(offset_of(corner + (along_first_axis << k)) % volume);
  }
  std::vector<std::uint16_t>& places = ways_[way];
  for (std::size_t i = places.size(); i < volume; ++i) {
    places.push_back(static_cast<std::uint16_t>(offset_of(corner + i) % volume));
  }
  return {number, first - first % volume, places.data()};
}

}  // namespace hurray::kernels
