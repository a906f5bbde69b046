// What lies behind every opaque pointer: a tag that tells its type and whether it is alive.
#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string_view>
#include <utility>

#include "boundary.hpp"

namespace hurray::capi {

/// Unlikely words, so that a pointer to something else is seldom taken for a handle.
enum class HandleTag : std::uint32_t {
  Destroyed = 0xC0A7DE00,
  Descriptor,
  Buffer,
  BufferList,
  TensorContext,
  Tensor,
  View,
  StreamReader,
  StreamWriter,
  File,
  FileWriter,
  DeviceStream,
  FileView,
};

template <HandleTag Tag, typename T>
struct Handle {
  using State = T;
  static constexpr HandleTag kTag = Tag;

  HandleTag tag = Tag;
  std::optional<T> state;
};

/// Frees the memory of a destroyed handle. A debug build holds it back for a while, so that a late
/// use finds the Destroyed tag (abi.debug-detection).
void retire(void* handle) noexcept;

/// Fails unless `handle` is a live handle with that tag.
Status check_handle(const void* handle, HandleTag tag, std::string_view argument);

struct Destroy {
  template <typename H>
  void operator()(H* handle) const noexcept {
    handle->tag = HandleTag::Destroyed;
    handle->state.reset();
    retire(handle);
  }
};

template <typename H>
using Owned = std::unique_ptr<H, Destroy>;

template <typename H>
Owned<H> make_handle(typename H::State state) {
  Owned<H> handle(new (::operator new(sizeof(H))) H());
  handle->state.emplace(std::move(state));
  return handle;
}

/// Hands a new handle to the caller.
template <typename H>
Status give(H** out, typename H::State state) {
  *out = make_handle<H>(std::move(state)).release();
  return {};
}

template <typename H>
Status give_result(H** out, Result<typename H::State> result) {
  HURRAY_TRY(result);
  return give(out, std::move(*result));
}

/// A whole accessor: stores `read(state)` through `out`.
template <typename H, typename T, typename Read>
HurrayStatus get(Api api, const H* handle, T* out, Read read) noexcept {
  return call(api, [&]() -> Status {
    HURRAY_TRY(check_handle(handle, H::kTag, "the handle"));
    HURRAY_TRY(require_pointer(out != nullptr, "the output"));
    *out = read(*handle->state);
    return {};
  });
}

/// A whole destroy function. The caller's pointer is nulled first, so that a callback which comes
/// back in finds nothing to destroy (abi.list-destroy-once).
template <typename H>
HurrayStatus destroy(Api api, H** slot) noexcept {
  return call(api, [&]() -> Status {
    HURRAY_TRY(require_pointer(slot != nullptr, "the handle's address"));
    if (*slot == nullptr) return {};
    HURRAY_TRY(check_handle(*slot, H::kTag, "the handle"));
    Destroy{}(std::exchange(*slot, nullptr));
    return {};
  });
}

}  // namespace hurray::capi

/// `HURRAY_OPEN(state, argument);` checks a handle and names its state.
#define HURRAY_OPEN(name, argument)                                                \
  HURRAY_TRY(::hurray::capi::check_handle(                                         \
      argument, std::remove_reference_t<decltype(*(argument))>::kTag, #argument)); \
  auto& name = *(argument)->state
