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

/// For an offset inside the input, which cannot wrap.
constexpr std::uint64_t round_up(std::uint64_t offset, std::uint64_t alignment) {
  return ceil_div(offset, alignment) * alignment;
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
inline bool can_view(ByteSpan data, std::uint32_t alignment, const ReadOptions& options) {
  const bool aligned = (reinterpret_cast<std::uintptr_t>(data.data()) & (alignment - 1)) == 0;
  return !data.empty() && (aligned || !options.copy_unaligned);
}

/// `view`, or a copy of it where its address lacks `alignment` and the options ask for one.
Result<Buffer> view_or_copy(Buffer view, std::uint32_t alignment, const ReadOptions& options);

/// `options`, for a reading that touches no data.
inline ReadOptions in_place(ReadOptions options) {
  options.copy_unaligned = false;
  return options;
}

/// Says what the input is in front of `error`, if its first bytes show a format that is known and
/// not the `wanted` one.
Error with_format(const Error& error, ByteSpan start, std::string_view wanted);

/// Made at start-up, since it must be there when memory has run out.
inline const Error kThrown(ErrorKind::Io, "an earlier call ended in an exception");

/// Runs `step`, which gives a Status or a Result, unless an earlier one has failed or thrown.
template <typename Step>
auto unless_failed(Status& status, const Step& step) -> decltype(step()) {
  HURRAY_TRY(status);
  // With one return statement to itself, the result is built in place: a tensor is slow to move.
  return [&] {
    status = kThrown;
    auto result = step();
    status = result ? Status{} : result.error();
    return result;
  }();
}

}  // namespace hurray::io
