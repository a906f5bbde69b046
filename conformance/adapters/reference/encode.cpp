#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "request.hpp"

namespace hurray::conformance {
namespace {

Tiled tiled_from(const Request& in) {
  Tiled tiled;
  for (std::string level; in.has(level + "outer_layout"); level += "inner.") {
    tiled.levels.push_back(
        {in.array<std::uint64_t>(level + "tile_shape"), in.get<LayoutTag>(level + "outer_layout"),
         in.get<LayoutTag>(level + "inner_layout"), in.array<std::int64_t>(level + "outer_strides"),
         in.array<std::int64_t>(level + "inner_strides")});
  }
  return tiled;
}

Layout layout_from(const Request& in) {
  const auto u32 = [&](const char* name) { return in.get<std::uint32_t>(name); };
  const auto tag = in.get<LayoutTag>("layout_tag");
  switch (tag) {
    case LayoutTag::RowMajor: return RowMajor{};
    case LayoutTag::ColumnMajor: return ColumnMajor{};
    case LayoutTag::Strided: return Strided{in.array<std::int64_t>("strides")};
    case LayoutTag::Tiled: return tiled_from(in);
    case LayoutTag::Morton: return Morton{in.array<std::uint32_t>("morton_bits")};
    case LayoutTag::Coo: return Coo{in.get("nnz"), in.get<bool>("is_sorted")};
    case LayoutTag::Csr: return Csr{in.get("nnz")};
    case LayoutTag::Csc: return Csc{in.get("nnz")};
    case LayoutTag::Csf: return Csf{in.get("nnz"), in.array<std::uint32_t>("mode_order")};
    case LayoutTag::BlockPaged:
      return BlockPaged{u32("page_size"),
                        in.get("num_pages"),
                        u32("paged_axis"),
                        u32("num_seqs"),
                        in.get<KvRole>("kv_role"),
                        u32("layer_index"),
                        in.get<PageIndexType>("block_table_index_type")};
    case LayoutTag::Composite:
      return Composite{in.get<CompositionRule>("composition_rule"), in.get<CombineOp>("combine_op"),
                       u32("member_count")};
    case LayoutTag::Hilbert: return Hilbert{u32("hilbert_order"), u32("hilbert_rank")};
  }
  const ByteSpan data = in.bytes("extension_data");
  return PrivateLayout{tag, in.get("extension_layout_id"), Bytes(data.begin(), data.end())};
}

QuantizationSection quantization_from(const Request& in) {
  const auto axis = in.get<std::uint32_t>("axis");
  const auto block = in.get<std::uint32_t>("block_size");
  const auto scales = in.get<std::uint32_t>("scale_buffer_index");
  std::optional<std::uint32_t> zero_points;
  if ((in.get("quant.flags") & kSymmetricFlag) == 0) {
    zero_points = in.get<std::uint32_t>("zero_point_buffer_index");
  }
  switch (in.get<Scheme>("scheme_tag")) {
    case Scheme::PerTensorAffine:
      return {PerTensorAffine{in.get<float>("scale"), in.get<std::int32_t>("zero_point")}};
    case Scheme::PerChannelAffine: return {PerChannelAffine{axis, scales, zero_points}};
    case Scheme::PerBlockAffine:
      return {
          PerBlockAffine{axis, block, scales, zero_points, in.get<ElementType>("scale_type_tag")}};
    case Scheme::Nf4: return {Nf4{axis, block, scales}};
    case Scheme::Mxfp: return {Mxfp{axis, block, scales}};
  }
  return {std::nullopt, Bytes{in.get<std::uint8_t>("scheme_tag")}};
}

BufferHandle handle_from(const Request& in, std::uint64_t i) {
  BufferHandle handle;
  in.read(indexed("buffer", i, "byte_size"), handle.byte_size);
  in.read(indexed("buffer", i, "alignment"), handle.alignment);
  in.read(indexed("buffer", i, "device_tag"), handle.device);
  in.read(indexed("buffer", i, "sync_mode"), handle.sync_mode);
  in.read(indexed("buffer", i, "memory_class"), handle.memory_class);
  return handle;
}

Statistics statistics_from(const Request& in) {
  Statistics stats;
  in.read("stats.computed_mask", stats.computed_mask);
  in.read("stats.nnz", stats.nnz);
  in.read("stats.sparsity_ratio", stats.sparsity_ratio);
  in.read("stats.value_min", stats.value_min);
  in.read("stats.value_max", stats.value_max);
  in.read("stats.value_abs_max", stats.value_abs_max);
  in.read("stats.value_mean", stats.value_mean);
  in.read("stats.value_stddev", stats.value_stddev);
  in.read("stats.nm_n", stats.nm_n);
  in.read("stats.nm_m", stats.nm_m);
  in.read("stats.has_nan", stats.has_nan);
  in.read("stats.has_inf", stats.has_inf);
  return stats;
}

ExtensionType extension_type_from(const Request& in) {
  ExtensionType type;
  in.read("ext_type.bit_width", type.bit_width);
  in.read("ext_type.packing_factor", type.packing_factor);
  in.read("ext_type.is_float", type.is_float);
  in.read("ext_type.is_signed", type.is_signed);
  in.read("ext_type.sign_bits", type.sign_bits);
  in.read("ext_type.exponent_bits", type.exponent_bits);
  in.read("ext_type.mantissa_bits", type.mantissa_bits);
  in.read("ext_type.exponent_bias", type.exponent_bias);
  in.read("ext_type.has_nan", type.has_nan);
  in.read("ext_type.has_inf", type.has_inf);
  return type;
}

}  // namespace

Result<NamedValues> answer_encode(const Request& request) {
  Descriptor descriptor{request.get<ElementType>("type_tag"), request.array<std::uint64_t>("shape"),
                        layout_from(request), request.get("byte_offset")};
  for (std::uint64_t i = 0; i < request.get("buffer_count"); ++i) {
    descriptor.buffers.push_back(handle_from(request, i));
  }
  if (request.has("scheme_tag")) descriptor.quantization = quantization_from(request);
  if (request.has("parent_shape[0]") || request.has("shard_offset[0]")) {
    descriptor.shard = Shard{request.array<std::uint64_t>("parent_shape"),
                             request.array<std::uint64_t>("shard_offset")};
  }
  if (request.has("stats.computed_mask")) descriptor.statistics = statistics_from(request);
  if (request.has("ext_type.bit_width")) descriptor.extension_type = extension_type_from(request);
  if (request.has("member_role")) descriptor.member_role = request.get<MemberRole>("member_role");

  // A writer knows its own private layout.
  const DescriptorOptions options{.known_private_layouts = {request.get("extension_layout_id")}};
  HURRAY_ASSIGN(const Bytes bytes, encode(descriptor, options));
  HURRAY_TRY(check_writer_rules(descriptor));
  // A writer also declares buffers that hold the tensor, wherever their sizes can be known.
  if (const Status fits = validate_extents(descriptor); !fits) {
    const ErrorKind kind = fits.error().kind();
    if (kind == ErrorKind::BufferTooSmall || kind == ErrorKind::InvalidLayout) return fits.error();
  }
  return NamedValues{{"bytes", to_hex(bytes)}};
}

}  // namespace hurray::conformance
