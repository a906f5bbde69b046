// A handle that is used after its destruction, which a debug build must notice.

#include <chrono>
#include <functional>

#include "../system/system.hpp"
#include "checks.hpp"
#include "probe.hpp"

namespace hurray::host::c_abi {
namespace {

/// The calls on one handle.
struct Uses {
  std::function<Code()> read;
  std::function<Code()> destroy;
};

template <typename Handle, typename Value>
std::function<Code()> reading(const Function<const Handle*, Value*>& getter, Handle* handle) {
  getter.require();
  return [&getter, handle] {
    Value value{};
    return getter(handle, &value);
  };
}

// Through a copy of the variable, since the function nulls the one that it is given.
template <typename Handle>
std::function<Code()> destroying(const Function<Handle**>& destroy, Handle* handle) {
  return [&destroy, handle] {
    Handle* copy = handle;
    return destroy(&copy);
  };
}

Uses new_handle(const Api& api, const Request& request, Probe& probe) {
  const std::string& kind = request.text("handle");
  if (kind == "buffer") {
    Buffer* buffer = probe.must_wrap(api);
    return {reading(api.buffer_byte_size, buffer),
            [&api, buffer] { return api.buffer_destroy(buffer); }};
  }
  if (kind == "list") {
    List* list = nullptr;
    api.buffer_list_new.must(0, &list);
    return {reading(api.buffer_list_len, list), destroying(api.buffer_list_destroy, list)};
  }
  const std::vector<std::uint8_t> bytes = request.bytes("bytes");
  if (kind == "context") {
    Context* context = nullptr;
    api.tensor_context_new.must(api.c_abi_version(), bytes.data(), bytes.size(), probe.data(),
                                Probe::release_owner, &context);
    return {reading(api.tensor_context_abi_version, context),
            destroying(api.tensor_context_destroy, context)};
  }
  if (kind != "descriptor") throw Refusal{Status::kUnsupported, "there is no handle named " + kind};
  Descriptor* descriptor = nullptr;
  api.descriptor_decode.must(bytes.data(), bytes.size(), &descriptor);
  return {reading(api.descriptor_rank, descriptor),
          [&api, descriptor] { return api.descriptor_destroy(descriptor); }};
}

}  // namespace

// An assertion is as good a way to notice as a status, so the misuse has a process of its own.
Reply check_after_destroy(const Api& api, const Request& request) {
  constexpr std::chrono::seconds kPatience(5);
  Probe probe;
  const Uses uses = new_handle(api, request, probe);
  const std::function<Code()>& use = request.text("use") == "read" ? uses.read : uses.destroy;
  const bool is_overlooked =
      os::succeeds_apart(request, kPatience, [&] { return uses.destroy() == kOk && use() == kOk; });
  if (uses.read() != kOk || uses.destroy() != kOk) {
    throw Refusal{Status::kReject, "the library refuses the handle while it is alive"};
  }
  Reply reply;
  reply.put_integer("noticed", !is_overlooked);
  return reply;
}

}  // namespace hurray::host::c_abi
