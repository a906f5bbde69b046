#include "hurray/descriptor/sizes.hpp"

#include <algorithm>

#include "core/elements.hpp"

namespace hurray {
namespace {

// Readers take a little less than writers give (rulings float6-size and morton-bits).
enum class For : std::uint8_t { Writer, Reader };

Checked bytes_for(std::uint64_t elements, std::uint32_t width, For whom) {
  return whom == For::Writer ? packed_size(elements, width) : touched_size(elements, width);
}

template <DenseLayout L>
Result<BufferSizes> layout_sizes(const L& layout, const Descriptor& descriptor, std::uint32_t width,
                                 For whom) {
  if (is_empty(descriptor.shape)) return BufferSizes{descriptor.byte_offset};
  HURRAY_ASSIGN(const Extent extent, layout.extent(descriptor.shape));
  auto elements = static_cast<std::uint64_t>(extent.end);
  if constexpr (requires { layout.capacity(); }) {
    if (whom == For::Writer) {
      HURRAY_ASSIGN(const auto capacity, layout.capacity().size("the Morton element count"));
      elements = std::max(elements, capacity);
    }
  }
  HURRAY_ASSIGN(const auto before, touched_size(static_cast<std::uint64_t>(-extent.begin), width)
                                       .size("the reach of the negative strides"));
  HURRAY_REQUIRE(before <= descriptor.byte_offset, "view.buffer-extent"_clause, InvalidByteOffset,
                 "byte_offset", cat("at least ", before, " for the negative strides"),
                 descriptor.byte_offset);
  HURRAY_ASSIGN(
      const auto size,
      (bytes_for(elements, width, whom) + descriptor.byte_offset).size("the size of the data"));
  return BufferSizes{size};
}

Result<BufferSizes> values_then(std::uint64_t elements, std::uint32_t width, For whom,
                                const Result<BufferSizes>& indices) {
  HURRAY_ASSIGN(const auto values, bytes_for(elements, width, whom).size("the size of the values"));
  HURRAY_TRY(indices);
  BufferSizes sizes{values};
  for (const std::uint64_t size : *indices) sizes.push_back(size);
  return sizes;
}

template <SparseLayout L>
Result<BufferSizes> layout_sizes(const L& layout, const Descriptor& descriptor, std::uint32_t width,
                                 For whom) {
  return values_then(layout.nnz, width, whom, layout.index_sizes(descriptor.shape));
}

Result<BufferSizes> layout_sizes(const BlockPaged& paged, const Descriptor& descriptor,
                                 std::uint32_t width, For whom) {
  HURRAY_ASSIGN(const auto pool, paged.pool_elements(descriptor.shape).size("the page pool"));
  return values_then(pool, width, whom, paged.index_sizes(descriptor.shape));
}

// A composite head has no buffers, and the opaque layouts never get here.
template <typename L>
  requires std::same_as<L, Composite> || std::same_as<L, PrivateLayout> ||
           std::same_as<L, UnknownLayout>
Result<BufferSizes> layout_sizes(const L& /*layout*/, const Descriptor& /*descriptor*/,
                                 std::uint32_t /*width*/, For /*whom*/) {
  return BufferSizes{};
}

Status add_parameter_sizes(BufferSizes& sizes, const Descriptor& descriptor,
                           const Quantization& scheme) {
  const std::optional<ParameterArrays> arrays = parameter_arrays(scheme);
  if (!arrays) return {};
  HURRAY_ASSIGN(const std::uint64_t count, parameter_count(descriptor, scheme));
  const auto add = [&](std::uint32_t buffer, std::uint32_t entry_size) -> Status {
    if (sizes.size() <= buffer) sizes.resize(std::size_t{buffer} + 1);
    HURRAY_ASSIGN(sizes[buffer],
                  (Checked(count) * entry_size + sizes[buffer]).size("the size of the parameters"));
    return {};
  };
  HURRAY_TRY(add(arrays->scale_buffer, find_info(arrays->scale_type)->bits / 8));
  return arrays->zero_point_buffer ? add(*arrays->zero_point_buffer, 4) : Status{};
}

Status require_known_layout(const Descriptor& descriptor) {
  HURRAY_REQUIRE(addressing(descriptor.layout) != Addressing::Opaque, "layout.opaque-data"_clause,
                 Unsupported, "layout_tag", "a layout whose addressing is known",
                 hex(tag_byte(layout_tag(descriptor.layout))));
  return {};
}

Result<BufferSizes> sizes_for(const Descriptor& descriptor, For whom) {
  HURRAY_TRY(require_known_layout(descriptor));
  HURRAY_REQUIRE(!descriptor.quantization || descriptor.scheme() != nullptr,
                 "quant.opaque-data"_clause, Unsupported, "the quantization payload",
                 "a valid one of the five schemes", "raw bytes");
  HURRAY_ASSIGN(const std::uint32_t width, element_width(descriptor));
  HURRAY_TRY(element_count(descriptor.shape));
  HURRAY_ASSIGN(
      BufferSizes sizes,
      std::visit([&](const auto& layout) { return layout_sizes(layout, descriptor, width, whom); },
                 descriptor.layout));
  if (const Quantization* scheme = descriptor.scheme()) {
    HURRAY_TRY(add_parameter_sizes(sizes, descriptor, *scheme));
  }
  return sizes;
}

}  // namespace

Result<std::uint32_t> element_width(const Descriptor& descriptor) {
  if (const ElementTypeInfo* info = find_info(descriptor.type)) return info->bits;
  HURRAY_REQUIRE(descriptor.extension_type.has_value(), "type.opaque-data"_clause, Unsupported,
                 "type_tag", "a type whose width is known", hex(tag_byte(descriptor.type)));
  const std::uint32_t width = descriptor.extension_type->bit_width;
  HURRAY_REQUIRE(width < 8 || width % 8 == 0, "extension.whole-bytes"_clause, InvalidExtensionType,
                 "ext_type.bit_width", "a multiple of 8", width);
  return width;
}

Result<std::uint64_t> parameter_count(const Descriptor& descriptor, const Quantization& scheme) {
  const Grouping groups = grouping(scheme);
  const auto* paged = std::get_if<BlockPaged>(&descriptor.layout);
  if (paged == nullptr || groups.by != Grouping::By::Block) {
    return groups.count(descriptor.shape).size("the number of scales");
  }
  HURRAY_REQUIRE(scheme_of(scheme) == Scheme::PerBlockAffine, "paged.scheme"_clause, Unsupported,
                 "scheme_tag", "an affine scheme for a block-paged tensor",
                 name(scheme_of(scheme)));
  return paged->slots().size("the number of slots");
}

Result<BufferSizes> required_sizes(const Descriptor& descriptor) {
  return sizes_for(descriptor, For::Writer);
}

Status validate_extents(const Descriptor& descriptor) {
  // A group's shape and type are advisory, so nothing is computed from them.
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  if (head != nullptr && head->rule == CompositionRule::Group) return {};

  HURRAY_ASSIGN(const BufferSizes sizes, sizes_for(descriptor, For::Reader));
  const std::size_t own = layout_buffer_count(descriptor.layout, descriptor.rank());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    HURRAY_REQUIRE(descriptor.buffers[i].byte_size >= sizes[i],
                   i < own ? "view.buffer-extent"_clause : "quant.parameter-extent"_clause,
                   BufferTooSmall, indexed("buffer", i, "byte_size"), cat("at least ", sizes[i]),
                   descriptor.buffers[i].byte_size);
  }
  HURRAY_REQUIRE(addressing(descriptor.layout) != Addressing::Sparse ||
                     descriptor.type != ElementType::Float8E8M0,
                 "sparse.no-zero"_clause, Unsupported, "type_tag",
                 "a type with a zero for the elements that are not stored", name(descriptor.type));
  return {};
}

Result<std::int64_t> element_offset(const Descriptor& descriptor, const Index& index) {
  HURRAY_TRY(require_known_layout(descriptor));
  HURRAY_TRY(element_count(descriptor.shape));
  HURRAY_TRY(check_index(descriptor.shape, index));
  return std::visit(
      [&]<typename L>(const L& layout) -> Result<std::int64_t> {
        if constexpr (DenseLayout<L>) {
          HURRAY_TRY(layout.extent(descriptor.shape));
          return layout.offset(descriptor.shape, index);
        } else {
          return Error(ErrorKind::Unsupported, {}, "the layout", "a dense one", name(layout.tag));
        }
      },
      descriptor.layout);
}

Result<Descriptor> with_extents(Descriptor descriptor, const Shape& extents) {
  HURRAY_EXPECT(extents.size() == descriptor.rank(), InvalidArgument, "the number of extents",
                descriptor.rank(), extents.size());
  for (std::size_t k = 0; k < extents.size(); ++k) {
    HURRAY_EXPECT(descriptor.shape[k] == kDynamic || descriptor.shape[k] == extents[k],
                  InvalidArgument, indexed("extents", k), descriptor.shape[k], extents[k]);
  }
  descriptor.shape = extents;
  return descriptor;
}

}  // namespace hurray
