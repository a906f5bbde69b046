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

/// How an element's bits are read as a number.
enum class TypeCategory : std::uint8_t { Bool, Signed, Unsigned, Float, Complex };

/// A row of the table in element-types.md.
struct ElementTypeInfo {
  ElementType type;         ///< Its tag on the wire.
  std::string_view name;    ///< The specification's, such as "float8_e4m3".
  std::uint32_t bits;       ///< In one element, both halves of a complex one included.
  TypeCategory category;    ///< Every float format counts as Float.
  std::uint32_t alignment;  ///< Of one element, in bytes.

  /// 1 for the types that every implementation must support, and 2 for the optional ones.
  constexpr int tier() const { return tag_byte(type) < 0x40 ? 1 : 2; }
};

/// Every public type, by ascending tag.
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
