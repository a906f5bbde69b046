// What all of the specification's one-byte tag spaces have in common.
#pragma once

#include <cstdint>

namespace hurray {

/// The wire byte of a tag.
template <typename Tag>
constexpr std::uint8_t tag_byte(Tag tag) {
  return static_cast<std::uint8_t>(tag);
}

/// 0xF0 to 0xFE are left to implementations.
template <typename Tag>
constexpr bool is_private(Tag tag) {
  return tag_byte(tag) >= 0xF0 && tag_byte(tag) <= 0xFE;
}

/// 0x00 and 0xFF never name an element type, a layout or a scheme.
template <typename Tag>
constexpr bool is_invalid(Tag tag) {
  return tag_byte(tag) == 0x00 || tag_byte(tag) == 0xFF;
}

}  // namespace hurray
