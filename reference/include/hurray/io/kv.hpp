// A file's key-value metadata (file-format.md, KV Metadata Section).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hurray/core/bytes.hpp"

namespace hurray {

/// The wire byte that gives a value's type. An array holds values of one other type.
enum class KvTag : std::uint8_t {
  String = 0x01,
  Int64 = 0x02,
  UInt64 = 0x03,
  Float64 = 0x04,
  Bool = 0x05,
  ByteSequence = 0x06,
  Array = 0x07,
};

/// "string", "int64", "uint64", "float64", "bool", "bytes", "array"; else the tag's range.
std::string name(KvTag tag);

/// The elements of an array. The alternatives are in the order of their tags.
using KvArray =
    std::variant<std::vector<std::string>, std::vector<std::int64_t>, std::vector<std::uint64_t>,
                 std::vector<double>, std::vector<bool>, std::vector<Bytes>>;
/// A value of any type, with strings in UTF-8. The alternatives are in the order of their tags.
using KvValue =
    std::variant<std::string, std::int64_t, std::uint64_t, double, bool, Bytes, KvArray>;

/// @{
/// The wire tag of the alternative that is held.
inline KvTag value_tag(const KvValue& value) { return static_cast<KvTag>(value.index() + 1); }
inline KvTag element_tag(const KvArray& array) { return static_cast<KvTag>(array.index() + 1); }
/// @}

/// One item of a file's metadata.
struct KvEntry {
  std::string key;  ///< 1 to 65,535 bytes of UTF-8, and unique in the file.
  KvValue value;    ///< Its exact type is kept in the file.

  friend bool operator==(const KvEntry&, const KvEntry&) = default;
};

/// In the file's order.
using KvList = std::vector<KvEntry>;

/// The value of `key`, or null.
const KvValue* find_value(const KvList& kv, std::string_view key);

}  // namespace hurray
