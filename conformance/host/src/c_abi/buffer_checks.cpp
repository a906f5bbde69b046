// One buffer's life, and its handoff.

#include "checks.hpp"
#include "probe.hpp"

namespace hurray::host::c_abi {
namespace {

template <typename Value>
Value get(const Function<const Buffer*, Value*>& getter, const Buffer* buffer) {
  Value value{};
  getter.must(buffer, &value);
  return value;
}

Code hand_off(const Api& api, const Request& request, const Buffer* buffer, Probe& handle) {
  const std::string& payload = request.text("payload");
  const auto device = static_cast<std::uint8_t>(
      bounded(request, "payload_device_tag", BufferSpec::of(request).device_tag, UINT8_MAX));
  void* address = request.flag("null_handle") ? nullptr : handle.data();
  if (payload == "event") {
    const EventPayload event{address, device,
                             request.flag("null_event_release") ? nullptr : Probe::release,
                             handle.context()};
    return api.buffer_handoff_event(buffer, &event);
  }
  if (payload == "stream") {
    const StreamPayload stream{address, device};
    return api.buffer_handoff_consumer_stream(buffer, &stream);
  }
  if (payload == "none") return api.buffer_handoff_producer_synced(buffer);
  throw Refusal{Status::kUnsupported, "there is no payload named " + payload};
}

}  // namespace

Reply check_buffer(const Api& api, const Request& request) {
  Probe probe(BufferSpec::of(request));
  Buffer* buffer = probe.must_wrap(api);
  Reply reply;
  on_requested_thread(request, [&] {
    reply.put_integer("same_pointer", get(api.buffer_data_ptr, buffer) == probe.data());
    reply.put_integer("byte_size", get(api.buffer_byte_size, buffer));
    reply.put_integer("alignment", get(api.buffer_alignment, buffer));
    reply.put_integer("device_tag", get(api.buffer_device_tag, buffer));
    reply.put_integer("sync_mode", get(api.buffer_sync_mode, buffer));
    reply.put_integer("memory_class", get(api.buffer_memory_class, buffer));
    reply.put_integer("early_release_calls", probe.releases().calls);
    reply.put_integer("destroy_status", api.buffer_destroy(buffer));

    const Probe::Releases releases = probe.releases();
    reply.put_integer("release_calls", releases.calls);
    if (releases.calls == 0) return;
    reply.put_integer("same_release_arguments", releases.same_arguments);
    reply.put_integer("same_release_thread", releases.thread == std::this_thread::get_id());
  });
  return reply;
}

Reply check_handoff(const Api& api, const Request& request) {
  constexpr std::uint8_t kLastSyncMode = 2;
  const BufferSpec spec = BufferSpec::of(request);
  Probe probe(spec);
  Probe handle({.byte_size = 0});  // An event or a stream, which is opaque to the library.

  // The text does not say which of the two calls refuses an unknown mode, so either may.
  Buffer* buffer = nullptr;
  Code code = probe.wrap(api, &buffer);
  if (code == kOk) {
    code = hand_off(api, request, buffer, handle);
    api.buffer_destroy(buffer);
  } else if (spec.sync_mode <= kLastSyncMode) {
    throw Refusal{Status::kUnsupported, "the library takes no buffer on device " +
                                            std::to_string(spec.device_tag) + " with sync mode " +
                                            std::to_string(spec.sync_mode)};
  }
  Reply reply;
  reply.put_integer("status", code);
  reply.put_integer("release_calls", probe.releases().calls);
  reply.put_integer("event_release_calls", handle.releases().calls);
  return reply;
}

}  // namespace hurray::host::c_abi
