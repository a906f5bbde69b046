// Small things that the stream and file code share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hurray/core/checked.hpp"
#include "hurray/io/options.hpp"
#include "hurray/tensor/tensor.hpp"

/// As HURRAY_REQUIRE, for a fault at byte `offset` of the input.
#define HURRAY_REQUIRE_AT(offset, condition, clause, kind, field, expected, actual)      \
  do {                                                                                   \
    if (const bool hurray_holds = (condition); !hurray_holds) [[unlikely]] {             \
      return ::hurray::Error(::hurray::ErrorKind::kind, clause, field, expected, actual) \
          .at(offset);                                                                   \
    }                                                                                    \
  } while (false)

namespace hurray::io {

/// Whether `size` bytes at `offset` end by `end`. The sum may wrap, so it is never formed.
constexpr bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t end) {
  return offset <= end && size <= end - offset;
}

/// For offsets and sizes off the wire: a sum that would wrap stays at 2^64 - 1.
constexpr std::uint64_t saturating_sum(std::uint64_t a, std::uint64_t b) {
  return a + std::min(b, UINT64_MAX - a);
}

/// The next multiple of `alignment`, which saturates likewise.
constexpr std::uint64_t round_up(std::uint64_t offset, std::uint64_t alignment) {
  return saturating_sum(offset, (alignment - offset % alignment) % alignment);
}

inline ByteSpan bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// As much of `size` bytes at `offset` as `input` holds.
inline ByteSpan clip(ByteSpan input, std::uint64_t offset, std::uint64_t size) {
  if (offset >= input.size()) return {};
  return input.subspan(static_cast<std::size_t>(offset),
                       static_cast<std::size_t>(std::min(size, input.size() - offset)));
}

/// A name or a key for a message: in quotes, and safe for a terminal.
std::string in_quotes(std::string_view text);

/// in_quotes(), for WireReader::read_bytes().
std::string show_quoted(ByteSpan bytes);

/// Whether `bytes` start with a descriptor's magic.
bool starts_descriptor(ByteSpan bytes);

/// The error of check_limit().
Error past_limit(const char* what, std::uint64_t actual, std::uint64_t limit, const char* setting);

/// Fails if `actual` is above `limit`, the member of Limits called `setting`. `offset` is where the
/// input says `actual`, if the input has offsets.
inline Status check_limit(const char* what, std::uint64_t actual, std::uint64_t limit,
                          const char* setting, std::optional<std::uint64_t> offset = {}) {
  if (actual <= limit) [[likely]]
    return {};
  const Error error = past_limit(what, actual, limit, setting);
  return offset ? error.at(*offset) : error;
}

/// The alignment to give a handle's buffer, when no more than `most` is promised.
inline std::uint32_t wanted_alignment(const BufferHandle& handle,
                                      std::uint32_t most = kMaxAlignment) {
  return std::clamp(handle.alignment, kMinAlignment, most);
}

/// Whether `data`, which is to have `alignment`, may be handed out where it lies.
inline bool can_view(ByteSpan data, std::uint32_t alignment) {
  return !data.empty() && (reinterpret_cast<std::uintptr_t>(data.data()) & (alignment - 1)) == 0;
}

/// The most that is copied, read or written between two chances to stop.
inline constexpr std::size_t kStepSize = std::size_t{8} << 20;

/// `options`, for a reading that touches no data.
inline ReadOptions in_place(ReadOptions options) {
  options.copy_unaligned = false;
  return options;
}

/// Says what the input is in front of `error`, if its first bytes show a format that is known and
/// not the `wanted` one.
Error with_format(const Error& error, ByteSpan start, std::string_view wanted);

/// `result`, with `context` in front of its error if there is any of either.
template <typename R>
R within(std::string_view context, R result) {
  if (result || context.empty()) return result;
  return result.error().within(context);
}

/// Keeps a reader or a writer from going on once a step has failed, or has thrown.
class FirstFailure {
 public:
  Status status() const {
    if (unfinished_) return Error(ErrorKind::Io, "an earlier call ended in an exception");
    return status_;
  }

  /// Runs `step`, which gives a Status or a Result, if status() allows it.
  template <typename Step>
  auto run(const Step& step) -> decltype(step()) {
    HURRAY_TRY(status());
    return record(step);
  }

 private:
  template <typename Step>
  auto record(const Step& step) {
    unfinished_ = true;
    auto result = step();
    unfinished_ = false;
    if (!result) status_ = result.error();
    return result;
  }

  Status status_;
  bool unfinished_ = false;
};

}  // namespace hurray::io
