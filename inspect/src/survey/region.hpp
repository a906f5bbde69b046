// Ranges of an input, and looking at their bytes without leaving it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "hurray/core/bytes.hpp"
#include "hurray/core/checked.hpp"

namespace hurray::inspect {

/// The size of a region that goes on as far as there is room.
inline constexpr std::uint64_t kOpenEnded = UINT64_MAX;

/// Its numbers may come off the wire, so nothing here overflows.
struct Region {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + std::min(size, UINT64_MAX - offset); }
  bool holds(std::uint64_t byte) const { return byte >= offset && byte < end(); }
  bool lies_in(ByteSpan input) const { return end() <= input.size(); }
};

/// As much of `region` as `input` holds.
inline ByteSpan bytes_at(ByteSpan input, Region region) {
  if (region.offset >= input.size()) return {};
  const std::uint64_t size = std::min(region.size, input.size() - region.offset);
  return input.subspan(static_cast<std::size_t>(region.offset), static_cast<std::size_t>(size));
}

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline bool is_all(ByteSpan bytes, std::uint8_t value) {
  return std::ranges::all_of(bytes, [value](std::uint8_t byte) { return byte == value; });
}

/// For an offset inside the input.
inline std::uint64_t round_up(std::uint64_t offset, std::uint64_t alignment) {
  return ceil_div(offset, alignment) * alignment;
}

}  // namespace hurray::inspect
