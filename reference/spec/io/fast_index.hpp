// A fast path for opening a file: parse_index() and the check of the names' order, in one pass.
#pragma once

#include <vector>

#include "hurray/core/bytes.hpp"
#include "hurray/io/options.hpp"

namespace hurray::io {

enum class IndexScan : std::uint8_t {
  Unusual,    ///< Or wrong. The verdict is parse_index()'s.
  Sound,      ///< parse_index() would pass, with the same `starts`.
  Ascending,  ///< Also, each name comes after the one before it.
};

IndexScan fast_index(ByteSpan index, const Limits& limits, std::vector<std::size_t>& starts);

}  // namespace hurray::io
