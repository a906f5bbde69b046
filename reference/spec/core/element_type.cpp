#include "hurray/core/element_type.hpp"

#include "hurray/core/text.hpp"

namespace hurray {
namespace {

constexpr auto kByTag = [] {
  std::array<const ElementTypeInfo*, 256> table{};
  for (const ElementTypeInfo& info : kElementTypes) table[tag_byte(info.type)] = &info;
  return table;
}();

}  // namespace

const ElementTypeInfo* find_info(ElementType type) { return kByTag[tag_byte(type)]; }

std::string name(ElementType type) {
  if (const ElementTypeInfo* info = find_info(type)) return std::string(info->name);
  if (!is_private(type)) return "unknown";
  return cat("extension(0xf", std::string(1, "0123456789abcdef"[tag_byte(type) & 0xF]), ")");
}

}  // namespace hurray
