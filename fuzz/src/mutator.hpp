// Mutations that know the fields, so that most get past the framing and reach the rules behind it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "outline.hpp"

namespace hurray::fuzz {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(static_cast<std::uint32_t>(seed)) {}

  std::uint64_t bits() { return next() << 42 ^ next() << 21 ^ next(); }
  std::size_t below(std::size_t count) { return next() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }

 private:
  std::uint64_t next() { return engine_(); }

  std::minstd_rand engine_;
};

/// `input` after one edit.
Bytes mutated(Syntax syntax, ByteSpan input, Random& random);

/// `input` with a record, or a run of fields, from `other`. Empty to pass this turn.
Bytes crossed(Syntax syntax, ByteSpan input, ByteSpan other, Random& random);

/// One of libFuzzer's own mutations, which also know the values that the code compared.
void mutate_blindly(Bytes& bytes, std::size_t growth);

}  // namespace hurray::fuzz
