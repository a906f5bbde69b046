// Typed access to a tensor's arrays, views that share them, and DLPack.
#include <algorithm>

#include "extension.hpp"
#include "hurray/access/dlpack.hpp"
#include "hurray/access/typed.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace {

static_assert(HURRAY_EXT_PART_SEQ_PTR == tag_byte(Part::SeqPtr));
static_assert(HURRAY_EXT_COPY_ALWAYS == tag_byte(Copy::Always));

Result<Copy> to_copy(std::uint32_t copy) {
  HURRAY_EXPECT(copy <= HURRAY_EXT_COPY_ALWAYS, InvalidArgument, "copy", "0, 1 or 2", copy);
  return static_cast<Copy>(copy);
}

template <typename Managed>
HurrayStatus give_dlpack(
    const HurrayExtTensor* tensor, std::uint32_t copy, std::int32_t device_id, Managed** out,
    Result<std::unique_ptr<Managed, DlpackDeleter>> (*make)(const Tensor&, Copy, std::int32_t)) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const Copy policy, to_copy(copy));
    HURRAY_ASSIGN(auto managed, make(state.tensor, policy, device_id));
    *out = managed.release();
    return {};
  });
}

// The owner gets the deleter once the call can no longer fail.
template <typename Managed>
HurrayStatus take_dlpack(Managed** managed, std::uint32_t copy, HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(managed);
    HURRAY_NOT_NULL(*managed);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const Copy policy, to_copy(copy));
    HURRAY_ASSIGN(Array array, described_by(*managed));
    const auto release = std::make_shared<Release>();
    array.owner = release;
    HURRAY_ASSIGN(Tensor tensor, from_array(array, {.copy = policy}));
    HURRAY_TRY(give(out, {std::move(tensor)}));
    release->arm([](void* held) { DlpackDeleter{}(static_cast<Managed*>(held)); },
                 std::exchange(*managed, nullptr));
    return {};
  });
}

}  // namespace

HurrayStatus hurray_ext_tensor_part(const HurrayExtTensor* tensor, uint32_t part, uint32_t level,
                                    uint8_t type, const void** out_data, size_t* out_count) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out_data);
    HURRAY_NOT_NULL(out_count);
    HURRAY_EXPECT(part <= HURRAY_EXT_PART_SEQ_PTR, InvalidArgument, "part", "0 to 7", part);
    HURRAY_ASSIGN(const PartData found,
                  find_part(state.tensor, static_cast<Part>(part), ElementType{type}, level));
    *out_data = found.data;
    *out_count = found.count;
    return {};
  });
}

HurrayStatus hurray_ext_tensor_strided(const HurrayExtTensor* tensor, uint8_t type,
                                       const void** out_first, int64_t* out_strides,
                                       size_t capacity) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out_first);
    HURRAY_ASSIGN(const auto strides, array_of(out_strides, capacity, "out_strides"));
    HURRAY_ASSIGN(const StridedData found, find_strided(state.tensor, ElementType{type}));
    if (!found.strides.empty())
      HURRAY_TRY(require_room(out_strides, capacity, found.strides.size()));
    std::ranges::copy(found.strides, strides.begin());
    *out_first = found.first;
    return {};
  });
}

HurrayStatus hurray_ext_tensor_slice(const HurrayExtTensor* tensor, const HurrayExtRange* ranges,
                                     uint32_t range_count, HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(Box box, to_box(ranges, range_count));
    const Shape& shape = state.tensor.descriptor.shape;
    for (std::size_t k = box.size(); k < shape.size(); ++k) box.push_back({0, shape[k]});
    HURRAY_ASSIGN(Tensor view, slice(state.tensor, box));
    return give(out, {std::move(view), state.options});
  });
}

HurrayStatus hurray_ext_tensor_transpose(const HurrayExtTensor* tensor, const uint32_t* axes,
                                         uint32_t rank, HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const auto order, per_dimension(axes, rank, "axes"));
    HURRAY_ASSIGN(Tensor view, transpose(state.tensor, order));
    return give(out, {std::move(view), state.options});
  });
}

HurrayStatus hurray_ext_tensor_to_dlpack(const HurrayExtTensor* tensor, uint32_t copy,
                                         int32_t device_id, DLManagedTensorVersioned** out) {
  return give_dlpack(tensor, copy, device_id, out, to_dlpack);
}

HurrayStatus hurray_ext_tensor_to_legacy_dlpack(const HurrayExtTensor* tensor, uint32_t copy,
                                                int32_t device_id, DLManagedTensor** out) {
  return give_dlpack(tensor, copy, device_id, out, to_legacy_dlpack);
}

HurrayStatus hurray_ext_tensor_from_dlpack(DLManagedTensorVersioned** managed, uint32_t copy,
                                           HurrayExtTensor** out) {
  return take_dlpack(managed, copy, out);
}

HurrayStatus hurray_ext_tensor_from_legacy_dlpack(DLManagedTensor** managed, uint32_t copy,
                                                  HurrayExtTensor** out) {
  return take_dlpack(managed, copy, out);
}
