// Seeded mutation: first of a vector's tensors, keeping them valid, and then of its fields.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fuzz/specimen.hpp"
#include "suite/selection.hpp"

namespace hurray::runner::fuzz {

class Mutator {
 public:
  /// Starts from those of `cases` that are valid, small and of an operation that can be fuzzed.
  explicit Mutator(const Selection& cases);

  std::size_t seed_count() const { return seeds_.size(); }

  /// The same seeds, `seed` and `number` give the same mutant on every platform.
  Mutant mutant(std::uint64_t seed, std::uint64_t number) const;

 private:
  std::vector<Mutant> seeds_;
  std::map<std::string, std::vector<std::size_t>> by_operation_;  // Positions in seeds_.
};

}  // namespace hurray::runner::fuzz
