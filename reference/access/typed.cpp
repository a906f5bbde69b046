// Finding a tensor's arrays, and checking that C++ may read them in place.
#include "hurray/access/typed.hpp"

#include "access/exchange.hpp"
#include "core/elements.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/source.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

// A part, as the descriptor places it.
struct Located {
  ElementType type;
  std::size_t buffer;
  std::uint64_t count;
  std::uint64_t byte_offset = 0;
};

Error wrong_layout(const Descriptor& descriptor, const char* expected) {
  return {ErrorKind::Unsupported, {}, "the layout", expected, name(layout_tag(descriptor.layout))};
}

Status check_readable(const Tensor& tensor) {
  if (addressing(tensor.descriptor.layout) == Addressing::Virtual) {
    return wrong_layout(tensor.descriptor, "one with buffers of its own, as a member has");
  }
  HURRAY_TRY(validate_for_view(tensor));
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    HURRAY_EXPECT(tensor.buffers[i].is_host() || tensor.buffers[i].size() == 0, Unsupported,
                  cat("buffer ", i), "memory that the host can read", "on a device");
  }
  return {};
}

Status check_type(ElementType actual, ElementType wanted) {
  HURRAY_EXPECT(actual == wanted, InvalidArgument, "the array's type", name(wanted), name(actual));
  return check_byte_order(wanted);
}

// The first byte of an array of `type`. Readers let a byte_offset split an element.
Result<const void*> aligned_start(const Buffer& buffer, std::uint64_t offset, ElementType type) {
  const std::uint8_t* start = buffer.bytes().data() + offset;
  const std::uint32_t alignment = find_info(type) != nullptr ? find_info(type)->alignment : 1;
  const std::uintptr_t excess = reinterpret_cast<std::uintptr_t>(start) % alignment;
  HURRAY_EXPECT(excess == 0, InvalidAlignment, "the array's address",
                cat("a multiple of ", alignment, " for ", name(type)),
                cat(excess, " past one (copy it with relayout)"));
  return start;
}

Result<Located> locate_elements(const Descriptor& descriptor) {
  HURRAY_ASSIGN(const std::uint64_t count, element_count(descriptor.shape));
  const std::optional<Strides> strides = strides_of(descriptor);
  if (!strides || !is_row_major(descriptor.shape, *strides)) {
    return wrong_layout(descriptor, "row-major order (see StridedView and stored_elements)");
  }
  return Located{descriptor.type, 0, count, descriptor.byte_offset};
}

Result<Located> locate_stored(const Descriptor& descriptor) {
  const auto count = [&]<typename L>(const L& layout) -> Result<std::uint64_t> {
    if constexpr (DenseLayout<L>) {
      if (is_empty(descriptor.shape)) return 0U;
      HURRAY_ASSIGN(const Extent extent, layout.extent(descriptor.shape));
      HURRAY_EXPECT(extent.begin == 0, Unsupported, "a stride", "0 or more (see StridedView)",
                    "negative");
      return static_cast<std::uint64_t>(extent.end);
    } else if constexpr (std::is_same_v<L, BlockPaged>) {
      return layout.pool_elements(descriptor.shape).size("the page pool");
    } else {
      return layout_nnz(descriptor.layout).value_or(0);
    }
  };
  HURRAY_ASSIGN(const std::uint64_t stored, std::visit(count, descriptor.layout));
  return Located{descriptor.type, 0, stored, descriptor.byte_offset};
}

Result<Located> locate_parameters(const Descriptor& descriptor, Part part) {
  const Quantization* scheme = descriptor.scheme();
  HURRAY_EXPECT(scheme != nullptr, Unsupported, "the tensor", "a quantized one", "not quantized");
  const ParameterArrays arrays = *parameter_arrays(*scheme);
  HURRAY_ASSIGN(const std::uint64_t count, parameter_count(descriptor, *scheme));
  if (part == Part::Scales) return Located{arrays.scale_type, arrays.scale_buffer, count};
  if (!arrays.zero_point_buffer) return Located{ElementType::Int32, 0, 0};
  return Located{ElementType::Int32, *arrays.zero_point_buffer, count,
                 arrays.zero_point_offset(count)};
}

// The per-tensor scheme's parameters are in the descriptor, in the host's byte order.
Result<PartData> own_parameter(const PerTensorAffine& scheme, Part part, ElementType wanted) {
  const ElementType type = part == Part::Scales ? ElementType::Float32 : ElementType::Int32;
  HURRAY_TRY(check_type(type, wanted));
  return part == Part::Scales ? PartData{&scheme.scale, 1} : PartData{&scheme.zero_point, 1};
}

Located locate_in_tree(const Tensor& tensor, Part part, std::size_t level) {
  const auto nodes_below = [&](std::size_t above, std::uint64_t parents) {
    return load_entry<std::uint64_t>(tensor.buffers[2 * above + 1].bytes(), parents);
  };
  std::uint64_t parents = 1;
  for (std::size_t above = 0; above < level; ++above) parents = nodes_below(above, parents);
  if (part == Part::Pointers) return {ElementType::UInt64, 2 * level + 1, parents + 1};
  return {ElementType::UInt64, 2 * level + 2, nodes_below(level, parents)};
}

Result<Located> locate_sparse(const Tensor& tensor, Part part, std::size_t level) {
  const Descriptor& descriptor = tensor.descriptor;
  const LayoutTag tag = layout_tag(descriptor.layout);
  if (addressing(tag) != Addressing::Sparse) return wrong_layout(descriptor, "a sparse one");
  if (tag == LayoutTag::Coo && part == Part::Pointers) {
    return wrong_layout(descriptor, "CSR, CSC or CSF");
  }
  HURRAY_TRY(StoredData::open(tensor, Mode::Strict));
  if (tag == LayoutTag::Csf) return locate_in_tree(tensor, part, level);
  HURRAY_ASSIGN(const BufferSizes sizes, required_sizes(descriptor));
  const std::size_t buffer = part == Part::Indices ? 1 : 2;
  return Located{ElementType::UInt64, buffer, sizes[buffer] / 8};
}

Result<Located> locate_paged(const Tensor& tensor, Part part) {
  const auto* paged = std::get_if<BlockPaged>(&tensor.descriptor.layout);
  if (paged == nullptr) return wrong_layout(tensor.descriptor, "block-paged");
  HURRAY_TRY(StoredData::open(tensor, Mode::Strict));
  const std::uint32_t width = paged->index_width() * 8;
  const ElementType type = width == 32 ? ElementType::UInt32 : ElementType::UInt64;
  if (part == Part::SeqPtr) return Located{type, 2, std::uint64_t{paged->num_seqs} + 1};
  const ElementRef end{tensor.buffers[2].bytes().data(), paged->num_seqs};
  return Located{type, 1, load_element(end, width).low};
}

Result<Located> locate_part(const Tensor& tensor, Part part, std::size_t level) {
  switch (part) {
    case Part::Elements: return locate_elements(tensor.descriptor);
    case Part::StoredElements: return locate_stored(tensor.descriptor);
    case Part::Scales:
    case Part::ZeroPoints: return locate_parameters(tensor.descriptor, part);
    case Part::Indices:
    case Part::Pointers: return locate_sparse(tensor, part, level);
    case Part::BlockTable:
    case Part::SeqPtr: return locate_paged(tensor, part);
  }
  return Error(ErrorKind::InvalidArgument, {}, "the part", "one that a tensor can have",
               tag_byte(part));
}

}  // namespace

Status check_byte_order(ElementType type) {
  const ElementTypeInfo* info = find_info(type);
  HURRAY_EXPECT(std::endian::native == std::endian::little || info == nullptr || info->bits <= 8,
                Unsupported, "the host's byte order",
                cat("little-endian, as stored ", name(type), " elements are"), "big-endian");
  return {};
}

Result<PartData> find_part(LastingTensor tensor, Part part, ElementType type, std::size_t level) {
  const Tensor& held = tensor;
  const Descriptor& descriptor = held.descriptor;
  HURRAY_TRY(check_readable(held));
  const bool has_levels = std::holds_alternative<Csf>(descriptor.layout) &&
                          (part == Part::Indices || part == Part::Pointers);
  const std::size_t levels = has_levels ? descriptor.rank() : 1;
  HURRAY_EXPECT(level < levels, IndexOutOfBounds, "the level", cat("under ", levels), level);
  const auto* own = std::get_if<PerTensorAffine>(descriptor.scheme());
  if (own != nullptr && (part == Part::Scales || part == Part::ZeroPoints)) {
    return own_parameter(*own, part, type);
  }

  HURRAY_ASSIGN(const Located located, locate_part(held, part, level));
  HURRAY_TRY(check_type(located.type, type));
  const Buffer& buffer = held.buffers[located.buffer];
  if (located.count == 0) return PartData{.is_writable = true};
  HURRAY_ASSIGN(const void* data, aligned_start(buffer, located.byte_offset, type));
  return PartData{data, static_cast<std::size_t>(located.count), buffer.is_writable()};
}

Result<ByteSpan> packed_elements(LastingTensor tensor) {
  const Tensor& held = tensor;
  HURRAY_TRY(check_readable(held));
  HURRAY_ASSIGN(const Located located, locate_elements(held.descriptor));
  HURRAY_ASSIGN(const std::uint32_t width, element_width(held.descriptor));
  HURRAY_ASSIGN(const std::uint64_t size, touched_size(located.count, width).size("the data"));
  return held.buffers[0].bytes().subspan(static_cast<std::size_t>(located.byte_offset),
                                         static_cast<std::size_t>(size));
}

Result<StridedData> find_strided(const Tensor& tensor, ElementType type) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_TRY(check_readable(tensor));
  HURRAY_TRY(check_type(descriptor.type, type));
  std::optional<Strides> strides = strides_of(descriptor);
  if (!strides) return wrong_layout(descriptor, "row-major, column-major or strided");
  if (is_empty(descriptor.shape)) return StridedData{nullptr, std::move(*strides)};
  HURRAY_ASSIGN(const void* first, aligned_start(tensor.buffers[0], descriptor.byte_offset, type));
  return StridedData{first, std::move(*strides)};
}

}  // namespace hurray
