// Every parser labels what it reads. A listener turns that into a dump, with no second parser.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "hurray/core/bytes.hpp"

namespace hurray {

/// One field of the input, in wire order.
struct Field {
  /// A field's number in the widest type of its kind, or nothing.
  using Value = std::variant<std::monostate, std::uint64_t, std::int64_t, double>;

  std::string name;          ///< "shape[1]", "buffer[0].alignment"
  std::uint64_t offset = 0;  ///< Of its first byte, from the start of the whole input.
  std::uint64_t size = 0;    ///< In bytes.
  ByteSpan bytes = {};       ///< Valid during the call. Empty for bulk data that was not read.
  Value value = {};          ///< Absent for opaque and reserved bytes.
  std::string text = {};     ///< The value for people, "0x03 (float32)". May be empty.
};

/// Implement this and pass it to a parser, to learn the name, place and value of every field.
class Listener {
 public:
  virtual ~Listener() = default;
  /// Called on the parser's thread for each field as it is read, before the rules have judged it.
  virtual void on_field(const Field& field) = 0;
};

}  // namespace hurray
