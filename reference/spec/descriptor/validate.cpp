#include <algorithm>

#include "descriptor/rules.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray {
namespace {

Status check_understood(const Layout& layout, const DescriptorOptions& options) {
  if (options.mode == Mode::Permissive) return {};
  if (const auto* own = std::get_if<PrivateLayout>(&layout)) {
    const std::vector<std::uint64_t>& known = options.known_private_layouts;
    HURRAY_REQUIRE(std::find(known.begin(), known.end(), own->id) != known.end(),
                   "layout.private-unknown"_clause, InvalidLayout, "extension_layout_id",
                   "a private layout that this reader knows", hex(own->id, 16));
  }
  if (const auto* head = std::get_if<Composite>(&layout)) {
    HURRAY_REQUIRE(!is_private(head->rule), "composite.rule-private"_clause, InvalidLayout,
                   "composition_rule", "a rule that this reader knows", name(head->rule));
  }
  return {};
}

Status check_head(const Descriptor& head) {
  HURRAY_REQUIRE(head.buffers.empty(), "composite.head-buffers"_clause, CompositeHeadHasBuffers,
                 "buffer_count", 0, head.buffers.size());
  HURRAY_REQUIRE(head.byte_offset == 0, "composite.head-byte-offset"_clause,
                 CompositeHeadHasByteOffset, "byte_offset", 0, head.byte_offset);
  HURRAY_REQUIRE(!head.quantization, "composite.head-quantization"_clause,
                 CompositeHeadHasQuantization, "flags", "no HAS_QUANTIZATION",
                 hex(head.flags(), 8));
  HURRAY_REQUIRE(!head.member_role, "composite.head-member-section"_clause, InvalidComposite,
                 "flags", "no HAS_COMPOSITE_MEMBER on a head", hex(head.flags(), 8));
  return {};
}

Status check_buffer_table(const Descriptor& descriptor) {
  const BufferTable& buffers = descriptor.buffers;
  HURRAY_REQUIRE(!buffers.empty(), "buffers.non-empty"_clause, EmptyBufferTable, "buffer_count",
                 "at least 1", 0);
  HURRAY_REQUIRE(buffers.size() <= kMaxBuffers, "buffers.count-limit"_clause, LimitExceeded,
                 "buffer_count", cat("at most ", kMaxBuffers), buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    HURRAY_TRY(buffers[i].validate(i));
    HURRAY_REQUIRE(buffers[i].device == buffers[0].device, "handle.colocation"_clause,
                   InvalidDevice, indexed("buffer", i, "device_tag"),
                   cat("buffer 0's, ", name(buffers[0].device)), name(buffers[i].device));
    HURRAY_REQUIRE(buffers[i].memory_class == buffers[0].memory_class, "handle.colocation"_clause,
                   InvalidMemoryClass, indexed("buffer", i, "memory_class"),
                   cat("buffer 0's, ", name(buffers[0].memory_class)),
                   name(buffers[i].memory_class));
  }
  return {};
}

Status check_byte_offset(const Descriptor& descriptor) {
  const std::uint64_t offset = descriptor.byte_offset;
  HURRAY_REQUIRE(offset <= descriptor.buffers[0].byte_size, "offset.within-buffer"_clause,
                 InvalidByteOffset, "byte_offset",
                 cat("at most the size of buffer 0, ", descriptor.buffers[0].byte_size), offset);
  if (offset == 0) return {};
  const Addressing model = addressing(descriptor.layout);
  HURRAY_REQUIRE(model != Addressing::Sparse && model != Addressing::Indirect,
                 "offset.zero-when-indexed"_clause, InvalidByteOffset, "byte_offset",
                 cat("0 for ", name(layout_tag(descriptor.layout))), offset);
  return {};
}

Status check_paged_scheme(const Quantization& scheme, const BlockPaged& paged) {
  if (const auto* blocks = std::get_if<PerBlockAffine>(&scheme)) {
    HURRAY_REQUIRE(blocks->axis == 0, "paged.block-axis"_clause, InvalidQuantization, "axis",
                   "0 for a block-paged tensor", blocks->axis);
    HURRAY_REQUIRE(blocks->block_size == paged.page_size, "paged.block-size"_clause,
                   InvalidQuantization, "block_size", cat("the page_size, ", paged.page_size),
                   blocks->block_size);
  }
  if (const auto* channels = std::get_if<PerChannelAffine>(&scheme)) {
    HURRAY_REQUIRE(channels->axis != 0, "paged.channel-axis"_clause, InvalidQuantization, "axis",
                   "1 or 2 for a block-paged tensor", 0);
  }
  return {};
}

Status check_quantization(const QuantizationSection& section, const Descriptor& descriptor,
                          Mode mode) {
  if (section.scheme) return check_scheme(*section.scheme, descriptor);
  HURRAY_REQUIRE(section.raw.empty() || !is_invalid(section.raw[0]), "quant.invalid-scheme"_clause,
                 InvalidQuantization, "scheme_tag", "a scheme", hex(section.raw[0]));
  HURRAY_REQUIRE(mode == Mode::Permissive, "quant.unknown-scheme"_clause, InvalidQuantization,
                 "the quantization payload", "one of the five schemes", "raw bytes");
  return {};
}

Status check_shard(const Shard& shard, const Descriptor& descriptor) {
  const LayoutTag tag = layout_tag(descriptor.layout);
  HURRAY_REQUIRE(tag != LayoutTag::BlockPaged, "paged.shard"_clause, InvalidShard, "flags",
                 "no HAS_SHARD on a block-paged tensor", hex(descriptor.flags(), 8));
  HURRAY_REQUIRE(tag != LayoutTag::Csf, "csf.shard"_clause, InvalidShard, "flags",
                 "no HAS_SHARD on a CSF tensor", hex(descriptor.flags(), 8));
  return shard.validate(descriptor.shape);
}

Status check_sections(const Descriptor& descriptor, Mode mode) {
  if (descriptor.quantization) {
    HURRAY_TRY(check_quantization(*descriptor.quantization, descriptor, mode));
  }
  if (descriptor.shard) HURRAY_TRY(check_shard(*descriptor.shard, descriptor));
  if (descriptor.statistics) HURRAY_TRY(descriptor.statistics->validate());
  if (descriptor.extension_type) HURRAY_TRY(descriptor.extension_type->validate());
  if (descriptor.member_role) {
    HURRAY_REQUIRE(*descriptor.member_role <= MemberRole::Base, "member.role"_clause,
                   InvalidComposite, "member_role", "0x00 or 0x01", name(*descriptor.member_role));
  }
  HURRAY_REQUIRE(descriptor.trailing.empty() || descriptor.version_minor > kVersionMinor ||
                     mode == Mode::Permissive,
                 "header.length-exact"_clause, DescriptorLengthMismatch, "descriptor_length",
                 encoded_size(descriptor) - descriptor.trailing.size(), encoded_size(descriptor));
  return {};
}

}  // namespace

Status check_header(const DescriptorHeader& header, Mode mode) {
  const std::uint32_t flags = header.flags;
  HURRAY_REQUIRE(flags < (kHasCompositeMember << 1), "flags.reserved"_clause,
                 ReservedDescriptorFlagBitsSet, "flags", "no bit above bit 4", hex(flags, 8));

  const ElementType type = header.type;
  HURRAY_REQUIRE(!is_invalid(type), "type.invalid-tag"_clause, InvalidElementType, "type_tag",
                 "an element type", hex(tag_byte(type)));
  HURRAY_REQUIRE(find_info(type) != nullptr || is_private(type) || mode == Mode::Permissive,
                 "type.unknown-tag"_clause, InvalidElementType, "type_tag",
                 "an element type that this version knows", hex(tag_byte(type)));

  const LayoutTag tag = header.layout;
  HURRAY_REQUIRE(!is_invalid(tag), "layout.invalid-tag"_clause, InvalidLayout, "layout_tag",
                 "a layout", hex(tag_byte(tag)));
  HURRAY_REQUIRE(
      addressing(tag) != Addressing::Opaque || is_private(tag) || mode == Mode::Permissive,
      "layout.unknown-tag"_clause, InvalidLayout, "layout_tag", "a layout that this version knows",
      hex(tag_byte(tag)));

  HURRAY_REQUIRE(header.rank <= kMaxRank, "shape.rank-limit"_clause, InvalidShape, "rank",
                 cat("at most ", kMaxRank), header.rank);
  HURRAY_REQUIRE(is_private(type) == ((flags & kHasExtensionType) != 0),
                 "flags.extension-type"_clause, ExtensionTypeFlagMismatch, "flags",
                 cat("HAS_EXTENSION_TYPE ", is_private(type) ? "set" : "clear", " for type_tag ",
                     hex(tag_byte(type))),
                 hex(flags, 8));
  return {};
}

Status check_scheme(const Quantization& scheme, const Descriptor& descriptor) {
  HURRAY_TRY(validate_quantization(
      scheme,
      {descriptor.type, descriptor.shape, layout_buffer_count(descriptor.layout, descriptor.rank()),
       descriptor.buffers.size()}));
  const auto* paged = std::get_if<BlockPaged>(&descriptor.layout);
  return paged != nullptr ? check_paged_scheme(scheme, *paged) : Status{};
}

Status check_body(const Descriptor& descriptor, const DescriptorOptions& options) {
  HURRAY_TRY(validate_layout(descriptor.layout, descriptor.shape));
  HURRAY_TRY(check_understood(descriptor.layout, options));
  if (std::holds_alternative<UnknownLayout>(descriptor.layout)) return {};

  if (std::holds_alternative<Composite>(descriptor.layout)) {
    HURRAY_TRY(check_head(descriptor));
  } else {
    HURRAY_TRY(check_buffer_table(descriptor));
    HURRAY_TRY(check_byte_offset(descriptor));
  }
  HURRAY_TRY(check_sections(descriptor, options.mode));
  const std::size_t needed = layout_buffer_count(descriptor.layout, descriptor.rank());
  HURRAY_REQUIRE(descriptor.buffers.size() >= needed, "buffers.layout-count"_clause, BufferMismatch,
                 "buffer_count", cat(needed, " for ", name(layout_tag(descriptor.layout))),
                 descriptor.buffers.size());
  return {};
}

Status validate(const Descriptor& descriptor, const DescriptorOptions& options) {
  HURRAY_TRY(check_header(
      {descriptor.flags(), descriptor.type, layout_tag(descriptor.layout), descriptor.rank()},
      options.mode));
  return check_body(descriptor, options);
}

}  // namespace hurray
