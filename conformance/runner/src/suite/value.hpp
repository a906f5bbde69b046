// The value forms of a manifest (docs/vectors.md), and how a reply is held against them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/core/bytes.hpp"

namespace hurray::runner {

/// An IEEE 754 binary format.
struct FloatFormat {
  std::string_view name;
  int mantissa_bits;
  int max_exponent;
};

/// The format that a manifest calls `name`, or null.
const FloatFormat* find_float_format(std::string_view name);

struct Recipe;

/// In a name, it stands for each index of the value's list.
inline constexpr std::string_view kEachIndex = "[*]";

struct Value {
  enum class Form : std::uint8_t { Text, Hex, File, Numbers, Recipe };

  std::string name;
  Form form = Form::Text;
  std::string text = {};  ///< For a File, its path.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  const FloatFormat* format = nullptr;
  std::uint64_t ulp = 0;
  std::vector<double> within = {};  ///< Absolute tolerances: none, one for all, or one an item.
  std::shared_ptr<const Recipe> recipe = {};
  std::optional<std::uint64_t> cycled_to =
      {};  ///< The list is repeated, and cut, to so many items.

  bool holds_bytes() const { return form != Form::Text && form != Form::Numbers; }
  bool has_many_names() const { return name.find(kEachIndex) != std::string::npos; }

  /// It stands for more than the manifest holds, so it is to be expanded only while it is needed.
  bool is_large() const { return recipe != nullptr || cycled_to || has_many_names(); }

  /// How far from item `i` a number may lie, besides what `ulp` allows.
  double tolerance(std::size_t i) const {
    return within.empty() ? 0 : within[within.size() == 1 ? 0 : i];
  }

  /// The value as the pipe protocol writes it.
  std::string line() const;

  /// The bytes of a File, a Recipe or one Hex item.
  Bytes bytes() const;

  /// For a report: line() cut to about `limit` bytes, or else how the value is made.
  std::string summary(std::size_t limit) const;

  /// A value for each name that this one stands for, but for items that are `_`.
  std::vector<Value> spread() const;
};

/// In the manifest's order, which is wire order.
using Values = std::vector<Value>;

const Value* find_value(const Values& values, std::string_view name);

/// Every value that `values` stand for.
using ValuesByName = std::map<std::string, Value, std::less<>>;
ValuesByName by_name(const Values& values);

/// The tensor list of a request, as the stream whose pieces it holds.
Bytes tensors_as_stream(const Values& request);

/// The first place at which a reply departs from what a case expects.
struct Difference {
  std::string field;
  std::string expected = {};
  std::optional<std::string> actual = {};  ///< Absent if the reply lacks the field.
  std::optional<std::size_t> item = {};    ///< The position in a list, from 0.
  std::optional<std::size_t> byte = {};    ///< The position in bytes, from 0.
  std::string element = {};                ///< What `item` stands for, as in "element [2, 3]".

  /// "shape[1] is 5, expected 4".
  std::string to_string() const;
};

std::optional<Difference> compare(const Value& expected, std::string_view actual);

/// The number that all of `text` spells.
std::optional<double> parse_number(std::string_view text);

}  // namespace hurray::runner
