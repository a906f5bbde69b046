// Bytes that a manifest describes by their pieces, and does not store (docs/vectors.md).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "suite/value.hpp"
#include "support/files.hpp"

namespace hurray::runner {

struct Recipe {
  struct Piece {
    Value pattern;  ///< A File or one Hex item, which is repeated and cut to `size` bytes.
    std::uint64_t size = 0;

    /// Whether it is written as zeros, which in a file take no room.
    bool is_hole() const;
  };

  std::vector<Piece> pieces;
  std::uint64_t item_size = 0;  ///< Unless it is 0, the bytes are a list of items of this size.

  std::uint64_t size() const;
  Bytes bytes() const;

  /// As the pipe protocol writes it.
  std::string line() const;

  /// Writes a new, sparse file, with one piece in memory at a time.
  void write(const Path& path) const;

  /// "1004 bytes: 48525259, then 00 repeated to 1000 bytes".
  std::string summary() const;
};

}  // namespace hurray::runner
