#pragma once

#include <algorithm>

#include "hurray/core/bytes.hpp"

namespace hurray {

/// Use this for data. From a constant source, std::ranges::copy goes a byte at a time in g++ 12.
inline void copy_bytes(ByteSpan from, std::uint8_t* to) { std::copy(from.begin(), from.end(), to); }

}  // namespace hurray
