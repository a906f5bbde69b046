// Short texts about tensors for people, and the numbers and lists that people type.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/tensor/tensor.hpp"

namespace hurray::inspect {

/// "1 tensor", "2 tensors".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return cat(count, " ", noun, count == 1 ? "" : "s");
}

/// A name in quotes, safe for a terminal.
inline std::string in_quotes(std::string_view text) { return cat("\"", printable(text), "\""); }

/// As many whole characters of UTF-8 as fit into `bytes`.
inline std::string_view first_characters(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

inline std::string comma_separated(const std::vector<std::string>& parts) {
  std::string list;
  for (const std::string& part : parts) list.append(&part == parts.data() ? "" : ", ").append(part);
  return list;
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

/// The number that all of `digits` spell.
template <typename T>
std::optional<T> parse_integer(std::string_view digits, int base = 10) {
  T value = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

/// "[3, ?]", where the second extent is dynamic.
inline std::string shape_text(const Shape& shape) {
  std::vector<std::string> extents;
  for (const std::uint64_t extent : shape)
    extents.push_back(extent == kDynamic ? "?" : cat(extent));
  return cat("[", comma_separated(extents), "]");
}

/// "row-major", or for a head, "composite (group)".
inline std::string layout_text(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  return name(layout_tag(descriptor.layout)) + (head ? cat(" (", name(head->rule), ")") : "");
}

inline std::optional<std::string> scheme_name(const Descriptor& descriptor) {
  if (!descriptor.quantization) return std::nullopt;
  return descriptor.scheme() != nullptr ? name(scheme_of(*descriptor.scheme())) : "unknown";
}

/// "per-block-affine (axis 1, block 32)", or "-".
inline std::string quantization_text(const Descriptor& descriptor) {
  const Grouping groups = descriptor.grouping();
  std::string scheme = scheme_name(descriptor).value_or("-");
  if (groups.by == Grouping::By::Tensor) return scheme;
  return cat(scheme, " (axis ", groups.axis,
             groups.by == Grouping::By::Block ? cat(", block ", groups.block_size) : "", ")");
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
