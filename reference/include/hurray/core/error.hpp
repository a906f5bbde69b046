// Errors are values. Each says what kind of fault it is, which clause it breaks, and where.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "hurray/core/text.hpp"

namespace hurray {

/// An id from the clause registry. Empty where an error is no fault against the specification.
struct Clause {
  std::string_view id;  ///< Such as "header.magic". The text must outlive the Clause.
  friend bool operator==(const Clause&, const Clause&) = default;
};

/// The coverage check finds these literals and fails on an id that the registry lacks.
constexpr Clause operator""_clause(const char* id, std::size_t length) { return {{id, length}}; }

/// What went wrong, for a program to act on. summary() gives each in words, and the numbers are
/// stable.
enum class ErrorKind : std::uint8_t {
#define HURRAY_ERROR_KIND(name, summary) name,
#include "hurray/core/error_kinds.def"
#undef HURRAY_ERROR_KIND
};

/// The enumerator's name: "InvalidMagic".
std::string_view name(ErrorKind kind);

/// The kind in words: "invalid magic bytes".
std::string_view summary(ErrorKind kind);

/// Why a call failed. It travels in a Result or a Status, and is never thrown.
class Error {
 public:
  /// `field` is `actual` where `expected` was needed.
  Error(ErrorKind kind, Clause clause, const Text& field, const Text& expected, const Text& actual);

  /// A failure that compares nothing, such as one from the operating system.
  Error(ErrorKind kind, const Text& detail, Clause clause = {});

  Error(const Error& other);
  Error& operator=(const Error& other);
  Error(Error&&) noexcept = default;
  Error& operator=(Error&&) noexcept = default;
  ~Error() = default;

  /// What to branch on. The words of a message may change between releases.
  ErrorKind kind() const;
  /// The rule of the specification that was broken. Its id is empty if there is none.
  Clause clause() const;

  /// What was wrong: a field under the name that listeners get, or a few words.
  const std::string& field() const;
  /// What would have been valid, in words, such as "at most 64".
  const std::string& expected() const;
  /// What was found instead, as the message prints it.
  const std::string& actual() const;

  /// Where the field starts in the input, if the error came from reading bytes.
  std::optional<std::uint64_t> offset() const;

  /// The fault in one line: "invalid shape: rank is 65, expected at most 64".
  std::string message() const;

  /// `message()`, then the offset and the clause where there are any.
  std::string to_string() const;

  /// The same error at another offset.
  Error at(std::uint64_t offset) const;

  /// The same error with `context`, such as a path or a tensor's name, in front of its message.
  Error within(const Text& context) const;

 private:
  friend class Status;
  Error() = default;  // A Status's success.

  struct Details;
  struct Delete {
    void operator()(Details* details) const;
  };

  explicit Error(Details details);

  std::unique_ptr<Details, Delete> details_;
};

}  // namespace hurray
