// A value or an Error, and the macros that pass errors up.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "hurray/core/compiler.hpp"
#include "hurray/core/error.hpp"

namespace hurray {

/// Prints the error and aborts. Asking a failed Result for its value is a bug in the caller.
[[noreturn]] void abort_on_unchecked(const Error& error);

/// What a call that can fail returns: its value, or an Error. Test it before you take the value.
template <typename T>
class [[nodiscard]] Result {
 public:
  /// @{
  /// Implicit, so that a function can return either a value or an error as it is.
  template <typename U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Result>)
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}
  /// @}

  /// @{
  /// Whether there is a value. For a Result<bool>, this is not that value.
  bool ok() const { return state_.index() == 0; }
  explicit operator bool() const { return ok(); }
  /// @}

  /// @{
  /// The value. Aborts, printing the error, if there is none.
  const T& value() const& { return checked(*this); }
  T& value() & { return checked(*this); }
  T value() && { return std::move(checked(*this)); }
  const T& operator*() const& { return value(); }
  T& operator*() & { return value(); }
  T operator*() && { return std::move(value()); }
  const T* operator->() const { return &value(); }
  T* operator->() { return &value(); }
  /// @}

  /// The error. Only for a Result that is not ok().
  const Error& error() const { return std::get<1>(state_); }

 private:
  template <typename Self>
  static auto& checked(Self& self) {
    if (!self.ok()) abort_on_unchecked(self.error());
    return std::get<0>(self.state_);
  }

  std::variant<T, Error> state_;
};

/// Success, or an Error.
class [[nodiscard]] Status {
 public:
  /// Success, which a function returns as `return {};`.
  Status() = default;
  /// Implicit, so that a function can return an error as it is.
  Status(Error error) : error_(std::move(error)) {}

  /// @{
  /// Whether the call succeeded.
  bool ok() const { return error_.details_ == nullptr; }
  explicit operator bool() const { return ok(); }
  /// @}

  /// The error. Only for a Status that is not ok().
  const Error& error() const {
    if (ok()) throw_no_error();
    return error_;
  }

 private:
  [[noreturn]] static void throw_no_error();

  Error error_;
};

}  // namespace hurray

/// Returns the error of a Status or a Result, if it has one.
#define HURRAY_TRY(...)                                                                       \
  do {                                                                                        \
    if (const auto& hurray_tried = (__VA_ARGS__); !hurray_tried) return hurray_tried.error(); \
  } while (false)

/// @cond
#define HURRAY_CONCAT_TOKENS(a, b) a##b
#define HURRAY_CONCAT(a, b) HURRAY_CONCAT_TOKENS(a, b)
#define HURRAY_ASSIGN_FROM(result, target, ...) \
  auto result = (__VA_ARGS__);                  \
  if (!(result)) return (result).error();       \
  target = std::move(*(result))
/// @endcond

/// `HURRAY_ASSIGN(auto x, f());` gives `x` the value of a Result, or returns its error.
#define HURRAY_ASSIGN(target, ...) \
  HURRAY_ASSIGN_FROM(HURRAY_CONCAT(hurray_result_, __LINE__), target, __VA_ARGS__)

/// The one way in which the library rejects input: unless `condition` holds, returns an Error that
/// cites `clause` and reads "`field` is `actual`, expected `expected`". The message is made out of
/// line, so that a check which holds costs one comparison.
#define HURRAY_REQUIRE(condition, clause, kind, field, expected, actual)                    \
  do {                                                                                      \
    if (const bool hurray_holds = (condition); !hurray_holds) [[unlikely]] {                \
      return [&]() HURRAY_COLD {                                                            \
        return ::hurray::Error(::hurray::ErrorKind::kind, clause, field, expected, actual); \
      }();                                                                                  \
    }                                                                                       \
  } while (false)

/// As HURRAY_REQUIRE, for what a caller passes and no clause governs.
#define HURRAY_EXPECT(condition, kind, field, expected, actual) \
  HURRAY_REQUIRE(condition, ::hurray::Clause{}, kind, field, expected, actual)
