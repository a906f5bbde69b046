// The ways in which the conversions, read_box() and compute_statistics() can do their work.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hurray {

/// Every path gives the same bits and the same errors. A conversion that has no fast form takes the
/// plain path, whichever is asked for.
enum class CodePath : std::uint8_t {
  Fastest,  ///< The first of fast_paths(), or the plain path if there is none.
  Plain,    ///< Element by element, as the specification is written.
  Sse4,
  Avx2,
  Neon,
};

/// The path as messages and the benchmarks print it.
std::string name(CodePath path);

/// The instruction sets that this build has and this processor runs, fastest first. Asking a
/// conversion for another is an error.
std::vector<CodePath> fast_paths();

}  // namespace hurray
