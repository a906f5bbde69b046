#include "boundary.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <optional>
#include <stdexcept>

#include "hurray/core/stop.hpp"
#include "hurray_ext.h"

namespace hurray::capi {
namespace {

thread_local LastError last = {};

thread_local HurrayExtStopFn stop_callback = nullptr;
thread_local void* stop_context = nullptr;

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// A message names the place first and the cause last, so a long one loses its middle.
void store(std::span<char> target, std::string_view text) {
  constexpr std::string_view kGap = "...";
  auto out = target.begin();
  if (text.size() >= target.size()) {
    std::size_t head = (target.size() - 1 - kGap.size()) / 2;
    std::size_t tail = text.size() - head;
    while (head > 0 && is_continuation(text[head])) --head;
    while (tail < text.size() && is_continuation(text[tail])) ++tail;
    out = std::copy(kGap.begin(), kGap.end(), std::copy_n(text.begin(), head, out));
    text.remove_prefix(tail);
  }
  *std::copy(text.begin(), text.end(), out) = '\0';
}

HurrayStatus record(HurrayStatus status, std::string_view kind, std::string_view message,
                    Clause clause = {}, std::optional<std::uint64_t> offset = {}) {
  last.status = status;
  store(last.kind, kind);
  store(last.clause, clause.id);
  store(last.message, message);
  last.has_offset = offset.has_value();
  last.offset = offset.value_or(0);
  return status;
}

// Where hurray-ffi has a code for a fault, it is the one given here.
HurrayStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::InvalidMagic: return HURRAY_ERR_INVALID_MAGIC;
    case ErrorKind::UnsupportedDescriptorVersion: return HURRAY_ERR_VERSION_MISMATCH;
    case ErrorKind::DescriptorTooShort:
    case ErrorKind::DescriptorTruncated:
    case ErrorKind::DescriptorLengthMismatch:
    case ErrorKind::ReservedDescriptorFlagBitsSet:
    case ErrorKind::ReservedBytesNonZero:
    case ErrorKind::EmptyBufferTable:
    case ErrorKind::ExtensionTypeFlagMismatch:
    case ErrorKind::InvalidExtensionType:
    case ErrorKind::InvalidShape:
    case ErrorKind::InvalidLayout:
    case ErrorKind::InvalidShard:
    case ErrorKind::InvalidStatistics:
    case ErrorKind::InvalidAlignment: return HURRAY_ERR_INVALID_LAYOUT;
    case ErrorKind::InvalidElementType:
    case ErrorKind::InvalidDevice:
    case ErrorKind::InvalidMemoryClass: return HURRAY_ERR_INVALID_TYPE;
    case ErrorKind::InvalidSyncMode: return HURRAY_ERR_INVALID_SYNC_MODE;
    case ErrorKind::IndexOutOfBounds: return HURRAY_ERR_INDEX_OUT_OF_BOUNDS;
    case ErrorKind::InvalidArgument: return HURRAY_ERR_EXT_INVALID_ARGUMENT;
    case ErrorKind::Refused:
    case ErrorKind::Unsupported: return HURRAY_ERR_EXT_UNSUPPORTED;
    case ErrorKind::LimitExceeded: return HURRAY_ERR_EXT_LIMIT_EXCEEDED;
    case ErrorKind::OutOfMemory: return HURRAY_ERR_EXT_OUT_OF_MEMORY;
    case ErrorKind::NotFound: return HURRAY_ERR_EXT_NOT_FOUND;
    case ErrorKind::Io: return HURRAY_ERR_EXT_IO;
    case ErrorKind::Stopped: return HURRAY_ERR_EXT_STOPPED;
    default: return HURRAY_ERR_EXT_INVALID_DATA;
  }
}

// Three codes are for faults that only a C caller can make, and which so have no ErrorKind.
HurrayStatus status_of(const Error& error) {
  const Clause clause = error.clause();
  if (clause == "abi.null-pointer"_clause) return HURRAY_ERR_NULL_POINTER;
  if (clause == "abi.sync-mismatch"_clause || clause == "abi.event-payload"_clause ||
      clause == "abi.stream-payload"_clause) {
    return HURRAY_ERR_SYNC_MODE_MISMATCH;
  }
  // With no clause, it is the caller's memory that is short.
  if (error.kind() == ErrorKind::BufferTooSmall && clause.id.empty())
    return HURRAY_ERR_BUFFER_TOO_SMALL;
  // hurray-ffi sorts a few faults differently from the library's kinds.
  if (clause == "composite.head-member-section"_clause) return HURRAY_ERR_INVALID_LAYOUT;
  for (const Clause other :
       {"composite.rule"_clause, "composite.rule-private"_clause, "composite.combine-op"_clause,
        "composite.open-count"_clause, "tiled.depth"_clause}) {
    if (clause == other) return HURRAY_ERR_EXT_INVALID_DATA;
  }
  return status_of(error.kind());
}

HurrayStatus for_api(Api api, HurrayStatus status) {
  const bool is_standard = status >= HURRAY_ERR_INDEX_OUT_OF_BOUNDS;
  return api == Api::Standard && !is_standard ? HURRAY_ERR_INTERNAL : status;
}

HurrayStatus out_of_memory(Api api) {
  return record(for_api(api, HURRAY_ERR_EXT_OUT_OF_MEMORY), name(ErrorKind::OutOfMemory),
                summary(ErrorKind::OutOfMemory));
}

}  // namespace

HurrayStatus call(Api api, FunctionRef<Status()> body) noexcept {
  try {
    std::optional<StopScope> scope;
    if (stop_callback != nullptr) {
      scope.emplace([stop = stop_callback, context = stop_context] { return stop(context) != 0; });
    }
    const Status status = body();
    if (status) return HURRAY_OK;
    const Error& error = status.error();
    return record(for_api(api, status_of(error)), name(error.kind()), error.message(),
                  error.clause(), error.offset());
  } catch (const std::bad_alloc&) {
    return out_of_memory(api);
  } catch (const std::length_error&) {
    return out_of_memory(api);
  } catch (const std::exception& exception) {
    return record(HURRAY_ERR_INTERNAL_PANIC, "Exception", exception.what());
  } catch (...) {
    return record(HURRAY_ERR_INTERNAL_PANIC, "Exception", "an exception of unknown type");
  }
}

const LastError& last_error() noexcept { return last; }

Status require_pointer(bool present, std::string_view argument) {
  HURRAY_REQUIRE(present, "abi.null-pointer"_clause, InvalidArgument, argument, "a pointer",
                 "null");
  return {};
}

Status require_index(std::uint64_t index, std::uint64_t count) {
  HURRAY_EXPECT(index < count, IndexOutOfBounds, "index", cat("less than ", count), index);
  return {};
}

Status require_room(const void* output, std::uint64_t capacity, std::uint64_t needed) {
  HURRAY_EXPECT(output != nullptr && capacity >= needed, BufferTooSmall, "the output's capacity",
                cat("at least ", needed), output != nullptr ? Text(capacity) : Text("none"));
  return {};
}

}  // namespace hurray::capi

void hurray_ext_set_stop_callback(HurrayExtStopFn stop, void* context) {
  hurray::capi::stop_callback = stop;
  hurray::capi::stop_context = context;
}
