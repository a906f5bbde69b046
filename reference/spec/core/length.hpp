// The 32-bit lengths that writers put in front of what they write.
#pragma once

#include <cstdint>

#include "hurray/core/result.hpp"

namespace hurray {

/// Fails, citing `clause`, unless `length` fits its `field` of 32 bits.
inline Status require_length_fits(std::uint64_t length, const char* field, Clause clause) {
  HURRAY_REQUIRE(length <= UINT32_MAX, clause, SizeOverflow, field, "under 4 GiB", length);
  return {};
}

}  // namespace hurray
