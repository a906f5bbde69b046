// Hilbert's offsets are no sum of terms, but they follow from Morton's. Both curves fill an aligned
// cube before they leave it, and Hilbert's does so in few different ways. Each way is learnt once
// from the plain path, as a table, and then serves every cube like it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "hurray/layout/hilbert.hpp"

namespace hurray::kernels {

class HilbertCubes {
 public:
  /// In more dimensions even the smallest cube is too large to learn.
  static constexpr std::uint32_t kHighestRank = 10;

  explicit HilbertCubes(const Hilbert& curve);

  /// The offset of each element whose Morton code is `first + codes[i]`.
  void translate(std::ptrdiff_t first, std::span<const std::ptrdiff_t> codes, std::ptrdiff_t* out);

  /// Where the `count` elements from Morton code `first` start, if they are sure to be neighbours.
  std::optional<std::ptrdiff_t> start_of_run(std::ptrdiff_t first, std::size_t count) const;

 private:
  struct Cube {
    std::size_t number = SIZE_MAX;
    std::size_t start = 0;
    const std::uint16_t* places = nullptr;  // From `start`, by the low bits of the code.
  };

  std::size_t offset_of(std::size_t code) const;
  Cube learn(std::size_t number);

  Hilbert curve_;
  std::uint32_t bits_;
  std::vector<Cube> recent_;  // By the low bits of their numbers.
  std::map<std::array<std::uint16_t, kHighestRank>, std::vector<std::uint16_t>> ways_;
};

}  // namespace hurray::kernels
