#include "suite/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>

#include "hurray/core/text.hpp"
#include "suite/recipe.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hurray::runner {
namespace {

constexpr std::size_t kShown = 64;
constexpr std::array<FloatFormat, 4> kFormats = {
    {{"float16", 10, 15}, {"bfloat16", 7, 127}, {"float32", 23, 127}, {"float64", 52, 1023}}};

// How many steps of `format` lie between zero and `value` once it is rounded: the bits of its
// magnitude. It is worked out here, so that the library's rounding is not graded by itself.
std::uint64_t steps_from_zero(double value, const FloatFormat& format) {
  const int min_exponent = 1 - format.max_exponent;
  const auto first_of = [&](int exponent) {
    return static_cast<std::uint64_t>(exponent - min_exponent) << format.mantissa_bits;
  };
  if (value == 0) return 0;
  if (std::isinf(value) || std::ilogb(value) > format.max_exponent) {
    return first_of(format.max_exponent + 2);
  }
  const int exponent = std::max(std::ilogb(value), min_exponent);
  const double significand = std::ldexp(std::fabs(value), format.mantissa_bits - exponent);
  return first_of(exponent) + static_cast<std::uint64_t>(std::nearbyint(significand));
}

bool same_number(const Value& value, std::size_t item, std::string_view expected,
                 std::string_view actual) {
  const std::optional<double> a = parse_number(expected);
  const std::optional<double> b = parse_number(actual);
  if (!a || !b) return false;
  if (std::isnan(*a) || std::isnan(*b)) return std::isnan(*a) && std::isnan(*b);
  if (!value.within.empty() && std::fabs(*a - *b) <= value.tolerance(item)) return true;
  const std::uint64_t x = steps_from_zero(*a, *value.format);
  const std::uint64_t y = steps_from_zero(*b, *value.format);
  if (std::signbit(*a) != std::signbit(*b)) return value.ulp != 0 && x + y <= value.ulp;
  return std::max(x, y) - std::min(x, y) <= value.ulp;
}

std::size_t common_digits(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return x == y || std::tolower(x) == std::tolower(y);
  };
  return static_cast<std::size_t>(
      std::mismatch(a.begin(), a.end(), b.begin(), b.end(), same).first - a.begin());
}

bool same_item(const Value& value, std::size_t item, std::string_view expected,
               std::string_view actual) {
  if (expected == "_" || expected == actual) return true;
  if (value.form == Value::Form::Text) return false;
  if (value.form == Value::Form::Numbers) return same_number(value, item, expected, actual);
  return expected.size() == actual.size() && common_digits(expected, actual) == actual.size();
}

std::string shown(std::string_view text) {
  return text.empty() ? "empty" : shortened(text, kShown);
}

Difference differing_bytes(const std::string& field, std::string_view expected,
                           std::string_view actual) {
  const std::size_t byte = common_digits(expected, actual) / 2;
  const auto from_there = [&](std::string_view hex) {
    std::string text = hex.size() == 2 * byte ? "the end" : shortened(hex.substr(2 * byte), 16);
    if (expected.size() != actual.size()) text += " (of " + counted(hex.size() / 2, "byte") + ")";
    return text;
  };
  return {field, from_there(expected), from_there(actual), std::nullopt, byte};
}

}  // namespace

const FloatFormat* find_float_format(std::string_view name) {
  for (const FloatFormat& format : kFormats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

std::string Value::line() const {
  std::string once = recipe ? recipe->line() : form == Form::File ? to_hex(bytes()) : text;
  if (!cycled_to) return once;
  const std::vector<std::string_view> items = split(once);
  std::string list;
  for (std::uint64_t i = 0; i < *cycled_to; ++i) {
    if (i != 0) list += ' ';
    list += items[i % items.size()];
  }
  return list;
}

Bytes Value::bytes() const {
  if (recipe) return recipe->bytes();
  if (form == Form::File) return load_part(text, offset, length);
  Bytes all;
  if (!from_hex(text, all)) throw CannotRun(fmt::format("the value {} is not bytes", name));
  return all;
}

std::string Value::summary(std::size_t limit) const {
  if (!cycled_to) return recipe ? recipe->summary() : shortened(line(), limit);
  return fmt::format("{}, repeating {}", counted(*cycled_to, "item"),
                     recipe ? recipe->summary() : shortened(text, limit));
}

Values Value::spread() const {
  if (!has_many_names()) return {*this};
  const std::size_t star = name.find(kEachIndex) + 1;
  const std::string list = line();
  const std::vector<std::string_view> items = split(list);
  Values values;
  values.reserve(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i] == "_") continue;
    values.push_back({.name = std::string(name).replace(star, 1, std::to_string(i)),
                      .form = holds_bytes() ? Form::Hex : form,
                      .text = std::string(items[i]),
                      .format = format,
                      .ulp = ulp});
    if (!within.empty()) values.back().within = {tolerance(i)};
  }
  return values;
}

ValuesByName by_name(const Values& values) {
  ValuesByName all;
  for (const Value& listed : values) {
    for (const Value& value : listed.spread()) all.emplace(value.name, value);
  }
  return all;
}

const Value* find_value(const Values& values, std::string_view name) {
  for (const Value& value : values) {
    if (value.name == name) return &value;
  }
  return nullptr;
}

Bytes tensors_as_stream(const Values& request) {
  const ValuesByName values = by_name(request);
  Bytes stream;
  const auto append = [&](const std::string& name) {
    const auto found = values.find(name);
    if (found == values.end()) return false;
    const Bytes bytes = found->second.bytes();
    stream.insert(stream.end(), bytes.begin(), bytes.end());
    return true;
  };
  for (std::size_t i = 0; append(indexed("tensor", i, "descriptor")); ++i) {
    for (std::size_t j = 0; append(indexed("tensor", i, indexed("data", j)));) ++j;
  }
  return stream;
}

std::string Difference::to_string() const {
  std::string place = field;
  if (item) place = fmt::format("item {} of {}", *item, field);
  if (!element.empty()) place = element;
  if (byte) place = fmt::format("{} at byte {}", field, *byte);
  return fmt::format("{} is {}, expected {}", place, actual.value_or("missing"), expected);
}

std::optional<Difference> compare(const Value& expected, std::string_view actual) {
  const std::string line = expected.line();
  if (line == actual) return std::nullopt;
  const auto wanted = split(line);
  const auto given = split(actual);

  if (wanted.size() <= 1 && given.size() <= 1) {
    if (same_item(expected, 0, trimmed(line), trimmed(actual))) return std::nullopt;
    if (expected.holds_bytes())
      return differing_bytes(expected.name, trimmed(line), trimmed(actual));
    return Difference{expected.name, shown(line), shown(actual)};
  }
  const std::size_t both = std::min(wanted.size(), given.size());
  for (std::size_t i = 0; i < both; ++i) {
    if (same_item(expected, i, wanted[i], given[i])) continue;
    std::string text = shown(wanted[i]);
    if (expected.ulp != 0) text += fmt::format(" within {} ulp", expected.ulp);
    if (expected.tolerance(i) > 0) text += fmt::format(" within {:.3g}", expected.tolerance(i));
    return Difference{expected.name, text, shown(given[i]), i};
  }
  if (wanted.size() == given.size()) return std::nullopt;
  const auto at_end = [&](const std::vector<std::string_view>& list) {
    return fmt::format("{} (of {})", list.size() == both ? "the end" : shown(list[both]),
                       counted(list.size(), "item"));
  };
  return Difference{expected.name, at_end(wanted), at_end(given), both};
}

std::optional<double> parse_number(std::string_view text) {
  const std::string copy(text);
  char* end = nullptr;
  const double number = std::strtod(copy.c_str(), &end);
  if (copy.empty() || end != copy.c_str() + copy.size()) return std::nullopt;
  return number;
}

}  // namespace hurray::runner
