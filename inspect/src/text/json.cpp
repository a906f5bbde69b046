#include "text/json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "text/describe.hpp"

namespace hurray::inspect::json {
namespace {

constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;

std::string encode(std::uint64_t value) {
  return value <= std::uint64_t{kLargestExact} ? cat(value) : cat("\"", value, "\"");
}

std::string encode(std::int64_t value) {
  return value >= -kLargestExact && value <= kLargestExact ? cat(value) : cat("\"", value, "\"");
}

std::string encode(double value) {
  if (std::isnan(value)) return R"("nan")";
  if (std::isinf(value)) return value > 0 ? R"("inf")" : R"("-inf")";
  // Without a fraction, readers would take it for an integer and drop the sign of -0.
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string encode(const Complex& value) {
  return cat("[", encode(value.real), ", ", encode(value.imag), "]");
}

}  // namespace

std::string string(std::string_view text) {
  // Only ASCII, so that no control character of a name reaches a terminal.
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string number(const Number& value) {
  return std::visit([](const auto& held) { return encode(held); }, value);
}

std::string string_or_null(const std::optional<std::string>& text) {
  return text ? string(*text) : "null";
}

std::string boolean(std::optional<bool> value) {
  if (!value) return "null";
  return *value ? "true" : "false";
}

std::string list(const std::vector<std::string>& items) {
  return cat("[", comma_separated(items), "]");
}

std::string strings(const std::vector<std::string>& texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) items.push_back(string(text));
  return list(items);
}

std::string bytes(ByteSpan data) { return fmt::format("\"{:02x}\"", fmt::join(data, "")); }

std::string shape(const Shape& extents) {
  std::vector<std::string> items;
  for (const std::uint64_t extent : extents) {
    items.push_back(extent == kDynamic ? "null" : encode(extent));
  }
  return list(items);
}

std::string field(const Field& row) {
  const auto value = []<typename T>(const T& held) -> std::string {
    if constexpr (std::is_arithmetic_v<T>) {
      return encode(held);
    } else {
      return "null";
    }
  };
  const bool summarised = row.bytes.size() != row.size;
  return object({{"offset", encode(row.offset)},
                 {"size", encode(row.size)},
                 {"name", string(row.name)},
                 {"bytes", summarised ? "null" : bytes(row.bytes)},
                 {"value", std::visit(value, row.value)},
                 {"text", string(row.text)}});
}

std::string error(const Status& status, const std::optional<std::string>& tensor,
                  std::optional<ErrorKind> kind) {
  if (status) return "null";
  const Error& fault = status.error();
  return object({{"kind", string(name(kind.value_or(fault.kind())))},
                 {"message", string(fault.message())},
                 {"clause", fault.clause().id.empty() ? "null" : string(fault.clause().id)},
                 {"offset", number_or_null(fault.offset())},
                 {"tensor", string_or_null(tensor)}});
}

std::string members(Members pairs) {
  std::string text;
  for (const auto& [key, value] : pairs) {
    text.append(text.empty() ? "\"" : ", \"").append(key).append("\": ").append(value);
  }
  return text;
}

std::string object(Members pairs) { return "{" + members(pairs) + "}"; }

Array::Array(Style style) : style_(style) { print("["); }

void Array::add(std::string_view item) {
  if (!empty_) print(style_ == Style::OneLine ? ", " : ",");
  if (style_ == Style::ItemPerLine) print("\n  ");
  print(item);
  empty_ = false;
}

void Array::close() const { print(style_ == Style::ItemPerLine && !empty_ ? "\n]" : "]"); }

}  // namespace hurray::inspect::json
