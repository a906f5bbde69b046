// Hurray's standard C ABI, version 4, with each function looked up by name. It is declared here,
// not taken from our own library's header, so that a mistake in that header cannot hide.
#pragma once

#include <cstdint>
#include <string>

#include "../message.hpp"
#include "../shared_library.hpp"

namespace hurray::host::c_abi {

inline constexpr std::uint32_t kVersion = 4;

using Code = std::int32_t;
inline constexpr Code kOk = 0;
inline constexpr Code kInternalPanic = -7;

struct Descriptor;
struct Buffer;
struct List;
struct Context;

using Release = void (*)(void* data, void* context);
using OwnerRelease = void (*)(void* owner);

struct EventPayload {
  void* sync_handle;
  std::uint8_t device_tag;
  Release release;
  void* release_context;
};

struct StreamPayload {
  void* stream;
  std::uint8_t device_tag;
};

/// A function that the library may lack. Calling it then skips the request, and a caught panic
/// ends the request as a crash.
template <typename... Arguments>
class Function {
 public:
  Function(const SharedLibrary& library, const char* name)
      : name_(name), address_(library.find<Code(Arguments...)>(name)) {}

  explicit operator bool() const { return address_ != nullptr; }

  const char* name() const { return name_; }

  void require() const {
    if (!*this) throw Refusal{Status::kUnsupported, "the library lacks " + std::string(name_)};
  }

  /// For the one check in which a caught panic is the right answer.
  Code call_tolerating_panic(Arguments... arguments) const {
    require();
    return address_(arguments...);
  }

  Code operator()(Arguments... arguments) const {
    const Code code = call_tolerating_panic(arguments...);
    if (code == kInternalPanic) throw Refusal{Status::kCrash, describe(code) + ", a caught panic"};
    return code;
  }

  /// Calls it, and ends the request as a rejection unless it succeeds.
  void must(Arguments... arguments) const {
    const Code code = (*this)(arguments...);
    if (code != kOk) throw Refusal{Status::kReject, describe(code)};
  }

 private:
  std::string describe(Code code) const {
    return std::string(name_) + " returned " + std::to_string(code);
  }

  const char* name_;
  Code (*address_)(Arguments...);
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and types.
#define HURRAY_FUNCTION(name, ...) \
  Function<__VA_ARGS__> name { library, "hurray_" #name }

/// Construct it as `Api{SharedLibrary(path)}`.
struct Api {
  using U8 = std::uint8_t;
  using U32 = std::uint32_t;
  using U64 = std::uint64_t;

  SharedLibrary library;
  U32 (*c_abi_version)() = library.find<U32()>("hurray_c_abi_version");

  HURRAY_FUNCTION(descriptor_decode, const U8*, std::uintptr_t, Descriptor**);
  HURRAY_FUNCTION(descriptor_destroy, Descriptor*);
  HURRAY_FUNCTION(descriptor_element_type_tag, const Descriptor*, U8*);
  HURRAY_FUNCTION(descriptor_layout_tag, const Descriptor*, U8*);
  HURRAY_FUNCTION(descriptor_rank, const Descriptor*, U32*);
  HURRAY_FUNCTION(descriptor_shape, const Descriptor*, U64*, std::uintptr_t*);
  HURRAY_FUNCTION(descriptor_byte_offset, const Descriptor*, U64*);
  HURRAY_FUNCTION(descriptor_buffer_count, const Descriptor*, U32*);

  HURRAY_FUNCTION(buffer_from_ptr, void*, U64, U32, U8, U8, U8, Release, void*, Buffer**);
  HURRAY_FUNCTION(buffer_destroy, Buffer*);
  HURRAY_FUNCTION(buffer_data_ptr, const Buffer*, void**);
  HURRAY_FUNCTION(buffer_byte_size, const Buffer*, U64*);
  HURRAY_FUNCTION(buffer_alignment, const Buffer*, U32*);
  HURRAY_FUNCTION(buffer_device_tag, const Buffer*, U8*);
  HURRAY_FUNCTION(buffer_sync_mode, const Buffer*, U8*);
  HURRAY_FUNCTION(buffer_memory_class, const Buffer*, U8*);
  HURRAY_FUNCTION(buffer_handoff_producer_synced, const Buffer*);
  HURRAY_FUNCTION(buffer_handoff_event, const Buffer*, const EventPayload*);
  HURRAY_FUNCTION(buffer_handoff_consumer_stream, const Buffer*, const StreamPayload*);

  HURRAY_FUNCTION(buffer_list_new, U64, List**);
  HURRAY_FUNCTION(buffer_list_push, List*, Buffer*);
  HURRAY_FUNCTION(buffer_list_len, const List*, U64*);
  HURRAY_FUNCTION(buffer_list_get, const List*, U64, Buffer**);
  HURRAY_FUNCTION(buffer_list_destroy, List**);

  HURRAY_FUNCTION(tensor_context_new, U32, const U8*, U64, void*, OwnerRelease, Context**);
  HURRAY_FUNCTION(tensor_context_abi_version, const Context*, U32*);
  HURRAY_FUNCTION(tensor_context_descriptor, const Context*, const U8**, U64*);
  HURRAY_FUNCTION(tensor_context_destroy, Context**);
};

#undef HURRAY_FUNCTION

}  // namespace hurray::host::c_abi
