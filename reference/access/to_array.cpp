// A tensor's elements as strided memory for another library.
#include <algorithm>
#include <utility>

#include "access/exchange.hpp"
#include "hurray/tensor/relayout.hpp"
#include "tensor/source.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

Status check_exportable(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_EXPECT(!descriptor.quantization, Unsupported, "the tensor",
                "one whose elements are its values (dequantize it)", "quantized");
  HURRAY_EXPECT(addressing(descriptor.layout) == Addressing::Dense, Unsupported, "the layout",
                "a dense one", name(layout_tag(descriptor.layout)));
  HURRAY_TRY(validate_for_view(tensor));
  for (const std::uint64_t extent : descriptor.shape) {
    HURRAY_EXPECT(std::in_range<std::ptrdiff_t>(extent), Unsupported, "an extent",
                  "one that an array can have", extent);
  }
  const SyncMode sync_mode = descriptor.buffers[0].sync_mode;
  HURRAY_EXPECT(tensor.buffers[0].is_host() || sync_mode == SyncMode::ProducerSynced,
                InvalidSyncMode, "sync_mode", name(SyncMode::ProducerSynced), name(sync_mode));
  return {};
}

// Why an array cannot share the tensor's memory. Empty if it can.
std::string why_copy(const Descriptor& descriptor, std::uint32_t width, bool pads,
                     bool negative_strides) {
  if (pads)
    return cat("an array has a byte for each ", name(descriptor.type), ", and Hurray packs");
  const LayoutTag tag = layout_tag(descriptor.layout);
  if (tag == LayoutTag::RowMajor) return {};
  const std::optional<Strides> strides = strides_of(descriptor);
  if (!strides) return cat("strides cannot describe the ", name(tag), " layout");
  if (width < 8) return "an array of packed elements is row-major";
  const bool negative = std::ranges::any_of(*strides, [](std::int64_t step) { return step < 0; });
  return negative && !negative_strides && !is_empty(descriptor.shape) ? "a stride is negative" : "";
}

// The memory of a tensor that has strides.
Array array_over(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  const Buffer& buffer = tensor.buffers[0];
  Array array{.type = descriptor.type,
              .shape = descriptor.shape,
              .is_writable = buffer.is_writable() || !buffer.is_host(),
              .owner = buffer.owner()};
  if (!buffer.is_host()) {
    array.device = descriptor.buffers[0].device;
    array.memory_class = descriptor.buffers[0].memory_class;
  }
  if (is_empty(array.shape)) {
    // Some libraries take a null pointer for an error, and the real strides may overflow.
    alignas(kMinAlignment) static std::uint8_t nothing = 0;
    array.data = buffer.is_host() ? &nothing : nullptr;
    array.strides = Strides(array.shape.size(), 1);
    return array;
  }
  array.strides = *strides_of(descriptor);
  array.data = const_cast<void*>(buffer.address());
  if (has_handles(array.device)) {
    array.byte_offset = descriptor.byte_offset;
  } else {  // PyTorch refuses a byte offset, so it goes into the pointer.
    array.data = static_cast<std::uint8_t*>(array.data) + descriptor.byte_offset;
  }
  return array;
}

}  // namespace

Result<Array> to_array(const Tensor& tensor, const ExportOptions& options) {
  HURRAY_TRY(check_exportable(tensor));
  HURRAY_ASSIGN(const ElementTypeInfo* type, array_type(tensor.descriptor.type));
  const bool pads = type->bits < 8 && (options.padded || type->type == ElementType::Bool);
  const std::string why = why_copy(tensor.descriptor, type->bits, pads, options.negative_strides);
  if (why.empty() && options.copy != Copy::Always) return array_over(tensor);

  if (!tensor.buffers[0].is_host()) {
    return Error(ErrorKind::Unsupported,
                 cat("a device's memory cannot be copied here", why.empty() ? "" : ": ", why));
  }
  HURRAY_TRY(allow_copy(options.copy, why));
  const ViewOptions copying = copy_options(options.threads);
  HURRAY_ASSIGN(const Tensor copy,
                pads ? unpacked(tensor, copying) : relayout(tensor, RowMajor{}, copying));
  Array array = array_over(copy);
  array.type = type->type;
  array.is_padded = pads;
  array.is_copy = true;
  return array;
}

}  // namespace hurray
