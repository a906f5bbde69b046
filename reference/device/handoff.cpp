#include "hurray/device/handoff.hpp"

#include "device/memory.hpp"
#include "hurray/device/tensors.hpp"

namespace hurray::device {
namespace {

Status require_colocated(const BufferHandle& first, const BufferHandle& other, std::size_t i) {
  HURRAY_REQUIRE(other.device == first.device && other.memory_class == first.memory_class,
                 "handle.colocation"_clause, InvalidDevice, cat("the memory of buffer ", i),
                 cat(name(first.device), ", ", name(first.memory_class)),
                 cat(name(other.device), ", ", name(other.memory_class)));
  return {};
}

Status check_resident(const Backend& backend, const Tensor& tensor) {
  HURRAY_TRY(check_buffers(tensor));
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    HURRAY_TRY(require_resident(backend, tensor.buffers[i], cat("buffer ", i)));
    const BufferHandle real = describe(tensor.buffers[i]);
    HURRAY_TRY(real.validate(i));
    HURRAY_TRY(require_colocated(tensor.descriptor.buffers[0], real, i));
    const SyncMode declared = tensor.descriptor.buffers[i].sync_mode;
    HURRAY_REQUIRE(declared == real.sync_mode, "sync.consumer-inspects"_clause, InvalidSyncMode,
                   indexed("buffer", i, "sync_mode"),
                   cat(name(real.sync_mode), ", as the buffer was handed off"), name(declared));
  }
  return {};
}

// The Consumer Requirement.
Status follow_sync_mode(const Stream& stream, const Memory& memory) {
  Backend& backend = memory.block->backend;
  if (memory.event) return backend.wait(stream.native(), memory.event.get());
  if (!memory.stream || memory.stream.get() == stream.native()) return {};
  HURRAY_ASSIGN(const Handle declared, backend.record(memory.stream.get()));
  return backend.wait(stream.native(), declared.get());
}

// The producer may have written with work of its own, which nothing has held the buffers for.
Status begin_hand_off(const Stream& producer, const Tensor& tensor) {
  HURRAY_TRY(acquire(producer, tensor));
  for (const Tensor* part : flatten(tensor)) HURRAY_TRY(hold_all(producer, part->buffers));
  return {};
}

Status check_payload(const Context& context, const BufferHandle& handle,
                     const SyncPayload& payload) {
  HURRAY_REQUIRE(payload.event.has_value() == (handle.sync_mode == SyncMode::Event) &&
                     payload.stream.has_value() == (handle.sync_mode == SyncMode::ConsumerStream),
                 "abi.sync-mismatch"_clause, InvalidSyncMode, "the payload",
                 cat("that of sync mode ", name(handle.sync_mode)),
                 payload.event ? "an event" : (payload.stream ? "a stream" : "absent"));
  const Backend* backend = &Access::backend(context);
  HURRAY_EXPECT((!payload.event || &Access::backend(*payload.event) == backend) &&
                    (!payload.stream || &Access::backend(*payload.stream) == backend),
                InvalidDevice, "the payload", "the tensor's device's", "another device's");
  return {};
}

}  // namespace

Status acquire(const Stream& stream, const Tensor& tensor) {
  for (const Tensor* part : flatten(tensor)) {
    HURRAY_TRY(check_resident(Access::backend(stream), *part));
    for (const Buffer& buffer : part->buffers) {
      HURRAY_TRY(follow_sync_mode(stream, *memory_of(buffer)));
    }
  }
  return {};
}

Result<Tensor> assemble(Descriptor descriptor, std::vector<Buffer> buffers) {
  Tensor tensor{std::move(descriptor), std::move(buffers)};
  HURRAY_TRY(check_buffers(tensor));
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    HURRAY_ASSIGN(const Context first, Context::of(tensor.buffers[0]));
    const Result<Context> context = Context::of(tensor.buffers[i]);
    HURRAY_REQUIRE(context && *context == first, "handle.colocation"_clause, InvalidDevice,
                   cat("buffer ", i), "on the device of buffer 0", "elsewhere");
    tensor.descriptor.buffers[i] = describe(tensor.buffers[i]);
    HURRAY_TRY(tensor.descriptor.buffers[i].validate(i));
    HURRAY_TRY(require_colocated(tensor.descriptor.buffers[0], tensor.descriptor.buffers[i], i));
  }
  return tensor;
}

Result<Tensor> hand_off_synced(const Stream& producer, const Tensor& tensor) {
  HURRAY_TRY(acquire(producer, tensor));
  HURRAY_TRY(producer.synchronize());
  return with_payload(tensor, nullptr, nullptr);
}

Result<Tensor> hand_off_with_event(const Stream& producer, const Tensor& tensor) {
  HURRAY_TRY(begin_hand_off(producer, tensor));
  HURRAY_ASSIGN(const Event written, producer.record());
  return with_payload(tensor, Access::handle(written), nullptr);
}

Result<Tensor> hand_off_to_stream(const Stream& producer, const Tensor& tensor,
                                  const Stream& consumer) {
  HURRAY_TRY(begin_hand_off(producer, tensor));
  HURRAY_ASSIGN(const Event written, producer.record());
  HURRAY_TRY(consumer.wait(written));
  return with_payload(tensor, nullptr, Access::handle(consumer));
}

Result<Tensor> accept(const Stream& stream, const Tensor& tensor) {
  // Holding keeps the memory until the producer's work is done, even if `stream` never uses it.
  HURRAY_TRY(begin_hand_off(stream, tensor));
  return with_payload(tensor, nullptr, Access::handle(stream));
}

SyncPayload payload_of(const Buffer& buffer) {
  const Memory* memory = memory_of(buffer);
  if (memory == nullptr) return {};
  Backend* backend = &memory->block->backend;
  if (memory->event) return {.event = Access::make<Event>(backend, memory->event)};
  if (memory->stream) return {.stream = Access::make<Stream>(backend, memory->stream)};
  return {};
}

Result<Tensor> adopt(const Context& context, const Tensor& tensor, const SyncPayload& payload) {
  HURRAY_TRY(validate(tensor, Depth::Parse, {.mode = Mode::Permissive}));
  Backend& backend = Access::backend(context);
  const auto take_on = [&](const Buffer& buffer, const BufferHandle& handle) -> Result<Buffer> {
    HURRAY_EXPECT(handle.device == backend.kind, InvalidDevice, "device_tag", name(backend.kind),
                  name(handle.device));
    HURRAY_TRY(check_payload(context, handle, payload));
    Memory memory;
    if (const Memory* ours = memory_of(buffer)) {
      HURRAY_TRY(require_resident(backend, buffer, "the buffer"));
      memory = {ours->block, ours->sub_buffer};
    } else {
      // As in a tensor from a file, whose tags say only where it once was.
      HURRAY_EXPECT(!buffer.is_host() || buffer.size() == 0 ||
                        handle.memory_class == MemoryClass::HostPinned ||
                        handle.memory_class == MemoryClass::Unified,
                    InvalidDevice, "the buffer", "on the device", "in host memory");
      HURRAY_TRY(check_foreign(backend, buffer.address(), buffer.size(), handle.memory_class));
      memory.block = std::make_shared<Block>(backend, handle.memory_class, buffer.owner(),
                                             !buffer.is_host() || buffer.is_writable());
    }
    if (payload.event) memory.event = Access::handle(*payload.event);
    if (payload.stream) memory.stream = Access::handle(*payload.stream);
    return make_buffer(buffer.address(), buffer.size(), std::move(memory));
  };
  return with_each_buffer(tensor, take_on);
}

}  // namespace hurray::device
