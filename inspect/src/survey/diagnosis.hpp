// What happened to an input as a whole, in words.
#pragma once

#include <optional>
#include <string>

#include "survey/survey.hpp"

namespace hurray::inspect {

struct Diagnosis {
  std::string text;
  std::uint64_t offset = 0;
};

/// The kind and the clause of the error that a reader gave, with the cause for a message.
Fault diagnosed(const Error& symptom, const Diagnosis& cause);

/// Whether `bytes` are what editors and block devices append: line ends, blanks or zeros.
bool is_appended_text(ByteSpan bytes);

Diagnosis leading_bytes(ByteSpan input, std::uint64_t count);
Diagnosis trailing_bytes(ByteSpan input, Region extra);

/// Bytes were inserted or removed somewhere in `place`, which ends at the first byte that is known
/// to have moved.
struct Shift {
  Region place;
  std::int64_t by = 0;      ///< The number that were inserted there; negative if removed.
  std::int64_t total = 0;   ///< With all earlier shifts.
  std::string inside = {};  ///< What lies there, if that is known.
};

Diagnosis shifted(const Shift& shift);

/// A file has no trailer, and `survey` is what could be found without one.
Diagnosis unfinished(ByteSpan input, const Survey& survey);

}  // namespace hurray::inspect
