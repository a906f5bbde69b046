// abi.null-pointer: one call whose arguments are all valid, but for one null.

#include <optional>
#include <type_traits>
#include <vector>

#include "checks.hpp"
#include "probe.hpp"

namespace hurray::host::c_abi {
namespace {

/// Makes the call that the request names, if it is offered.
class NullCall {
 public:
  explicit NullCall(const Request& request)
      : function_(request.text("function")), position_(request.integer("argument")) {}

  bool is_in(std::string_view family) const { return function_.starts_with(family); }

  template <typename... Arguments>
  void offer(const Function<Arguments...>& function, std::type_identity_t<Arguments>... arguments) {
    if (function_ != function.name()) return;
    std::uint64_t position = 0;
    if (!((position++ == position_ && make_null(arguments)) || ...)) return;
    code_ = function(arguments...);
  }

  Code code() const {
    if (code_) return *code_;
    throw Refusal{Status::kUnsupported, "argument " + std::to_string(position_) + " of " +
                                            function_ + " is no pointer that this host knows"};
  }

 private:
  template <typename Argument>
  static bool make_null([[maybe_unused]] Argument& argument) {
    if constexpr (std::is_pointer_v<Argument>) argument = nullptr;
    return std::is_pointer_v<Argument>;
  }

  std::string function_;
  std::uint64_t position_;
  std::optional<Code> code_;
};

/// Somewhere valid for each kind of result.
struct Outputs {
  std::uint8_t u8 = 0;
  std::uint32_t u32 = 0;
  std::uint64_t u64 = 0;
  void* data = nullptr;
  const std::uint8_t* bytes = nullptr;
  Descriptor* descriptor = nullptr;
  Buffer* buffer = nullptr;
  List* list = nullptr;
  Context* context = nullptr;
};

void offer_descriptors(const Api& api, NullCall& call, const GuardedBytes& bytes) {
  api.descriptor_destroy.require();
  Descriptor* descriptor = nullptr;
  api.descriptor_decode.must(bytes.data(), bytes.size(), &descriptor);
  Outputs out;
  std::vector<std::uint64_t> shape(64);
  std::uintptr_t rank = shape.size();
  call.offer(api.descriptor_decode, bytes.data(), bytes.size(), &out.descriptor);
  call.offer(api.descriptor_element_type_tag, descriptor, &out.u8);
  call.offer(api.descriptor_layout_tag, descriptor, &out.u8);
  call.offer(api.descriptor_rank, descriptor, &out.u32);
  call.offer(api.descriptor_shape, descriptor, shape.data(), &rank);
  call.offer(api.descriptor_byte_offset, descriptor, &out.u64);
  call.offer(api.descriptor_buffer_count, descriptor, &out.u32);
  call.offer(api.descriptor_destroy, descriptor);
  api.descriptor_destroy(descriptor);
}

void offer_creation(const Api& api, NullCall& call, Probe& probe) {
  require_buffers(api);
  Outputs out;
  call.offer(api.buffer_from_ptr, probe.data(), 64, 64, 0, 0, 0, Probe::release, probe.context(),
             &out.buffer);
}

void offer_buffers(const Api& api, NullCall& call, Probe& probe) {
  Buffer* buffer = probe.must_wrap(api);
  Outputs out;
  Probe handle({.byte_size = 0});
  const EventPayload event{handle.data(), 0, Probe::release, handle.context()};
  const StreamPayload stream{handle.data(), 0};
  call.offer(api.buffer_data_ptr, buffer, &out.data);
  call.offer(api.buffer_byte_size, buffer, &out.u64);
  call.offer(api.buffer_alignment, buffer, &out.u32);
  call.offer(api.buffer_device_tag, buffer, &out.u8);
  call.offer(api.buffer_sync_mode, buffer, &out.u8);
  call.offer(api.buffer_memory_class, buffer, &out.u8);
  call.offer(api.buffer_handoff_producer_synced, buffer);
  call.offer(api.buffer_handoff_event, buffer, &event);
  call.offer(api.buffer_handoff_consumer_stream, buffer, &stream);
  call.offer(api.buffer_destroy, buffer);
  api.buffer_destroy(buffer);
}

void offer_lists(const Api& api, NullCall& call, Probe& probe) {
  api.buffer_list_destroy.require();
  Probe first;
  List* list = nullptr;
  api.buffer_list_new.must(2, &list);
  api.buffer_list_push.must(list, first.must_wrap(api));
  Buffer* buffer = probe.must_wrap(api);
  Outputs out;
  call.offer(api.buffer_list_new, 1, &out.list);
  call.offer(api.buffer_list_push, list, buffer);
  call.offer(api.buffer_list_len, list, &out.u64);
  call.offer(api.buffer_list_get, list, 0, &out.buffer);
  call.offer(api.buffer_list_destroy, &list);
  api.buffer_list_destroy(&list);
  api.buffer_destroy(buffer);  // A push that fails leaves it with the caller.
}

void offer_contexts(const Api& api, NullCall& call, const GuardedBytes& bytes, Probe& probe) {
  api.tensor_context_destroy.require();
  const std::uint32_t version = api.c_abi_version();
  Probe owner;
  Context* context = nullptr;
  api.tensor_context_new.must(version, bytes.data(), bytes.size(), owner.data(),
                              Probe::release_owner, &context);
  Outputs out;
  call.offer(api.tensor_context_new, version, bytes.data(), bytes.size(), probe.data(),
             Probe::release_owner, &out.context);
  call.offer(api.tensor_context_abi_version, context, &out.u32);
  call.offer(api.tensor_context_descriptor, context, &out.bytes, &out.u64);
  call.offer(api.tensor_context_destroy, &context);
  api.tensor_context_destroy(&context);
}

}  // namespace

Reply check_null_argument(const Api& api, const Request& request) {
  NullCall call(request);
  Probe probe;
  if (call.is_in("hurray_descriptor_")) {
    offer_descriptors(api, call, GuardedBytes(request.bytes("bytes")));
  } else if (call.is_in("hurray_tensor_context_")) {
    offer_contexts(api, call, GuardedBytes(request.bytes("bytes")), probe);
  } else if (call.is_in("hurray_buffer_list_")) {
    offer_lists(api, call, probe);
  } else if (call.is_in("hurray_buffer_from_ptr")) {
    offer_creation(api, call, probe);
  } else {
    offer_buffers(api, call, probe);
  }
  Reply reply;
  reply.put_integer("status", call.code());
  reply.put_integer("release_calls", probe.releases().calls);
  return reply;
}

}  // namespace hurray::host::c_abi
