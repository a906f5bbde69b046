// Building, reading and encoding descriptors.
#include "extension.hpp"
#include "hurray/descriptor/builder.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace hurray::capi {

/// `fields`, and the C structs that it points to. The arrays are the descriptor's own.
struct LentFields {
  HurrayExtFields fields = {};
  HurrayExtLayout layout = {};
  std::vector<HurrayExtTileLevel> tile_levels;
  std::vector<HurrayExtBufferEntry> buffers;
  HurrayExtQuantization quantization = {};
  HurrayExtStatistics statistics = {};
  HurrayExtExtensionType extension_type = {};
  std::uint8_t member_role = 0;
};

}  // namespace hurray::capi

namespace {

// The C structs and the library's have the same member names, so each of these goes both ways.
template <typename To, typename From>
To convert_statistics(const From& from) {
  To to = {};
  to.computed_mask = from.computed_mask;
  to.nnz = from.nnz;
  to.sparsity_ratio = from.sparsity_ratio;
  to.value_min = from.value_min;
  to.value_max = from.value_max;
  to.value_abs_max = from.value_abs_max;
  to.value_mean = from.value_mean;
  to.value_stddev = from.value_stddev;
  to.nm_n = from.nm_n;
  to.nm_m = from.nm_m;
  to.has_nan = from.has_nan;
  to.has_inf = from.has_inf;
  return to;
}

template <typename To, typename From>
To convert_extension_type(const From& from) {
  To to = {};
  to.bit_width = from.bit_width;
  to.packing_factor = from.packing_factor;
  to.is_float = from.is_float;
  to.is_signed = from.is_signed;
  to.sign_bits = from.sign_bits;
  to.exponent_bits = from.exponent_bits;
  to.mantissa_bits = from.mantissa_bits;
  to.exponent_bias = from.exponent_bias;
  to.has_nan = from.has_nan;
  to.has_inf = from.has_inf;
  return to;
}

Status add_buffers(DescriptorBuilder& builder, const HurrayExtFields& fields) {
  HURRAY_REQUIRE(fields.buffer_count <= kMaxBuffers, "buffers.count-limit"_clause, InvalidArgument,
                 "buffer_count", cat("at most ", kMaxBuffers), fields.buffer_count);
  HURRAY_ASSIGN(const auto entries, array_of(fields.buffers, fields.buffer_count, "buffers"));
  for (const HurrayExtBufferEntry& entry : entries) {
    builder.buffer({entry.byte_size, entry.alignment, Device{entry.device_tag},
                    SyncMode{entry.sync_mode}, MemoryClass{entry.memory_class}});
  }
  return {};
}

Status add_sections(DescriptorBuilder& builder, const HurrayExtFields& fields) {
  if (fields.quantization != nullptr) {
    HURRAY_ASSIGN(const Quantization scheme, to_quantization(fields.quantization));
    builder.quantization(scheme);
  }
  if (fields.shard_parent_shape != nullptr || fields.shard_offset != nullptr) {
    Shard shard;
    HURRAY_ASSIGN(shard.parent_shape,
                  per_dimension(fields.shard_parent_shape, fields.rank, "shard_parent_shape"));
    HURRAY_ASSIGN(shard.offset, per_dimension(fields.shard_offset, fields.rank, "shard_offset"));
    builder.shard(std::move(shard));
  }
  if (fields.statistics != nullptr) {
    builder.statistics(convert_statistics<Statistics>(*fields.statistics));
  }
  if (fields.extension_type != nullptr) {
    builder.extension_type(convert_extension_type<ExtensionType>(*fields.extension_type));
  }
  if (fields.member_role != nullptr) builder.member_role(MemberRole{*fields.member_role});
  return {};
}

std::shared_ptr<const LentFields> lend_fields(const Descriptor& descriptor) {
  const auto lent = std::make_shared<LentFields>();
  HurrayExtFields& fields = lent->fields;
  fields.struct_size = sizeof fields;
  fields.byte_offset = descriptor.byte_offset;
  fields.type = tag_byte(descriptor.type);
  fields.rank = static_cast<std::uint32_t>(descriptor.rank());
  fields.shape = descriptor.shape.data();
  lent->layout = from_layout(descriptor.layout, lent->tile_levels);
  fields.layout = &lent->layout;
  for (const BufferHandle& handle : descriptor.buffers) {
    lent->buffers.push_back({handle.byte_size, handle.alignment, tag_byte(handle.device),
                             tag_byte(handle.sync_mode), tag_byte(handle.memory_class)});
  }
  fields.buffer_count = lent->buffers.size();
  fields.buffers = lent->buffers.data();
  if (descriptor.quantization) {
    lent->quantization = from_quantization(*descriptor.quantization);
    fields.quantization = &lent->quantization;
  }
  if (descriptor.shard) {
    fields.shard_parent_shape = descriptor.shard->parent_shape.data();
    fields.shard_offset = descriptor.shard->offset.data();
  }
  if (descriptor.statistics) {
    lent->statistics = convert_statistics<HurrayExtStatistics>(*descriptor.statistics);
    fields.statistics = &lent->statistics;
  }
  if (descriptor.extension_type) {
    lent->extension_type =
        convert_extension_type<HurrayExtExtensionType>(*descriptor.extension_type);
    fields.extension_type = &lent->extension_type;
  }
  if (descriptor.member_role) {
    lent->member_role = tag_byte(*descriptor.member_role);
    fields.member_role = &lent->member_role;
  }
  return lent;
}

Status decode_to_handle(ByteSpan input, const HurrayExtDecodeOptions* options,
                        HurrayDescriptor** out) {
  HURRAY_NOT_NULL(out);
  HURRAY_ASSIGN(DescriptorOptions given, to_options(options));
  HURRAY_ASSIGN(Descriptor descriptor, decode_descriptor(input, given));
  return give(out, {std::move(descriptor), std::move(given)});
}

}  // namespace

HurrayStatus hurray_ext_descriptor_build(const HurrayExtFields* fields, HurrayDescriptor** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(fields);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const HurrayExtFields given, read_struct(fields, "fields"));
    HURRAY_ASSIGN(const Shape shape, per_dimension(given.shape, given.rank, "shape"));
    HURRAY_ASSIGN(Layout layout, to_layout(given.layout, shape));
    DescriptorOptions options;
    if (const auto* own = std::get_if<PrivateLayout>(&layout)) {
      options.known_private_layouts = {own->id};
    }
    DescriptorBuilder builder(ElementType{given.type}, shape);
    builder.layout(std::move(layout)).byte_offset(given.byte_offset);
    HURRAY_TRY(add_buffers(builder, given));
    HURRAY_TRY(add_sections(builder, given));
    HURRAY_ASSIGN(Descriptor descriptor, builder.build());
    return give(out, {std::move(descriptor), std::move(options)});
  });
}

HurrayStatus hurray_ext_descriptor_fields(const HurrayDescriptor* descriptor,
                                          const HurrayExtFields** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, descriptor);
    HURRAY_NOT_NULL(out);
    if (!state.fields) state.fields = lend_fields(state.descriptor);
    *out = &state.fields->fields;
    return {};
  });
}

HurrayStatus hurray_ext_descriptor_decode(const uint8_t* bytes, size_t size,
                                          const HurrayExtDecodeOptions* options,
                                          HurrayDescriptor** out) {
  return extension([&]() -> Status {
    HURRAY_ASSIGN(const ByteSpan input, array_of(bytes, size, "bytes"));
    return decode_to_handle(input, options, out);
  });
}

HurrayStatus hurray_ext_descriptor_from_context(const HurrayTensorContext* context,
                                                const HurrayExtDecodeOptions* options,
                                                HurrayDescriptor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, context);
    HURRAY_REQUIRE(state.abi_version == HURRAY_C_ABI_VERSION, "abi.context-version"_clause,
                   UnsupportedDescriptorVersion, "the context's ABI version", HURRAY_C_ABI_VERSION,
                   state.abi_version);
    return decode_to_handle(state.descriptor, options, out);
  });
}

HurrayStatus hurray_ext_descriptor_encode(const HurrayDescriptor* descriptor,
                                          const uint8_t** out_bytes, size_t* out_size) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, descriptor);
    HURRAY_NOT_NULL(out_bytes);
    HURRAY_NOT_NULL(out_size);
    if (state.encoded.empty()) {
      HURRAY_ASSIGN(state.encoded, encode(state.descriptor, state.options));
    }
    *out_bytes = state.encoded.data();
    *out_size = state.encoded.size();
    return {};
  });
}
