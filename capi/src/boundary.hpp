// The one wrapper around every exported function (abi.no-unwinding), and the thread's last error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "hurray.h"
#include "hurray/core/function_ref.hpp"
#include "hurray/core/result.hpp"

namespace hurray::capi {

/// The header that declares a function. One of hurray.h returns only that header's codes.
enum class Api : std::uint8_t { Standard, Extension };

/// Runs `body`. Its error or exception becomes the thread's last error and a status.
HurrayStatus call(Api api, FunctionRef<Status()> body) noexcept;

inline HurrayStatus standard(FunctionRef<Status()> body) noexcept {
  return call(Api::Standard, body);
}

inline HurrayStatus extension(FunctionRef<Status()> body) noexcept {
  return call(Api::Extension, body);
}

/// Fixed in size, so that recording a failure cannot itself fail.
struct LastError {
  HurrayStatus status;
  char kind[48];
  char clause[96];
  char message[2048];
  bool has_offset;
  std::uint64_t offset;
};

const LastError& last_error() noexcept;

/// HURRAY_ERR_NULL_POINTER unless `present`.
Status require_pointer(bool present, std::string_view argument);

/// HURRAY_ERR_BUFFER_TOO_SMALL unless `output` has room for `needed` entries.
Status require_room(const void* output, std::uint64_t capacity, std::uint64_t needed);

/// HURRAY_ERR_INDEX_OUT_OF_BOUNDS unless `index` is below `count`.
Status require_index(std::uint64_t index, std::uint64_t count);

/// A caller's array, which may be null if it is empty.
template <typename T>
Result<std::span<T>> array_of(T* data, std::uint64_t count, std::string_view argument) {
  HURRAY_TRY(require_pointer(data != nullptr || count == 0, argument));
  HURRAY_EXPECT(count <= PTRDIFF_MAX / sizeof(T), InvalidArgument, cat("the length of ", argument),
                "one that fits in memory", count);
  return std::span<T>(data, static_cast<std::size_t>(count));
}

}  // namespace hurray::capi

/// Returns HURRAY_ERR_NULL_POINTER, naming the argument, if it is null.
#define HURRAY_NOT_NULL(argument) \
  HURRAY_TRY(::hurray::capi::require_pointer((argument) != nullptr, #argument))
