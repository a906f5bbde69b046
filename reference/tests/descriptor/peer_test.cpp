// The descriptors that the authors' implementation wrote, against the fields that went into them.
#include <nlohmann/json.hpp>

#include "hurray/descriptor/descriptor.hpp"
#include "support/support.hpp"

namespace hurray {
namespace {

using nlohmann::json;

template <typename T>
json list(const PerDimension<T>& values) {
  return std::vector<T>(values.begin(), values.end());
}

json tile_fields(std::span<const TileLevel> levels) {
  const TileLevel& level = levels[0];
  json fields = {{"tile_shape", list(level.tile_shape)},
                 {"outer_layout", level.outer_layout},
                 {"inner_layout", level.inner_layout}};
  if (!level.outer_strides.empty()) fields["outer_strides"] = list(level.outer_strides);
  if (!level.inner_strides.empty()) fields["inner_strides"] = list(level.inner_strides);
  if (levels.size() > 1) fields["inner_tiled"] = tile_fields(levels.subspan(1));
  return fields;
}

json layout_fields(const Layout& layout) {
  if (const auto* l = std::get_if<Strided>(&layout)) return {{"strides", list(l->strides)}};
  if (const auto* l = std::get_if<Tiled>(&layout)) return tile_fields(l->levels);
  if (const auto* l = std::get_if<Morton>(&layout)) return {{"morton_bits", list(l->bits)}};
  if (const auto* l = std::get_if<Coo>(&layout))
    return {{"nnz", l->nnz}, {"is_sorted", +l->is_sorted}};
  if (const auto* l = std::get_if<Csr>(&layout)) return {{"nnz", l->nnz}};
  if (const auto* l = std::get_if<Csc>(&layout)) return {{"nnz", l->nnz}};
  if (const auto* l = std::get_if<Csf>(&layout))
    return {{"nnz", l->nnz}, {"mode_order", list(l->mode_order)}};
  if (const auto* l = std::get_if<Hilbert>(&layout))
    return {{"hilbert_order", l->order}, {"hilbert_rank", l->rank}};
  if (const auto* l = std::get_if<BlockPaged>(&layout)) {
    return {{"page_size", l->page_size},
            {"num_pages", l->num_pages},
            {"paged_axis", l->paged_axis},
            {"num_seqs", l->num_seqs},
            {"kv_role", l->kv_role},
            {"layer_index", l->layer_index},
            {"block_table_index_type", l->index_type}};
  }
  if (const auto* l = std::get_if<Composite>(&layout)) {
    return {{"composition_rule", l->rule},
            {"combine_op", l->combine_op},
            {"member_count", l->member_count}};
  }
  if (const auto* l = std::get_if<PrivateLayout>(&layout)) {
    return {{"extension_layout_id", l->id},
            {"extension_data_length", l->data.size()},
            {"extension_data", l->data}};
  }
  return json::object();
}

json quantization_fields(const QuantizationSection& section) {
  const Quantization& scheme = section.scheme.value();
  json fields = {{"quantization_length", section.payload().size()},
                 {"scheme_tag", scheme_of(scheme)},
                 {"scheme_version", section.payload()[1]},
                 {"flags", std::visit([](const auto& q) { return q.flags(); }, scheme)}};
  std::visit(
      [&](const auto& q) {
        if constexpr (requires { q.scale; })
          fields.update({{"scale", q.scale}, {"zero_point", q.zero_point}});
        if constexpr (requires { q.axis; }) {
          fields.update({{"axis", q.axis}, {"scale_buffer_index", q.scale_buffer_index}});
        }
        if constexpr (requires { q.block_size; }) fields["block_size"] = q.block_size;
        if constexpr (requires { q.zero_point_buffer_index; }) {
          fields["zero_point_buffer_index"] = q.zero_point_buffer_index.value_or(UINT32_MAX);
          fields["scale_type_tag"] = q.arrays().scale_type;
        }
      },
      scheme);
  return fields;
}

json fields_of(const Descriptor& d) {
  json fields = {{"version_major", kVersionMajor},
                 {"version_minor", d.version_minor},
                 {"descriptor_length", encoded_size(d)},
                 {"flags", d.flags()},
                 {"type_tag", d.type},
                 {"layout_tag", layout_tag(d.layout)},
                 {"rank", d.rank()},
                 {"shape", list(d.shape)},
                 {"byte_offset", d.byte_offset},
                 {"layout_fields", layout_fields(d.layout)},
                 {"buffer_count", d.buffers.size()},
                 {"buffers", json::array()},
                 {"element_type", is_private(d.type) ? "private" : name(d.type)}};
  for (const BufferHandle& b : d.buffers) {
    fields["buffers"].push_back({{"byte_size", b.byte_size},
                                 {"alignment", b.alignment},
                                 {"device_tag", b.device},
                                 {"sync_mode", b.sync_mode},
                                 {"memory_class", b.memory_class}});
  }
  if (d.quantization) fields["quantization"] = quantization_fields(*d.quantization);
  if (d.shard)
    fields["shard"] = {{"parent_shape", list(d.shard->parent_shape)},
                       {"shard_offset", list(d.shard->offset)}};
  if (const auto& s = d.statistics) {
    fields["statistics"] = {{"computed_mask", s->computed_mask},
                            {"nnz", s->nnz},
                            {"sparsity_ratio", s->sparsity_ratio},
                            {"value_min", s->value_min},
                            {"value_max", s->value_max},
                            {"value_abs_max", s->value_abs_max},
                            {"value_mean", s->value_mean},
                            {"value_stddev", s->value_stddev},
                            {"nm_n", s->nm_n},
                            {"nm_m", s->nm_m},
                            {"has_nan", +s->has_nan},
                            {"has_inf", +s->has_inf}};
  }
  if (const auto& e = d.extension_type) {
    fields["extension_type"] = {{"bit_width", e->bit_width},
                                {"packing_factor", e->packing_factor},
                                {"is_float", +e->is_float},
                                {"is_signed", +e->is_signed},
                                {"sign_bits", e->sign_bits},
                                {"exponent_bits", e->exponent_bits},
                                {"mantissa_bits", e->mantissa_bits},
                                {"exponent_bias", e->exponent_bias},
                                {"has_nan", +e->has_nan},
                                {"has_inf", +e->has_inf}};
  }
  if (d.member_role) fields["composite_member"] = {{"member_role", *d.member_role}};
  return fields;
}

// Drops what describes the entry and not the descriptor, and undoes the manifest's use of strings.
json recorded_fields(json entry) {
  for (const char* key : {"file", "grade", "rulings", "layout"}) entry.erase(key);
  if (entry.contains("quantization")) entry["quantization"].erase("scheme");
  json& layout = entry["layout_fields"];
  if (layout.contains("extension_data")) {
    layout["extension_data"] = test::from_hex(layout["extension_data"].get<std::string>());
  }
  const auto restore = [](const auto& self, json& value) -> void {
    if (value.is_structured()) {
      for (json& item : value) self(self, item);
    } else if (value.is_string() &&
               value.get<std::string>().find_first_not_of("-0123456789") == std::string::npos) {
      value = json::parse(value.get<std::string>());
    }
  };
  restore(restore, entry);
  return entry;
}

// Checks on the way that it encodes to the same bytes.
Descriptor read_back(const std::string& directory, const json& entry) {
  const Bytes bytes = test::read_bytes(cat(directory, "/", entry["file"].get<std::string>()));
  const DescriptorOptions options{entry.value("layout", "") == "private" ? Mode::Permissive
                                                                         : Mode::Strict};
  Descriptor descriptor = *decode_descriptor(bytes, options);
  EXPECT_EQ(*encode(descriptor, options), bytes) << entry["file"];
  return descriptor;
}

TEST(Peer, ReleasedDescriptorsHaveTheirRecordedFields) {
  SHARED_PATH_OR_SKIP(directory, "peer/released");
  const json entries = json::parse(test::read_bytes(directory + "/manifest.json"))["descriptors"];
  ASSERT_EQ(entries.size(), 74U);
  for (const json& entry : entries) {
    EXPECT_EQ(fields_of(read_back(directory, entry)).dump(), recorded_fields(entry).dump())
        << entry["file"];
  }
}

TEST(Peer, SnapshotDescriptorsHaveTheirRecordedFields) {
  SHARED_PATH_OR_SKIP(directory, "peer/snapshot");
  const json entries = json::parse(test::read_bytes(directory + "/manifest.json"))["descriptors"];
  ASSERT_EQ(entries.size(), 11U);
  for (const json& entry : entries) {
    json fields = fields_of(read_back(directory, entry));
    fields["element_type_tag"] = fields["type_tag"];
    fields["has_quantization"] = fields.contains("quantization");
    fields["has_shard"] = fields.contains("shard");
    fields["buffer_byte_sizes"] = json::array();
    for (const json& buffer : json(fields["buffers"]))
      fields["buffer_byte_sizes"].push_back(buffer["byte_size"]);
    for (const auto& [key, expected] : entry["expect"].items()) {
      EXPECT_EQ(fields[key].dump(), expected.dump()) << entry["file"] << key;
    }
  }
}

}  // namespace
}  // namespace hurray
