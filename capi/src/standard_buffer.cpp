// Buffers, handoffs and buffer lists (impl/c-ffi.md, buffer-protocol.md).
#include <algorithm>

#include "standard.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace hurray::capi {

Release& Release::operator=(Release&& other) noexcept {
  std::swap(with_context_, other.with_context_);
  std::swap(without_context_, other.without_context_);
  std::swap(pointer_, other.pointer_);
  std::swap(context_, other.context_);
  return *this;
}

Release::~Release() {
  // A callback written in C++ may throw. The buffers after it must still be released.
  static_cast<void>(standard([this]() -> Status {
    if (with_context_ != nullptr) with_context_(pointer_, context_);
    if (without_context_ != nullptr) without_context_(pointer_);
    return {};
  }));
}

void Release::arm(HurrayReleaseCallback release, void* data, void* context) noexcept {
  with_context_ = release;
  pointer_ = data;
  context_ = context;
}

void Release::arm(HurrayOwnerReleaseFn release, void* owner) noexcept {
  without_context_ = release;
  pointer_ = owner;
}

BufferListState::~BufferListState() {
  for (HurrayBuffer*& slot : buffers) Destroy{}(std::exchange(slot, nullptr));
}

void BufferListState::push(HurrayBuffer* buffer) {
  buffers.push_back(buffer);
  buffer->state->in_list = true;
}

bool is_host_memory(const BufferHandle& handle) {
  return handle.device == Device::Cpu || handle.memory_class == MemoryClass::HostPinned ||
         handle.memory_class == MemoryClass::Unified;
}

Status check_address(const void* data, const BufferHandle& handle) {
  // On the other devices the pointer may be a driver's handle (Per-Device Memory Model).
  const bool is_address = is_host_memory(handle) || handle.device == Device::Cuda ||
                          handle.device == Device::Rocm || handle.device == Device::Hexagon ||
                          handle.device == Device::LevelZero;
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  HURRAY_REQUIRE(handle.byte_size == 0 || !is_address || address % handle.alignment == 0,
                 "buffer.declared-alignment"_clause, InvalidAlignment, "the buffer's address",
                 cat("a multiple of ", handle.alignment), hex(address));
  return {};
}

}  // namespace hurray::capi

namespace {

Status require_sync_mode(const BufferHandle& handle, SyncMode handoff) {
  HURRAY_REQUIRE(handle.sync_mode == handoff, "abi.sync-mismatch"_clause, InvalidSyncMode,
                 "the handoff", name(handle.sync_mode), name(handoff));
  return {};
}

Status require_member(bool present, const char* member, Clause clause) {
  HURRAY_REQUIRE(present, clause, InvalidArgument, member, "a pointer", "null");
  return {};
}

Status require_device(const BufferHandle& handle, std::uint8_t tag, Clause clause) {
  HURRAY_REQUIRE(Device{tag} == handle.device, clause, InvalidDevice, "the payload's device",
                 name(handle.device), name(Device{tag}));
  return {};
}

Status require_unlisted(const BufferState& buffer) {
  HURRAY_REQUIRE(!buffer.in_list, "abi.list-borrow"_clause, InvalidArgument, "buffer",
                 "a handle that the caller owns", "a list's");
  return {};
}

}  // namespace

HurrayStatus hurray_buffer_from_ptr(void* data, uint64_t byte_size, uint32_t alignment,
                                    uint8_t device_tag, uint8_t sync_mode, uint8_t memory_class,
                                    HurrayReleaseCallback release, void* release_context,
                                    HurrayBuffer** out_handle) {
  return standard([&]() -> Status {
    HURRAY_NOT_NULL(out_handle);
    if (byte_size != 0) HURRAY_NOT_NULL(data);
    const BufferHandle declared{byte_size, alignment, Device{device_tag}, SyncMode{sync_mode},
                                MemoryClass{memory_class}};
    HURRAY_TRY(declared.validate());
    // A reader lets a reserved device through. The caller here is a producer, which may not use it.
    HURRAY_REQUIRE(declared.device <= Device::OpenCl || is_private(declared.device),
                   "handle.device-reserved"_clause, InvalidDevice, "device_tag",
                   "0x00 to 0x08, or private", hex(device_tag));
    HURRAY_TRY(check_address(data, declared));
    HURRAY_TRY(give(out_handle, {data, declared}));
    (*out_handle)->state->release.arm(release, data, release_context);
    return {};
  });
}

HurrayStatus hurray_buffer_destroy(HurrayBuffer* buffer) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, buffer);
    HURRAY_TRY(require_unlisted(state));
    Destroy{}(buffer);
    return {};
  });
}

HurrayStatus hurray_buffer_data_ptr(const HurrayBuffer* buffer, void** out_data) {
  return get(Api::Standard, buffer, out_data, [](const BufferState& b) { return b.data; });
}

HurrayStatus hurray_buffer_byte_size(const HurrayBuffer* buffer, uint64_t* out_byte_size) {
  return get(Api::Standard, buffer, out_byte_size,
             [](const BufferState& b) { return b.declared.byte_size; });
}

HurrayStatus hurray_buffer_alignment(const HurrayBuffer* buffer, uint32_t* out_alignment) {
  return get(Api::Standard, buffer, out_alignment,
             [](const BufferState& b) { return b.declared.alignment; });
}

HurrayStatus hurray_buffer_device_tag(const HurrayBuffer* buffer, uint8_t* out_device_tag) {
  return get(Api::Standard, buffer, out_device_tag,
             [](const BufferState& b) { return tag_byte(b.declared.device); });
}

HurrayStatus hurray_buffer_sync_mode(const HurrayBuffer* buffer, uint8_t* out_sync_mode) {
  return get(Api::Standard, buffer, out_sync_mode,
             [](const BufferState& b) { return tag_byte(b.declared.sync_mode); });
}

HurrayStatus hurray_buffer_memory_class(const HurrayBuffer* buffer, uint8_t* out_memory_class) {
  return get(Api::Standard, buffer, out_memory_class,
             [](const BufferState& b) { return tag_byte(b.declared.memory_class); });
}

HurrayStatus hurray_buffer_handoff_producer_synced(const HurrayBuffer* buffer) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, buffer);
    return require_sync_mode(state.declared, SyncMode::ProducerSynced);
  });
}

HurrayStatus hurray_buffer_handoff_event(const HurrayBuffer* buffer,
                                         const HurraySyncEventPayload* payload) {
  return standard([&]() -> Status {
    constexpr Clause kClause = "abi.event-payload"_clause;
    HURRAY_OPEN(state, buffer);
    HURRAY_NOT_NULL(payload);
    HURRAY_TRY(require_sync_mode(state.declared, SyncMode::Event));
    HURRAY_TRY(require_member(payload->sync_handle != nullptr, "sync_handle", kClause));
    HURRAY_TRY(require_member(payload->event_release_fn != nullptr, "event_release_fn", kClause));
    return require_device(state.declared, payload->sync_handle_device_tag, kClause);
  });
}

HurrayStatus hurray_buffer_handoff_consumer_stream(const HurrayBuffer* buffer,
                                                   const HurraySyncConsumerStreamPayload* payload) {
  return standard([&]() -> Status {
    constexpr Clause kClause = "abi.stream-payload"_clause;
    HURRAY_OPEN(state, buffer);
    HURRAY_NOT_NULL(payload);
    HURRAY_TRY(require_sync_mode(state.declared, SyncMode::ConsumerStream));
    HURRAY_TRY(require_member(payload->consumer_stream != nullptr, "consumer_stream", kClause));
    return require_device(state.declared, payload->consumer_stream_device_tag, kClause);
  });
}

HurrayStatus hurray_buffer_list_new(uint64_t capacity, HurrayBufferList** out_list) {
  return standard([&]() -> Status {
    HURRAY_NOT_NULL(out_list);
    BufferListState list;
    list.buffers.reserve(static_cast<std::size_t>(std::min<std::uint64_t>(capacity, kMaxBuffers)));
    return give(out_list, std::move(list));
  });
}

HurrayStatus hurray_buffer_list_push(HurrayBufferList* list, HurrayBuffer* buffer) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, list);
    HURRAY_OPEN(pushed, buffer);
    HURRAY_TRY(require_unlisted(pushed));
    state.push(buffer);
    return {};
  });
}

HurrayStatus hurray_buffer_list_len(const HurrayBufferList* list, uint64_t* out_len) {
  return get(Api::Standard, list, out_len,
             [](const BufferListState& state) { return state.buffers.size(); });
}

HurrayStatus hurray_buffer_list_get(const HurrayBufferList* list, uint64_t index,
                                    HurrayBuffer** out_buffer) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, list);
    HURRAY_NOT_NULL(out_buffer);
    HURRAY_TRY(require_index(index, state.buffers.size()));
    *out_buffer = state.buffers[static_cast<std::size_t>(index)];
    return {};
  });
}

HurrayStatus hurray_buffer_list_destroy(HurrayBufferList** list) {
  return destroy(Api::Standard, list);
}
