// DLPack's structs to and from Array.
#include "hurray/access/dlpack.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "access/dlpack_abi.hpp"
#include "access/exchange.hpp"

namespace hurray {
namespace {

dlpack::Versioned& opened(DLManagedTensorVersioned* managed) {
  return *reinterpret_cast<dlpack::Versioned*>(managed);
}

dlpack::Legacy& opened(DLManagedTensor* managed) {
  return *reinterpret_cast<dlpack::Legacy*>(managed);
}

// What stands behind a DLPack tensor that we made.
template <typename Managed>
struct Exported {
  std::remove_reference_t<decltype(opened(std::declval<Managed*>()))> managed = {};
  Strides shape;
  Strides strides;
  Buffer::Owner owner;
};

template <typename Managed>
Result<std::unique_ptr<Managed, DlpackDeleter>> make_managed(Array& array) {
  const auto type = std::ranges::find(dlpack::kTypes, array.type, &dlpack::TypeRow::type);
  if (type == dlpack::kTypes.end()) {
    return Error(ErrorKind::Unsupported, cat("DLPack has no type for ", name(array.type)));
  }
  HURRAY_EXPECT(array.is_padded || array.type != ElementType::Bool, Unsupported,
                "the array of bools", "a byte for each, as DLPack has", "packed");
  HURRAY_ASSIGN(const std::int32_t device_type,
                dlpack_device_type(array.device, array.memory_class));

  auto exported = std::make_unique<Exported<Managed>>();
  for (const std::uint64_t extent : array.shape) {
    exported->shape.push_back(static_cast<std::int64_t>(extent));
  }
  exported->strides = array.strides.empty() ? RowMajor::strides(array.shape) : array.strides;
  exported->owner = std::move(array.owner);
  auto& managed = exported->managed;
  managed.tensor = {.data = array.data,
                    .device_type = device_type,
                    .device_id = array.device_id,
                    .ndim = static_cast<std::int32_t>(array.shape.size()),
                    .type_code = type->code,
                    .type_bits = type->bits,
                    .type_lanes = 1,
                    .shape = exported->shape.data(),
                    .strides = exported->strides.data(),
                    .byte_offset = array.byte_offset};
  managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(opened(self).context);
  };
  managed.context = exported.release();
  return std::unique_ptr<Managed, DlpackDeleter>(reinterpret_cast<Managed*>(&managed));
}

// Whether the padding is more than DLPack gives the type anyway.
bool needs_padded_flag(const Array& array) {
  return array.is_padded && array.type != ElementType::Bool;
}

Status read_device(const dlpack::Fields& fields, Array& array) {
  for (const auto& [device, types] : dlpack::kDevices) {
    const auto found = std::ranges::find(types, fields.device_type);
    if (fields.device_type == 0 || found == types.end()) continue;
    const auto memory_class = static_cast<MemoryClass>(found - types.begin());
    if (device == Device::Cpu || memory_class == MemoryClass::HostPinned) return {};
    array.device = device;
    array.memory_class = memory_class;
    array.device_id = fields.device_id;
    return {};
  }
  return Error(ErrorKind::InvalidDevice,
               cat("Hurray has no device for DLPack device type ", fields.device_type));
}

Status read_shape(const dlpack::Fields& fields, Array& array) {
  HURRAY_EXPECT(fields.ndim >= 0 && std::cmp_less_equal(fields.ndim, kMaxRank), InvalidArgument,
                "the DLPack tensor's ndim", cat("0 to ", kMaxRank), fields.ndim);
  HURRAY_EXPECT(fields.ndim == 0 || fields.shape != nullptr, InvalidArgument,
                "the DLPack tensor's shape", cat(fields.ndim, " extents"), "null");
  for (std::int32_t k = 0; k < fields.ndim; ++k) {
    HURRAY_EXPECT(fields.shape[k] >= 0, InvalidArgument, "an extent of the DLPack tensor's shape",
                  "0 or more", fields.shape[k]);
    array.shape.push_back(static_cast<std::uint64_t>(fields.shape[k]));
    if (fields.strides != nullptr) array.strides.push_back(fields.strides[k]);
  }
  return {};
}

// PyTorch's float4 comes in pairs along the last axis.
Status split_lanes(std::uint16_t lanes, Array& array) {
  HURRAY_EXPECT(is_row_major(array.shape, array.strides), Unsupported,
                cat("the array of packed ", name(array.type)), "a contiguous one", "strided");
  if (array.shape.empty()) array.shape = {1};
  HURRAY_ASSIGN(array.shape.back(), (Checked(array.shape.back()) * lanes).size("the last extent"));
  array.strides.clear();
  return {};
}

Result<Array> read_fields(const dlpack::Fields& fields, std::uint64_t flags) {
  Array array{.data = fields.data,
              .byte_offset = fields.byte_offset,
              .is_writable = (flags & dlpack::kReadOnly) == 0,
              .is_copy = (flags & dlpack::kIsCopied) != 0};
  HURRAY_TRY(read_device(fields, array));
  HURRAY_TRY(read_shape(fields, array));
  const std::uint16_t lanes = fields.type_lanes;
  const auto type = std::ranges::find_if(dlpack::kTypes, [&](const dlpack::TypeRow& row) {
    return row.code == fields.type_code && row.bits == fields.type_bits;
  });
  if (type == dlpack::kTypes.end() || lanes == 0 || (lanes != 1 && type->bits >= 8)) {
    return Error(ErrorKind::Unsupported,
                 cat("Hurray has no type for DLPack's code ", fields.type_code, ", ",
                     fields.type_bits, " bits, ", lanes, " lanes"));
  }
  array.type = type->type;
  array.is_padded = array.type == ElementType::Bool ||
                    (type->bits < 8 && lanes == 1 && (flags & dlpack::kIsPadded) != 0);
  if (lanes != 1) HURRAY_TRY(split_lanes(lanes, array));
  return array;
}

template <typename Owned>
Result<Tensor> take_over(Owned managed, Copy copy) {
  HURRAY_ASSIGN(Array array, described_by(managed.get()));
  array.owner = std::move(managed);
  return from_array(array, {.copy = copy});
}

Result<Array> array_on_device(const Tensor& tensor, Copy copy, std::int32_t device_id) {
  HURRAY_ASSIGN(Array array, to_array(tensor, {.copy = copy}));
  if (array.device != Device::Cpu) array.device_id = device_id;
  return array;
}

}  // namespace

void DlpackDeleter::operator()(DLManagedTensorVersioned* managed) const noexcept {
  if (opened(managed).deleter != nullptr) opened(managed).deleter(managed);
}

void DlpackDeleter::operator()(DLManagedTensor* managed) const noexcept {
  if (opened(managed).deleter != nullptr) opened(managed).deleter(managed);
}

Result<std::int32_t> dlpack_device_type(Device device, MemoryClass memory_class) {
  const auto row = std::ranges::find(dlpack::kDevices, device, &dlpack::DeviceRow::device);
  const std::size_t column = tag_byte(memory_class);
  if (row != dlpack::kDevices.end() && column < row->types.size() && row->types[column] != 0) {
    return row->types[column];
  }
  return Error(ErrorKind::InvalidDevice, cat("DLPack has no device type for ", name(memory_class),
                                             " memory on ", name(device)));
}

Result<Dlpack> to_dlpack(Array array) {
  HURRAY_ASSIGN(Dlpack result, make_managed<DLManagedTensorVersioned>(array));
  dlpack::Versioned& managed = opened(result.get());
  managed.major = dlpack::kMajor;
  managed.minor = dlpack::kMinor;
  managed.flags = (array.is_writable ? 0 : dlpack::kReadOnly) |
                  (array.is_copy ? dlpack::kIsCopied : 0) |
                  (needs_padded_flag(array) ? dlpack::kIsPadded : 0);
  return result;
}

Result<LegacyDlpack> to_legacy_dlpack(Array array) {
  if (!array.is_writable || needs_padded_flag(array)) {
    return Error(ErrorKind::Unsupported,
                 cat("legacy DLPack cannot say ", array.is_writable ? "padded" : "read-only",
                     ": ask for version 1.0 or later, or for a copy"));
  }
  return make_managed<DLManagedTensor>(array);
}

Result<Array> described_by(const DLManagedTensorVersioned* managed) {
  HURRAY_EXPECT(managed != nullptr, InvalidArgument, "the DLPack tensor", "one", "null");
  const auto& given = *reinterpret_cast<const dlpack::Versioned*>(managed);
  // Of another major version, only the deleter may be used.
  HURRAY_EXPECT(given.major == dlpack::kMajor, Unsupported, "the major version of DLPack",
                dlpack::kMajor, given.major);
  return read_fields(given.tensor, given.flags);
}

Result<Array> described_by(const DLManagedTensor* managed) {
  HURRAY_EXPECT(managed != nullptr, InvalidArgument, "the DLPack tensor", "one", "null");
  // A legacy producer may be immutable, as JAX is.
  return read_fields(reinterpret_cast<const dlpack::Legacy*>(managed)->tensor, dlpack::kReadOnly);
}

Result<Dlpack> to_dlpack(const Tensor& tensor, Copy copy, std::int32_t device_id) {
  HURRAY_ASSIGN(Array array, array_on_device(tensor, copy, device_id));
  return to_dlpack(std::move(array));
}

Result<LegacyDlpack> to_legacy_dlpack(const Tensor& tensor, Copy copy, std::int32_t device_id) {
  HURRAY_ASSIGN(Array array, array_on_device(tensor, copy, device_id));
  return to_legacy_dlpack(std::move(array));
}

Result<Tensor> from_dlpack(Dlpack managed, Copy copy) {
  return take_over(std::move(managed), copy);
}

Result<Tensor> from_dlpack(LegacyDlpack managed, Copy copy) {
  return take_over(std::move(managed), copy);
}

}  // namespace hurray
