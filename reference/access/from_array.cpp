// Tensors over the strided memory of another library.
#include <algorithm>
#include <utility>

#include "access/exchange.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

bool is_column_major(Shape shape, Strides strides) {
  std::ranges::reverse(shape);
  std::ranges::reverse(strides);
  return is_row_major(shape, strides);
}

Status check_array(const Array& array) {
  const std::size_t rank = array.shape.size();
  HURRAY_EXPECT(rank <= kMaxRank, InvalidArgument, "the array's rank", cat("at most ", kMaxRank),
                rank);
  HURRAY_EXPECT(array.strides.empty() || array.strides.size() == rank, InvalidArgument,
                "the number of strides", rank, array.strides.size());
  HURRAY_EXPECT(array.data != nullptr || is_empty(array.shape), InvalidArgument, "the array's data",
                cat("memory for the shape ", array.shape), "null");
  HURRAY_EXPECT(allows(array.device, array.memory_class), InvalidDevice, "the memory class",
                cat("one that ", name(array.device), " has"), name(array.memory_class));
  return {};
}

// Sets the simplest layout that has the array's strides, and gives the offsets that it reaches.
Result<Extent> choose_layout(Layout& layout, const Array& array) {
  HURRAY_ASSIGN(const std::uint64_t count, element_count(array.shape));
  const Extent contiguous{0, static_cast<std::int64_t>(count)};
  if (is_row_major(array.shape, array.strides)) return contiguous;
  if (is_column_major(array.shape, array.strides)) {
    layout = ColumnMajor{};
    return contiguous;
  }
  return layout.emplace<Strided>(Strided{array.strides}).extent(array.shape);
}

// The array's memory as elements of `type`, which are `width` bits wide.
Result<Tensor> tensor_over(const Array& array, ElementType type, std::uint32_t width) {
  Tensor tensor{{.type = type, .shape = array.shape}};
  Descriptor& descriptor = tensor.descriptor;
  HURRAY_ASSIGN(const Extent extent, choose_layout(descriptor.layout, array));
  HURRAY_EXPECT(width >= 8 || std::holds_alternative<RowMajor>(descriptor.layout), Unsupported,
                cat("the array of packed ", name(type)), "a contiguous one", "strided");
  const auto reach = static_cast<std::uint64_t>(extent.end - extent.begin);
  HURRAY_ASSIGN(const std::uint64_t size, packed_size(reach, width).size("the array's size"));
  const std::uint64_t before = static_cast<std::uint64_t>(-extent.begin) * (width / 8);

  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  auto start = static_cast<std::uintptr_t>(address + array.byte_offset - before);
  // A device's allocations are aligned, so the buffer can start early in place of a copy.
  std::uint64_t lead = array.device == Device::Cpu || size == 0 ? 0 : start % kMinAlignment;
  if (has_handles(array.device)) {
    HURRAY_EXPECT(before <= array.byte_offset, InvalidArgument, "the array's byte_offset",
                  cat("at least ", before, " for the negative strides"), array.byte_offset);
    lead = size == 0 ? 0 : array.byte_offset - before;
  }
  start = has_handles(array.device) ? address : start - static_cast<std::uintptr_t>(lead);
  HURRAY_ASSIGN(const std::uint64_t total, (Checked(size) + lead).size("the array's size"));
  HURRAY_EXPECT(std::in_range<std::size_t>(total), InvalidArgument, "the array's size",
                "one that fits in memory", total);

  const MutableByteSpan bytes(reinterpret_cast<std::uint8_t*>(start),
                              static_cast<std::size_t>(total));
  if (array.device != Device::Cpu) {
    tensor.buffers.push_back(Buffer::on_device(bytes.data(), bytes.size(), array.owner));
  } else {
    tensor.buffers.push_back(array.is_writable ? Buffer::borrow_writable(bytes, array.owner)
                                               : Buffer::borrow(bytes, array.owner));
  }
  descriptor.byte_offset = lead + before;
  descriptor.buffers.push_back(
      {.byte_size = total, .device = array.device, .memory_class = array.memory_class});
  tensor.is_view = lead > 0 || width < 8 || std::holds_alternative<Strided>(descriptor.layout);
  return tensor;
}

// In the same layout, without the bytes that a view skips.
Result<Tensor> copy_as_it_lies(Tensor&& tensor) {
  if (tensor.is_view) {
    HURRAY_ASSIGN(std::optional<Tensor> compact, compacted(tensor));
    if (compact) tensor = std::move(*compact);
  }
  HURRAY_ASSIGN(tensor.buffers[0], Buffer::copy_of(tensor.buffers[0].bytes()));
  tensor.is_view = false;
  return tensor;
}

}  // namespace

bool is_row_major(const Shape& shape, const Strides& strides) {
  if (is_empty(shape)) return true;
  std::uint64_t step = 1;
  for (std::size_t k = strides.size(); k-- > 0; step *= shape[k]) {
    if (shape[k] != 1 && !std::cmp_equal(strides[k], step)) return false;
  }
  return true;
}

Result<Tensor> borrow_array(const Array& array, const ImportOptions& options) {
  HURRAY_TRY(check_array(array));
  HURRAY_ASSIGN(const ElementTypeInfo* type, array_type(array.type));
  if (type->bits >= 8 || !array.is_padded) return tensor_over(array, array.type, type->bits);

  HURRAY_EXPECT(array.device == Device::Cpu, InvalidDevice, "the array's device",
                cat("the CPU, where ", type->name, " elements can be packed"), name(array.device));
  HURRAY_TRY(allow_copy(options.copy, cat("Hurray packs ", type->name, " elements")));
  HURRAY_ASSIGN(const Tensor bytes, tensor_over(array, ElementType::UInt8, 8));
  return packed(bytes, array.type, copy_options(options.threads));
}

Result<Tensor> aligned(Tensor borrowed, const ImportOptions& options) {
  HURRAY_EXPECT(borrowed.buffers.size() == 1, InvalidArgument, "the number of buffers",
                "the one of an array", borrowed.buffers.size());
  const Buffer& data = borrowed.buffers[0];
  const bool shareable = !data.is_host() || data.size() == 0 || data.alignment() >= kMinAlignment;
  if (shareable && options.copy != Copy::Always) return borrowed;

  HURRAY_EXPECT(data.is_host(), InvalidDevice, "the memory to copy", "the host's", "a device's");
  HURRAY_TRY(allow_copy(options.copy, "the data is not 64-byte aligned"));
  const Descriptor& descriptor = borrowed.descriptor;
  const bool is_broadcast = shape_without_broadcast(descriptor) != descriptor.shape;
  if (is_broadcast || std::holds_alternative<RowMajor>(descriptor.layout)) {
    return copy_as_it_lies(std::move(borrowed));
  }
  return relayout(borrowed, RowMajor{}, copy_options(options.threads));
}

Result<Tensor> from_array(const Array& array, const ImportOptions& options) {
  HURRAY_ASSIGN(Tensor borrowed, borrow_array(array, options));
  return aligned(std::move(borrowed), options);
}

}  // namespace hurray
