// Tensors on CUDA and OpenCL devices, and both sides of a handoff (impl/c-ffi.md).
#include "extension.hpp"
#include "hurray/device/handoff.hpp"
#include "hurray/device/tensors.hpp"

struct HurrayExtDeviceStream
    : hurray::capi::Handle<hurray::capi::HandleTag::DeviceStream, hurray::device::Stream> {};

using namespace hurray;
using namespace hurray::capi;

namespace {

Result<device::Context> open_device(std::uint8_t tag, std::uint32_t index) {
  HURRAY_EXPECT(index <= INT32_MAX, InvalidArgument, "index", "a device's number", index);
  return device::Context::open(Device{tag}, static_cast<int>(index));
}

Status give_tensor(HurrayExtTensor** out, Result<Tensor> tensor, const TensorState& like) {
  HURRAY_TRY(tensor);
  return give(out, {std::move(*tensor), like.options});
}

Status require_payload(bool present, bool wanted, const char* argument, SyncMode mode) {
  HURRAY_REQUIRE(present == wanted, "abi.sync-mismatch"_clause, InvalidSyncMode, argument,
                 cat(wanted ? "given" : "null", " for sync mode ", name(mode)),
                 present ? "given" : "null");
  return {};
}

Result<device::Stream> stream_of(const HurraySyncConsumerStreamPayload& payload,
                                 const device::Context& context) {
  HURRAY_REQUIRE(payload.consumer_stream != nullptr &&
                     Device{payload.consumer_stream_device_tag} == context.kind(),
                 "abi.stream-payload"_clause, InvalidSyncMode, "the consumer's stream",
                 cat("one of device ", name(context.kind())), "null or another device's");
  return context.wrap_stream(payload.consumer_stream);
}

Result<device::Event> event_of(const HurraySyncEventPayload& payload,
                               const device::Context& context) {
  HURRAY_REQUIRE(payload.sync_handle != nullptr && payload.event_release_fn != nullptr &&
                     Device{payload.sync_handle_device_tag} == context.kind(),
                 "abi.event-payload"_clause, InvalidSyncMode, "the event",
                 cat("one of device ", name(context.kind()), ", with its release function"),
                 "otherwise");
  return context.wrap_event(payload.sync_handle);
}

Result<Tensor> hand_off_by(SyncMode mode, const device::Stream& producer, const Tensor& tensor,
                           const HurraySyncConsumerStreamPayload* consumer) {
  if (mode == SyncMode::ProducerSynced) return device::hand_off_synced(producer, tensor);
  if (mode == SyncMode::Event) return device::hand_off_with_event(producer, tensor);
  HURRAY_ASSIGN(const device::Stream theirs, stream_of(*consumer, producer.context()));
  return device::hand_off_to_stream(producer, tensor, theirs);
}

void release_event(void* /*handle*/, void* event) { delete static_cast<device::Event*>(event); }

}  // namespace

HurrayStatus hurray_ext_device_count(uint8_t device_tag, uint32_t* out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const int count, device::device_count(Device{device_tag}));
    *out = static_cast<uint32_t>(count);
    return {};
  });
}

HurrayStatus hurray_ext_device_stream_create(uint8_t device_tag, uint32_t index,
                                             HurrayExtDeviceStream** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const device::Context context, open_device(device_tag, index));
    return give_result(out, context.create_stream());
  });
}

HurrayStatus hurray_ext_device_stream_wrap(uint8_t device_tag, uint32_t index, void* native,
                                           HurrayExtDeviceStream** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(native);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const device::Context context, Device{device_tag} == Device::OpenCl
                                                     ? device::Context::of_opencl_queue(native)
                                                     : open_device(device_tag, index));
    return give_result(out, context.wrap_stream(native));
  });
}

HurrayStatus hurray_ext_device_stream_native(const HurrayExtDeviceStream* stream, void** out) {
  return get(Api::Extension, stream, out, [](const device::Stream& s) { return s.native(); });
}

HurrayStatus hurray_ext_device_stream_synchronize(const HurrayExtDeviceStream* stream) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, stream);
    return state.synchronize();
  });
}

HurrayStatus hurray_ext_device_stream_destroy(HurrayExtDeviceStream** stream) {
  return destroy(Api::Extension, stream);
}

HurrayStatus hurray_ext_tensor_upload(const HurrayExtTensor* tensor,
                                      const HurrayExtDeviceStream* stream, uint8_t memory_class,
                                      HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_OPEN(state, tensor);
    HURRAY_OPEN(on, stream);
    const device::UploadOptions options{MemoryClass{memory_class}};
    return give_tensor(out, device::upload(on.context(), state.tensor, options), state);
  });
}

HurrayStatus hurray_ext_tensor_download(const HurrayExtTensor* tensor,
                                        const HurrayExtDeviceStream* stream,
                                        HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_OPEN(state, tensor);
    HURRAY_OPEN(on, stream);
    return give_tensor(out, device::download(on, state.tensor), state);
  });
}

HurrayStatus hurray_ext_tensor_dequantize_on_device(const HurrayExtTensor* tensor,
                                                    const HurrayExtDeviceStream* stream,
                                                    uint8_t type,
                                                    const HurrayExtViewOptions* options,
                                                    HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_OPEN(state, tensor);
    HURRAY_OPEN(on, stream);
    HURRAY_ASSIGN(const ViewOptions view, to_options(options));
    return give_tensor(out, device::dequantize(on, state.tensor, ElementType{type}, view.mode),
                       state);
  });
}

HurrayStatus hurray_ext_tensor_hand_off(const HurrayExtTensor* tensor,
                                        const HurrayExtDeviceStream* producer, uint8_t sync_mode,
                                        const HurraySyncConsumerStreamPayload* consumer,
                                        HurrayBufferList** out_list,
                                        HurrayTensorContext** out_context,
                                        HurraySyncEventPayload* out_event) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out_list);
    HURRAY_NOT_NULL(out_context);
    HURRAY_OPEN(state, tensor);
    HURRAY_OPEN(on, producer);
    const SyncMode mode{sync_mode};
    HURRAY_TRY(BufferHandle{.device = on.context().kind(), .sync_mode = mode}.validate());
    HURRAY_TRY(require_payload(out_event != nullptr, mode == SyncMode::Event, "out_event", mode));
    HURRAY_TRY(
        require_payload(consumer != nullptr, mode == SyncMode::ConsumerStream, "consumer", mode));
    HURRAY_TRY(require_not_head(state.tensor.descriptor));

    HURRAY_ASSIGN(const Tensor handed, hand_off_by(mode, on, state.tensor, consumer));
    std::unique_ptr<device::Event> event;
    if (out_event != nullptr) {
      event = std::make_unique<device::Event>(*device::payload_of(handed.buffers[0]).event);
    }
    // Without the event, which the consumer releases long before the buffers.
    const std::vector<Buffer>& buffers = event ? state.tensor.buffers : handed.buffers;
    HURRAY_TRY(export_buffers(handed.descriptor, buffers, state.options, out_list, out_context));
    if (event) {
      *out_event = {event->native(), tag_byte(on.context().kind()), release_event, event.release()};
    }
    return {};
  });
}

HurrayStatus hurray_ext_tensor_accept(const HurrayExtTensor* tensor,
                                      const HurraySyncEventPayload* event,
                                      const HurraySyncConsumerStreamPayload* declared,
                                      const HurrayExtDeviceStream* stream, HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_OPEN(state, tensor);
    HURRAY_OPEN(on, stream);
    device::SyncPayload payload;
    if (event != nullptr) {
      HURRAY_ASSIGN(payload.event, event_of(*event, on.context()));
    }
    if (declared != nullptr) {
      HURRAY_ASSIGN(payload.stream, stream_of(*declared, on.context()));
    }
    HURRAY_ASSIGN(const Tensor adopted, device::adopt(on.context(), state.tensor, payload));
    HURRAY_TRY(give_tensor(out, device::accept(on, adopted), state));
    if (event != nullptr) {
      Release once;
      once.arm(event->event_release_fn, event->sync_handle, event->event_release_context);
    }
    return {};
  });
}
