// Hilbert's offsets are no sum of terms, but they follow from Morton's. Both curves fill an aligned
// cube before they leave it, and Hilbert's does so in few different ways. Each way is learnt once
// from the plain path, as a table, and then serves every cube like it.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hurray/layout/hilbert.hpp"

namespace hurray::kernels {

class HilbertCubes {
 public:
  /// In more dimensions even the smallest cube is too large to learn.
  static constexpr std::uint32_t kHighestRank = 10;

  /// What one has learnt is left to the next that has the same curve, since learning takes many
  /// times as long as reading a row.
  explicit HilbertCubes(const Hilbert& curve);
  HilbertCubes(const HilbertCubes&) = delete;
  HilbertCubes& operator=(const HilbertCubes&) = delete;
  ~HilbertCubes();

  /// The offset of each element whose Morton code is `first + codes[i]`.
  void translate(std::ptrdiff_t first, std::span<const std::ptrdiff_t> codes, std::ptrdiff_t* out);

  struct Run {
    std::ptrdiff_t start;

    /// For the caller to note its elements' offsets from `start` in. All the cubes that are filled
    /// in one way share it, and it is empty for the first of them.
    std::vector<std::uint16_t>& places;
  };

  /// Where the `count` elements from Morton code `first` lie, if they are a cube and few enough.
  std::optional<Run> run_of(std::ptrdiff_t first, std::size_t count);

 private:
  // A cube's volume, and some places that tell how it is filled.
  using Way = std::array<std::uint32_t, kHighestRank + 1>;

  struct Cube {
    std::size_t number = SIZE_MAX;
    std::size_t start = 0;
    const std::uint16_t* places = nullptr;  // From `start`, by the low bits of the code.
  };

  struct Learnt {
    Hilbert curve;
    std::vector<Cube> recent;  // By the low bits of their numbers.
    std::map<Way, std::vector<std::uint16_t>> ways = {};
  };

  std::size_t offset_of(std::size_t code) const;
  std::pair<std::size_t, Way> start_and_way(std::size_t corner, std::size_t volume) const;
  Cube learn(std::size_t number, std::uint32_t bits);

  static inline std::atomic<Learnt*> left_over = nullptr;  // Owned by whoever takes it out.

  Hilbert curve_;
  std::uint32_t bits_;
  std::unique_ptr<Learnt> learnt_;
  std::map<Way, std::vector<std::uint16_t>> runs_;
};

}  // namespace hurray::kernels
