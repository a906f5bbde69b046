#include "json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "output.hpp"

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

std::string bytes(ByteSpan data) { return fmt::format("\"{:02x}\"", fmt::join(data, "")); }

std::string shape(const Shape& extents) {
  std::string list;
  for (const std::uint64_t extent : extents) {
    list += cat(list.empty() ? "" : ", ", extent == kDynamic ? "null" : encode(extent));
  }
  return cat("[", list, "]");
}

std::string error(const Status& status) {
  if (status) return "null";
  const Error& fault = status.error();
  const std::optional<std::uint64_t> offset = fault.offset();
  return object({{"kind", string(name(fault.kind()))},
                 {"message", string(fault.message())},
                 {"clause", fault.clause().id.empty() ? "null" : string(fault.clause().id)},
                 {"offset", offset ? encode(*offset) : "null"}});
}

std::string object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
  std::string text = "{";
  for (const auto& [key, value] : members) {
    text.append(text.size() > 1 ? ", \"" : "\"").append(key).append("\": ").append(value);
  }
  return text + "}";
}

Array::Array(Style style) : style_(style) { print("["); }

void Array::add(std::string_view item) {
  if (!empty_) print(style_ == Style::OneLine ? ", " : ",");
  if (style_ == Style::ItemPerLine) print("\n  ");
  print(item);
  empty_ = false;
}

void Array::close() const { print(style_ == Style::ItemPerLine && !empty_ ? "\n]" : "]"); }

}  // namespace hurray::inspect::json
