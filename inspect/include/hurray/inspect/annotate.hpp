// Bytes as labelled rows, and rows as the Offset / Value (hex) / Field table. The rows are what the
// library's own parsers report: nothing is parsed here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/core/listener.hpp"
#include "hurray/core/mode.hpp"
#include "hurray/core/result.hpp"

namespace hurray::inspect {

enum class Kind : std::uint8_t { Descriptor, Stream, File, Messages };

/// "descriptor", "stream", "file" or "messages".
std::string_view name(Kind kind);

/// A Field that owns its bytes.
struct Row {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  Bytes bytes = {};  ///< Empty for data and padding, which are summarised.
  Field::Value value = {};
  std::string text = {};

  static Row copy_of(const Field& field);

  /// The row as a Field, valid while the row is.
  Field field() const { return {name, offset, size, bytes, value, text}; }
};

struct Annotation {
  std::vector<Row> rows;       ///< Every byte once, or after an error, what was read until then.
  std::optional<Error> error;  ///< Why reading stopped, if it did.
};

/// Reads a descriptor, a stream or a file, to the Parse depth.
Annotation annotate(ByteSpan input, Kind kind, Mode mode = Mode::Permissive);

/// The same, handing each row to `listener` and keeping none.
Status annotate(ByteSpan input, Kind kind, Mode mode, Listener& listener);

/// The table's parts. Each is whole lines.
std::string_view table_header();
std::string table_row(const Field& field);
std::string table_error(std::string_view message);

/// An error as the table words it: in full, except that the row above shows a bad magic.
std::string error_text(const Error& error);

}  // namespace hurray::inspect
