// The 26 element types (element-types.md).
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "hurray/core/tag.hpp"

namespace hurray {

/// A type tag. Private tags, and in permissive mode unknown ones, have no enumerator.
enum class ElementType : std::uint8_t {
#define HURRAY_ELEMENT_TYPE(enumerator, name, tag, bits, category, alignment) enumerator = (tag),
#include "hurray/core/element_types.def"
#undef HURRAY_ELEMENT_TYPE
};

enum class TypeCategory : std::uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct ElementTypeInfo {
  ElementType type;
  std::string_view name;
  std::uint32_t bits;
  TypeCategory category;
  std::uint32_t alignment;  ///< Of one element, in bytes.

  constexpr int tier() const { return tag_byte(type) < 0x40 ? 1 : 2; }
};

inline constexpr std::array kElementTypes = {
#define HURRAY_ELEMENT_TYPE(enumerator, name, tag, bits, category, alignment) \
  ElementTypeInfo{ElementType::enumerator, name, bits, TypeCategory::category, alignment},
#include "hurray/core/element_types.def"
#undef HURRAY_ELEMENT_TYPE
};

/// The type's row of the table, or null for a private or unknown tag.
const ElementTypeInfo* find_info(ElementType type);

/// "float32"; "extension(0xf1)" for a private tag; "unknown" for any other.
std::string name(ElementType type);

}  // namespace hurray
