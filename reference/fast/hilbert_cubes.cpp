#include "fast/hilbert_cubes.hpp"

#include <algorithm>
#include <bit>

namespace hurray::kernels {

namespace {

// A cube has at most 2 to this power elements.
constexpr std::uint32_t kMostBits = 12;

// So that at most two or three megabytes outlast a call.
constexpr std::size_t kMostWaysKept = 256;

}  // namespace

HilbertCubes::HilbertCubes(const Hilbert& curve)
    : curve_(curve),
      bits_(std::min(kMostBits / curve.rank, curve.order) * curve.rank),
      learnt_(left_over.exchange(nullptr)) {
  if (learnt_ && learnt_->curve == curve) return;
  const std::size_t cubes = std::size_t{1} << std::min(curve.order * curve.rank - bits_, 14U);
  learnt_ = std::make_unique<Learnt>(Learnt{curve, std::vector<Cube>(cubes)});
}

HilbertCubes::~HilbertCubes() {
  if (learnt_->ways.size() <= kMostWaysKept) learnt_.reset(left_over.exchange(learnt_.release()));
}

void HilbertCubes::translate(std::ptrdiff_t first, std::span<const std::ptrdiff_t> codes,
                             std::ptrdiff_t* out) {
  const std::uint32_t bits = bits_;
  const std::size_t within = (std::size_t{1} << bits) - 1;
  Cube cube;
  for (const std::ptrdiff_t rest : codes) {
    const auto code = static_cast<std::size_t>(first + rest);
    if (const std::size_t number = code >> bits; number != cube.number) [[unlikely]] {
      Cube& known = learnt_->recent[number & (learnt_->recent.size() - 1)];
      if (known.number != number) known = learn(number, bits);
      cube = known;
    }
    *out++ = static_cast<std::ptrdiff_t>(cube.start + cube.places[code & within]);
  }
}

std::optional<HilbertCubes::Run> HilbertCubes::run_of(std::ptrdiff_t first, std::size_t count) {
  const auto code = static_cast<std::size_t>(first);
  const bool is_cube = std::has_single_bit(count) && code % count == 0 &&
                       static_cast<std::uint32_t>(std::countr_zero(count)) % curve_.rank == 0;
  if (!is_cube || count - 1 > UINT16_MAX) return std::nullopt;
  const auto [start, way] = start_and_way(code, count);
  return Run{static_cast<std::ptrdiff_t>(start), runs_[way]};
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
std::pair<std::size_t, HilbertCubes::Way> HilbertCubes::start_and_way(std::size_t corner,
                                                                      std::size_t volume) const {
  const std::size_t first = offset_of(corner);
  const std::size_t along_first_axis = (volume - 1) / ((std::size_t{1} << curve_.rank) - 1);
  Way way{static_cast<std::uint32_t>(volume), static_cast<std::uint32_t>(first % (2 * volume))};
  for (std::size_t k = 0; k + 1 < curve_.rank; ++k) {
    way[k + 2] = static_cast<std::uint32_t>(offset_of(corner + (along_first_axis << k)) % volume);
  }
  return {first - first % volume, way};
}

// A way is put together from those of the smaller cubes within it, which are few too.
HilbertCubes::Cube HilbertCubes::learn(std::size_t number, std::uint32_t bits) {
  static constexpr std::uint16_t kOnlyPlace = 0;
  if (bits == 0) return {number, offset_of(number), &kOnlyPlace};
  const std::size_t volume = std::size_t{1} << bits;
  const auto [start, way] = start_and_way(number << bits, volume);
  std::vector<std::uint16_t>& known = learnt_->ways[way];
  if (!known.empty()) return {number, start, known.data()};
  std::vector<std::uint16_t> places;  // Apart, or a failed allocation would leave half a way.
  for (std::size_t inner = number << curve_.rank; places.size() < volume; ++inner) {
    const Cube part = learn(inner, bits - curve_.rank);
    for (const std::uint16_t place : std::span(part.places, volume >> curve_.rank)) {
      places.push_back(static_cast<std::uint16_t>(part.start - start + place));
    }
  }
  known = std::move(places);
  return {number, start, known.data()};
}

}  // namespace hurray::kernels
