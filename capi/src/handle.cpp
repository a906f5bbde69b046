#include "handle.hpp"

#include <array>
#include <atomic>
#include <cstring>

namespace hurray::capi {

void retire(void* handle) noexcept {
#ifndef NDEBUG
  static std::array<std::atomic<void*>, 64> held{};
  static std::atomic<std::size_t> next{0};
  handle = held[next++ % held.size()].exchange(handle);
#endif
  ::operator delete(handle);
}

Status check_handle(const void* handle, HandleTag tag, std::string_view argument) {
  HURRAY_TRY(require_pointer(handle != nullptr, argument));
  HandleTag found{};
  std::memcpy(&found, handle, sizeof found);
  HURRAY_REQUIRE(found != HandleTag::Destroyed, "abi.debug-detection"_clause, InvalidArgument,
                 argument, "a live handle", "already destroyed");
  HURRAY_REQUIRE(found == tag, "abi.opaque-handles"_clause, InvalidArgument, argument,
                 "a handle of its declared type, from this library", "something else");
  return {};
}

}  // namespace hurray::capi
