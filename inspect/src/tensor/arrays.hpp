// A tensor's buffers as typed arrays, under the specification's names. No index data is checked
// first, so they also show a tensor whose indices or scales are wrong.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hurray/core/number.hpp"
#include "survey/contents.hpp"

namespace hurray::inspect {

/// One entry of an array.
struct Cell {
  std::string array;
  std::uint64_t entry = 0;
  std::uint64_t offset = 0;          ///< Of its first byte, in the input.
  std::uint32_t bit = 0;             ///< Where it starts in that byte, counted from the lowest.
  std::uint32_t width = 0;           ///< In bits.
  std::optional<Number> value = {};  ///< None for a private type.

  std::string name() const { return indexed(array, entry); }
};

struct Array {
  std::string name;
  std::size_t buffer = 0;
  ElementType type = ElementType::UInt8;
  std::uint32_t width = 8;
  std::uint64_t offset = 0;  ///< In the input.
  ByteSpan bytes = {};
  std::uint64_t count = 0;

  /// The entry that `byte_offset` points to, from which a layout counts.
  std::uint64_t origin = 0;

  /// `entry` is below `count`.
  Cell cell(std::uint64_t entry) const;

  /// Of an index array.
  std::uint64_t index_at(std::uint64_t entry) const;
};

inline constexpr const char* kScales = "scale";
inline constexpr const char* kZeroPoints = "zero_point";

/// In the order of the buffers, so the elements come first. A head has none.
std::vector<Array> arrays_of(const Item& item);

const Array* find_array(const std::vector<Array>& arrays, std::string_view name);

/// The offset of the stored value that an error names, such as "scale[7]".
std::optional<std::uint64_t> offset_of_value(const Item& item, const Error& error);

}  // namespace hurray::inspect
