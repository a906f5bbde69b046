// Short texts about tensors, for the commands that print for people.
#pragma once

#include <string>
#include <string_view>

#include "hurray/tensor/tensor.hpp"

namespace hurray::inspect {

/// "1 tensor", "2 tensors".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return cat(count, " ", noun, count == 1 ? "" : "s");
}

/// A name in quotes, safe for a terminal.
inline std::string in_quotes(std::string_view text) { return cat("\"", printable(text), "\""); }

/// "[3, ?]", where the second extent is dynamic.
inline std::string shape_text(const Shape& shape) {
  std::string list;
  for (const std::uint64_t extent : shape) {
    list += cat(list.empty() ? "" : ", ", extent == kDynamic ? "?" : cat(extent));
  }
  return cat("[", list, "]");
}

inline bool is_group(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  return head != nullptr && head->rule == CompositionRule::Group;
}

/// Whether `error` says that the library cannot interpret a tensor, and not that it is damaged.
inline bool is_beyond_library(const Error& error) {
  return is_uninterpretable(error) || error.clause() == "extension.whole-bytes"_clause;
}

/// The reason, for an error that is_beyond_library().
inline std::string why_uninterpreted(const Descriptor& descriptor, const Error& error) {
  const LayoutTag tag = layout_tag(descriptor.layout);
  const auto whose = [](auto any_tag) { return is_private(any_tag) ? "private" : "unknown"; };
  if (addressing(tag) == Addressing::Opaque) {
    return cat("its layout, ", hex(tag_byte(tag)), ", is ", whose(tag));
  }
  if (is_dynamic(descriptor.shape)) {
    return cat("its shape, ", shape_text(descriptor.shape), ", is dynamic");
  }
  if (find_info(descriptor.type) == nullptr) {
    return cat("its element type, ", hex(tag_byte(descriptor.type)), ", is ",
               whose(descriptor.type));
  }
  return cat(error.field(), " is ", error.actual(), ", and this library needs ", error.expected());
}

}  // namespace hurray::inspect
