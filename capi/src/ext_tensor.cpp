// Making tensors, and passing them to and from the standard ABI's lists and contexts.
#include <algorithm>

#include "extension.hpp"
#include "hurray/device/context.hpp"
#include "hurray/tensor/relayout.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace {

// The deleter of imported memory's owner. It gets its list once the import can no longer fail.
struct ImportedList {
  HurrayBufferList* list = nullptr;

  void operator()(const void* /*unused*/) const noexcept {
    if (list != nullptr) Destroy{}(list);
  }
};

Status check_against_entry(const BufferHandle& given, const BufferHandle& entry, std::size_t i) {
  const auto field = [i](const char* member) { return indexed("list", i, member); };
  HURRAY_REQUIRE(given.byte_size == entry.byte_size, "abi.list-order"_clause, BufferMismatch,
                 field("byte_size"), entry.byte_size, given.byte_size);
  HURRAY_EXPECT(static_cast<std::size_t>(given.byte_size) == given.byte_size, BufferMismatch,
                field("byte_size"), "one that fits in memory", given.byte_size);
  HURRAY_REQUIRE(given.byte_size == 0 || given.alignment >= entry.alignment,
                 "buffer.declared-alignment"_clause, InvalidAlignment, field("alignment"),
                 cat("at least ", entry.alignment), given.alignment);
  HURRAY_EXPECT(given.device == entry.device, InvalidDevice, field("device_tag"),
                name(entry.device), name(given.device));
  HURRAY_EXPECT(given.memory_class == entry.memory_class, InvalidMemoryClass, field("memory_class"),
                name(entry.memory_class), name(given.memory_class));
  HURRAY_REQUIRE(given.sync_mode == entry.sync_mode, "abi.sync-mismatch"_clause, InvalidSyncMode,
                 field("sync_mode"), name(entry.sync_mode), name(given.sync_mode));
  return {};
}

// Memory that the host could read only after waiting for a device is treated as the device's.
Buffer borrow(const BufferState& source, const Buffer::Owner& owner) {
  const auto size = static_cast<std::size_t>(source.declared.byte_size);
  if (is_host_memory(source.declared) && source.declared.sync_mode == SyncMode::ProducerSynced) {
    return Buffer::borrow({static_cast<const std::uint8_t*>(source.data), size}, owner);
  }
  return Buffer::on_device(source.data, size, owner);
}

// What is true of the memory, where `declared` may be only what a file or a stream said.
Result<BufferHandle> true_handle(const Buffer& buffer, const BufferHandle& declared) {
  if (std::get_deleter<ImportedList>(buffer.owner()) != nullptr) return declared;
  if (!buffer.is_host() || device::is_device_memory(buffer)) {
    HURRAY_REQUIRE(declared.sync_mode == SyncMode::ProducerSynced, "abi.sync-mismatch"_clause,
                   InvalidSyncMode, "sync_mode",
                   "producer_synced (or use hurray_ext_tensor_hand_off)", name(declared.sync_mode));
    return declared;
  }
  BufferHandle handle{declared.byte_size, declared.alignment};
  if (handle.byte_size != 0) handle.alignment = std::min(handle.alignment, buffer.alignment());
  HURRAY_TRY(handle.validate());
  return handle;
}

}  // namespace

namespace hurray::capi {

Status require_not_head(const Descriptor& descriptor) {
  HURRAY_EXPECT(layout_tag(descriptor.layout) != LayoutTag::Composite, InvalidArgument,
                "the layout", "one with buffers of its own", "composite");
  return {};
}

Status export_buffers(const Descriptor& descriptor, const std::vector<Buffer>& buffers,
                      const DescriptorOptions& options, HurrayBufferList** out_list,
                      HurrayTensorContext** out_context) {
  auto list = make_handle<HurrayBufferList>({});
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    auto handle = make_handle<HurrayBuffer>({.data = const_cast<void*>(buffers[i].address()),
                                             .declared = descriptor.buffers[i],
                                             .owner = buffers[i].owner()});
    list->state->push(handle.get());
    static_cast<void>(handle.release());
  }
  HURRAY_ASSIGN(Bytes encoded, encode(descriptor, options));
  HURRAY_TRY(give(out_context, {.descriptor = std::move(encoded)}));
  *out_list = list.release();
  return {};
}

}  // namespace hurray::capi

HurrayStatus hurray_ext_tensor_allocate(const HurrayDescriptor* descriptor, HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, descriptor);
    HURRAY_NOT_NULL(out);
    HURRAY_TRY(require_not_head(state.descriptor));
    HURRAY_ASSIGN(Tensor tensor, allocate_tensor(state.descriptor));
    return give(out, {std::move(tensor), state.options});
  });
}

HurrayStatus hurray_ext_tensor_from_doubles(uint8_t type, const uint64_t* shape, uint32_t rank,
                                            const double* values, size_t count,
                                            HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const Shape extents, per_dimension(shape, rank, "shape"));
    HURRAY_ASSIGN(const auto given, array_of(values, count, "values"));
    const std::vector<Number> numbers(given.begin(), given.end());
    HURRAY_ASSIGN(Tensor tensor, from_values(ElementType{type}, extents, numbers));
    return give(out, {std::move(tensor)});
  });
}

HurrayStatus hurray_ext_tensor_import(const HurrayDescriptor* descriptor, HurrayBufferList** list,
                                      HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, descriptor);
    HURRAY_NOT_NULL(list);
    HURRAY_OPEN(given, *list);
    HURRAY_NOT_NULL(out);
    HURRAY_TRY(require_not_head(state.descriptor));
    const BufferTable& table = state.descriptor.buffers;
    HURRAY_EXPECT(given.buffers.size() == table.size(), BufferMismatch, "the length of the list",
                  table.size(), given.buffers.size());

    const Buffer::Owner owner(*list, ImportedList{});
    Tensor tensor{state.descriptor};
    for (std::size_t i = 0; i < table.size(); ++i) {
      const BufferState& source = *given.buffers[i]->state;
      HURRAY_TRY(check_against_entry(source.declared, table[i], i));
      tensor.buffers.push_back(borrow(source, owner));
    }
    HURRAY_TRY(give(out, {std::move(tensor), state.options}));
    std::get_deleter<ImportedList>(owner)->list = std::exchange(*list, nullptr);
    return {};
  });
}

HurrayStatus hurray_ext_tensor_export(const HurrayExtTensor* tensor, HurrayBufferList** out_list,
                                      HurrayTensorContext** out_context) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out_list);
    HURRAY_NOT_NULL(out_context);
    HURRAY_TRY(require_not_head(state.tensor.descriptor));

    Descriptor descriptor = state.tensor.descriptor;
    for (std::size_t i = 0; i < descriptor.buffers.size(); ++i) {
      BufferHandle& handle = descriptor.buffers[i];
      HURRAY_ASSIGN(handle, true_handle(state.tensor.buffers[i], handle));
    }
    return export_buffers(descriptor, state.tensor.buffers, state.options, out_list, out_context);
  });
}

HurrayStatus hurray_ext_tensor_compose(const HurrayDescriptor* head,
                                       HurrayExtTensor* const* members, size_t count,
                                       HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, head);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const auto given, array_of(members, count, "members"));
    const LayoutTag tag = layout_tag(state.descriptor.layout);
    HURRAY_EXPECT(tag == LayoutTag::Composite, InvalidArgument, "the head's layout", "composite",
                  name(tag));
    TensorState composite{{state.descriptor}, state.options};
    for (const HurrayExtTensor* member : given) {
      HURRAY_OPEN(part, member);
      composite.tensor.members.push_back(part.tensor);
      composite.options = merged(std::move(composite.options), part.options);
    }
    HURRAY_TRY(validate(composite.tensor, Depth::Parse, composite.options));
    return give(out, std::move(composite));
  });
}

HurrayStatus hurray_ext_tensor_destroy(HurrayExtTensor** tensor) {
  return destroy(Api::Extension, tensor);
}

HurrayStatus hurray_ext_tensor_descriptor(const HurrayExtTensor* tensor,
                                          const HurrayDescriptor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    if (!state.descriptor) {
      state.descriptor = make_handle<HurrayDescriptor>(
          {.descriptor = state.tensor.descriptor, .options = state.options, .on_loan = true});
    }
    *out = state.descriptor.get();
    return {};
  });
}

HurrayStatus hurray_ext_tensor_buffer(const HurrayExtTensor* tensor, size_t index,
                                      const void** out_data, size_t* out_size) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out_data);
    HURRAY_NOT_NULL(out_size);
    HURRAY_TRY(require_index(index, state.tensor.buffers.size()));
    *out_data = state.tensor.buffers[index].address();
    *out_size = state.tensor.buffers[index].size();
    return {};
  });
}

HurrayStatus hurray_ext_tensor_buffer_mut(HurrayExtTensor* tensor, size_t index, void** out_data,
                                          size_t* out_size) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out_data);
    HURRAY_NOT_NULL(out_size);
    HURRAY_TRY(require_index(index, state.tensor.buffers.size()));
    const Buffer& buffer = state.tensor.buffers[index];
    HURRAY_REQUIRE(buffer.is_writable() && buffer.owner().use_count() <= 1,
                   "buffer.immutable"_clause, InvalidArgument, cat("buffer ", index),
                   "this tensor's alone", buffer.is_writable() ? "shared" : "read-only");
    *out_data = buffer.writable_bytes().data();
    *out_size = buffer.size();
    return {};
  });
}

HurrayStatus hurray_ext_tensor_member(const HurrayExtTensor* tensor, size_t index,
                                      HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    HURRAY_TRY(require_index(index, state.tensor.members.size()));
    return give(out, {state.tensor.members[index], state.options});
  });
}

HurrayStatus hurray_ext_tensor_validate(const HurrayExtTensor* tensor, uint32_t depth) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_EXPECT(depth <= HURRAY_EXT_DEPTH_FULL, InvalidArgument, "depth", "0, 1 or 2", depth);
    return validate(state.tensor, static_cast<Depth>(depth), state.options);
  });
}
