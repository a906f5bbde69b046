// Both curves fill an aligned cube before they leave it, and do so in few different ways. Each way
// is learnt once from the plain path, as a table, and then serves every cube like it.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <vector>

#include "core/order.hpp"
#include "fast/moves.hpp"
#include "fast/scratch.hpp"

namespace hurray::kernels {
namespace {

constexpr std::uint32_t kMostCubeBits = 12;

// For each element of a cube in row-major order, its place on the cube's part of the curve.
using Pattern = std::vector<std::uint16_t>;

// With the size fixed, each copy is one load and one store.
template <std::size_t kSize>
void permute_as(const std::uint16_t* places, std::size_t count, const std::uint8_t* in,
                std::uint8_t* out, bool from_curve) {
  if (from_curve) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(out + i * kSize, in + places[i] * kSize, kSize);
  } else {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(out + places[i] * kSize, in + i * kSize, kSize);
  }
}

using Permute = decltype(&permute_as<1>);

Permute permute_for(std::size_t size) {
  switch (size) {
    case 1: return permute_as<1>;
    case 2: return permute_as<2>;
    case 4: return permute_as<4>;
    case 8: return permute_as<8>;
    case 16: return permute_as<16>;
    default: return nullptr;
  }
}

// The side of a cube is 2 to this power. Zero if there are too many dimensions for any.
std::uint32_t side_bits(const Layout& curve, const Shape& shape) {
  const auto needed = static_cast<std::uint32_t>(std::bit_width(std::ranges::max(shape) - 1));
  auto bits =
      std::min(kMostCubeBits / static_cast<std::uint32_t>(shape.size()), std::max(needed, 1U));
  if (const auto* morton = std::get_if<Morton>(&curve))
    bits = std::min(bits, std::ranges::min(morton->bits));
  return bits;
}

// One thread's part of the work.
class CubeCopier {
 public:
  CubeCopier(const Move& move, const Layout& curve, bool from_curve, std::uint32_t bits)
      : move_(move),
        curve_(curve),
        from_curve_(from_curve),
        stream_(move.streams()),
        permute_(permute_for(move.size)),
        side_(std::size_t{1} << bits),
        volume_(std::size_t{1} << (bits * move.shape().size())),
        cube_(move.shape().size(), side_),
        staged_(volume_ * move.size) {
    for (std::size_t first = 0; first < volume_; first += side_) {
      rows_.push_back(index_at(cube_, first));
      row_offsets_.push_back(row_major_position(move.shape(), rows_.back()) * move.size);
    }
  }

  void copy(const Index& corner) {
    const Shape& shape = move_.shape();
    const std::size_t size = move_.size;
    const std::size_t first = place(corner);
    const Pattern& pattern = pattern_at(corner, first);
    const std::size_t along = (first - first % volume_) * size;
    const std::size_t flat = row_major_position(shape, corner) * size;
    const std::uint8_t* in = move_.in() + (from_curve_ ? along : flat);
    std::uint8_t* out = move_.out() + (from_curve_ ? flat : along);
    const Simd& simd = move_.execution.simd;

    if (from_curve_ && is_inside(corner, rows_.back(), side_)) {
      for (std::size_t at = 0; at < volume_ * size; at += kCacheLine) prefetch(in, at);
      permute_(pattern.data(), volume_, in, staged_.data(), true);
      const std::size_t rows = std::min(side_, rows_.size());  // Of one plane.
      for (std::size_t row = 0; row < rows_.size(); row += rows) {
        simd.copy_rows({staged_.data() + row * side_ * size,
                        static_cast<std::ptrdiff_t>(side_ * size), out + row_offsets_[row],
                        static_cast<std::ptrdiff_t>(shape.back() * size), rows, side_ * size},
                       stream_);
      }
      return;
    }
    const auto length =
        static_cast<std::size_t>(std::min<std::uint64_t>(side_, shape.back() - corner.back()));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!is_inside(corner, rows_[row], 1)) continue;
      permute_(&pattern[row * side_], length, from_curve_ ? in : in + row_offsets_[row],
               from_curve_ ? out + row_offsets_[row] : out, from_curve_);
    }
  }

 private:
  // Whether the tensor has the first `length` elements of one of a cube's rows.
  bool is_inside(const Index& corner, const Index& row, std::size_t length) const {
    const Shape& shape = move_.shape();
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (corner[k] + row[k] >= shape[k]) return false;
    }
    return corner.back() + length <= shape.back();
  }

  std::size_t place(const Index& index) const {
    const auto* morton = std::get_if<Morton>(&curve_);
    return static_cast<std::size_t>(morton != nullptr
                                        ? morton->offset(move_.shape(), index)
                                        : std::get<Hilbert>(curve_).offset(move_.shape(), index));
  }

  // Hilbert's cubes are one pattern, turned and mirrored, and run backwards in every other cube.
  // The places of a corner and of those next to it tell the turn. Morton's are all alike.
  const Pattern& pattern_at(const Index& corner, std::size_t first) {
    Index way;
    if (std::holds_alternative<Hilbert>(curve_)) {
      way.push_back(first % (2 * volume_));
      for (std::size_t k = 0; k < corner.size(); ++k) {
        Index next = corner;
        next[k] += side_ - 1;
        way.push_back(place(next) % volume_);
      }
    }
    Pattern& pattern = patterns_[{way.begin(), way.end()}];
    for (std::size_t i = pattern.size(); i < volume_; ++i) {
      Index index = index_at(cube_, i);
      for (std::size_t k = 0; k < index.size(); ++k) index[k] += corner[k];
      pattern.push_back(static_cast<std::uint16_t>(place(index) % volume_));
    }
    return pattern;
  }

  const Move& move_;
  const Layout& curve_;
  bool from_curve_;
  bool stream_;
  Permute permute_;
  std::size_t side_;
  std::size_t volume_;
  Shape cube_;
  Scratch<std::uint8_t> staged_;
  std::vector<Index> rows_;               // The first index of each of a cube's rows.
  std::vector<std::size_t> row_offsets_;  // In bytes, on the row-major side.
  std::map<std::vector<std::uint64_t>, Pattern> patterns_;
};

}  // namespace

bool move_curve(const Move& move) {
  const Layout& from = move.source.data().descriptor().layout;
  const bool from_curve =
      std::holds_alternative<Morton>(from) || std::holds_alternative<Hilbert>(from);
  const Layout& curve = from_curve ? from : move.target.descriptor.layout;
  const std::uint32_t bits = side_bits(curve, move.shape());
  if (bits == 0 || permute_for(move.size) == nullptr) return false;

  Shape cubes = move.shape();
  for (std::uint64_t& extent : cubes) extent = ceil_div(extent, std::uint64_t{1} << bits);
  const auto work = [&](std::size_t begin, std::size_t end) {
    CubeCopier copier(move, curve, from_curve, bits);
    for (std::size_t cube = begin; cube < end; ++cube) {
      Index corner = index_at(cubes, cube);
      for (std::uint64_t& coordinate : corner) coordinate <<= bits;
      copier.copy(corner);
    }
    return true;
  };
  return move.execution.share(static_cast<std::size_t>(*element_count(cubes)), move.bytes(), work);
}

}  // namespace hurray::kernels
