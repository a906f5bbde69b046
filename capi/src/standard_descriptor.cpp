// Descriptors and tensor contexts (impl/c-ffi.md).
#include <algorithm>

#include "standard.hpp"

using namespace hurray;
using namespace hurray::capi;

uint32_t hurray_c_abi_version() { return HURRAY_C_ABI_VERSION; }

HurrayStatus hurray_descriptor_decode(const uint8_t* bytes, uintptr_t len,
                                      HurrayDescriptor** out_handle) {
  return standard([&]() -> Status {
    HURRAY_NOT_NULL(bytes);
    HURRAY_NOT_NULL(out_handle);
    HURRAY_ASSIGN(const ByteSpan input, array_of(bytes, len, "bytes"));
    HURRAY_ASSIGN(Descriptor descriptor, decode_descriptor(input));
    return give(out_handle, {std::move(descriptor)});
  });
}

HurrayStatus hurray_descriptor_destroy(HurrayDescriptor* handle) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, handle);
    HURRAY_EXPECT(!state.on_loan, InvalidArgument, "handle", "one that the caller owns", "on loan");
    Destroy{}(handle);
    return {};
  });
}

HurrayStatus hurray_descriptor_element_type_tag(const HurrayDescriptor* handle, uint8_t* out_tag) {
  return get(Api::Standard, handle, out_tag,
             [](const DescriptorState& d) { return tag_byte(d.descriptor.type); });
}

HurrayStatus hurray_descriptor_layout_tag(const HurrayDescriptor* handle, uint8_t* out_tag) {
  return get(Api::Standard, handle, out_tag,
             [](const DescriptorState& d) { return tag_byte(layout_tag(d.descriptor.layout)); });
}

HurrayStatus hurray_descriptor_rank(const HurrayDescriptor* handle, uint32_t* out_rank) {
  return get(Api::Standard, handle, out_rank,
             [](const DescriptorState& d) { return static_cast<uint32_t>(d.descriptor.rank()); });
}

HurrayStatus hurray_descriptor_buffer_count(const HurrayDescriptor* handle, uint32_t* out_count) {
  return get(Api::Standard, handle, out_count, [](const DescriptorState& d) {
    return static_cast<uint32_t>(d.descriptor.buffers.size());
  });
}

HurrayStatus hurray_descriptor_byte_offset(const HurrayDescriptor* handle, uint64_t* out_offset) {
  return get(Api::Standard, handle, out_offset,
             [](const DescriptorState& d) { return d.descriptor.byte_offset; });
}

HurrayStatus hurray_descriptor_shape(const HurrayDescriptor* handle, uint64_t* out_dims,
                                     uintptr_t* out_rank) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, handle);
    HURRAY_NOT_NULL(out_rank);
    const Shape& shape = state.descriptor.shape;
    const uintptr_t capacity = std::exchange(*out_rank, shape.size());
    HURRAY_TRY(require_room(out_dims, capacity, shape.size()));
    std::copy(shape.begin(), shape.end(), out_dims);
    return {};
  });
}

HurrayStatus hurray_tensor_context_new(uint32_t abi_version, const uint8_t* descriptor_bytes,
                                       uint64_t descriptor_len, void* owner,
                                       HurrayOwnerReleaseFn owner_release,
                                       HurrayTensorContext** out_ctx) {
  return standard([&]() -> Status {
    HURRAY_NOT_NULL(out_ctx);
    HURRAY_ASSIGN(const ByteSpan bytes,
                  array_of(descriptor_bytes, descriptor_len, "descriptor_bytes"));
    HURRAY_TRY(give(out_ctx, {abi_version, Bytes(bytes.begin(), bytes.end())}));
    (*out_ctx)->state->release.arm(owner_release, owner);
    return {};
  });
}

HurrayStatus hurray_tensor_context_abi_version(const HurrayTensorContext* ctx, uint32_t* out) {
  return get(Api::Standard, ctx, out, [](const ContextState& state) { return state.abi_version; });
}

HurrayStatus hurray_tensor_context_descriptor(const HurrayTensorContext* ctx,
                                              const uint8_t** out_bytes, uint64_t* out_len) {
  return standard([&]() -> Status {
    HURRAY_OPEN(state, ctx);
    HURRAY_NOT_NULL(out_bytes);
    HURRAY_NOT_NULL(out_len);
    *out_bytes = state.descriptor.empty() ? nullptr : state.descriptor.data();
    *out_len = state.descriptor.size();
    return {};
  });
}

HurrayStatus hurray_tensor_context_destroy(HurrayTensorContext** ctx) {
  return destroy(Api::Standard, ctx);
}
