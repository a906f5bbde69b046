// The attributes that Python gives each of the library's plain structs. records.hpp copies them
// both ways. A layout or a scheme that is missing here does not compile.
//
//   f(name, member)                   always there
//   f.or_none(name, member, absent)   None stands for `absent`
//   f.masked(name, member, mask, bit) None unless `bit` is set in `mask`
#pragma once

#include "hurray/descriptor/descriptor.hpp"

namespace hurray::python {

void fields(RowMajor&, auto&) {}
void fields(ColumnMajor&, auto&) {}
void fields(Strided& s, auto& f) { f("strides", s.strides); }
void fields(Morton& s, auto& f) { f("morton_bits", s.bits); }
void fields(Csr& s, auto& f) { f("nnz", s.nnz); }
void fields(Csc& s, auto& f) { f("nnz", s.nnz); }
void fields(UnknownLayout& s, auto& f) { f("raw_bytes", s.rest); }

// Python nests the levels that the library lists.
void fields(Tiled& s, auto& f) {
  TileLevel first = s.levels.empty() ? TileLevel{} : s.levels.front();
  std::optional<Layout> below;
  if (s.levels.size() > 1) below = Tiled{{s.levels.begin() + 1, s.levels.end()}};
  f("tile_shape", first.tile_shape);
  f("outer_layout", first.outer_layout);
  f("inner_layout", first.inner_layout);
  f.or_none("outer_strides", first.outer_strides, Strides{});
  f.or_none("inner_strides", first.inner_strides, Strides{});
  f("inner_tiled", below);
  s = below ? std::get<Tiled>(*below) : Tiled{};
  s.levels.insert(s.levels.begin(), first);
}

void fields(Hilbert& s, auto& f) {
  f("hilbert_order", s.order);
  f("hilbert_rank", s.rank);
}

void fields(Coo& s, auto& f) {
  f("nnz", s.nnz);
  f("is_sorted", s.is_sorted);
}

void fields(Csf& s, auto& f) {
  f("nnz", s.nnz);
  f("mode_order", s.mode_order);
}

void fields(BlockPaged& s, auto& f) {
  f("page_size", s.page_size);
  f("num_pages", s.num_pages);
  f("paged_axis", s.paged_axis);
  f("num_seqs", s.num_seqs);
  f("kv_role", s.kv_role);
  f.or_none("layer_index", s.layer_index, kNoLayer);
  f("block_table_index_type", s.index_type);
}

void fields(Composite& s, auto& f) {
  f("composition_rule", s.rule);
  f("member_count", s.member_count);
  f.or_none("combine_op", s.combine_op, CombineOp::None);
}

void fields(PrivateLayout& s, auto& f) {
  f("extension_layout_id", s.id);
  f("extension_data", s.data);
}

void fields(PerTensorAffine& s, auto& f) {
  f("scale", s.scale);
  f("zero_point", s.zero_point);
}

void fields(PerChannelAffine& s, auto& f) {
  f("axis", s.axis);
  f("scale_buffer_index", s.scale_buffer_index);
  f("zero_point_buffer_index", s.zero_point_buffer_index);
}

void block_fields(auto& s, auto& f) {
  f("axis", s.axis);
  f("block_size", s.block_size);
  f("scale_buffer_index", s.scale_buffer_index);
}

void fields(PerBlockAffine& s, auto& f) {
  block_fields(s, f);
  f("zero_point_buffer_index", s.zero_point_buffer_index);
  f("scale_type", s.scale_type);
}

void fields(Nf4& s, auto& f) { block_fields(s, f); }
void fields(Mxfp& s, auto& f) { block_fields(s, f); }

void fields(BufferHandle& s, auto& f) {
  f("byte_size", s.byte_size);
  f("alignment", s.alignment);
  f("device", s.device);
  f("sync_mode", s.sync_mode);
  f("memory_class", s.memory_class);
}

void fields(Shard& s, auto& f) {
  f("parent_shape", s.parent_shape);
  f("shard_offset", s.offset);
}

void fields(Statistics& s, auto& f) {
  std::uint32_t& mask = s.computed_mask;
  f.masked("nnz", s.nnz, mask, Statistics::kNnzValid);
  f.masked("sparsity_ratio", s.sparsity_ratio, mask, Statistics::kSparsityValid);
  f.masked("value_min", s.value_min, mask, Statistics::kValueRangeValid);
  f.masked("value_max", s.value_max, mask, Statistics::kValueRangeValid);
  f.masked("value_abs_max", s.value_abs_max, mask, Statistics::kValueRangeValid);
  f.masked("value_mean", s.value_mean, mask, Statistics::kValueStatsValid);
  f.masked("value_stddev", s.value_stddev, mask, Statistics::kValueStatsValid);
  f.masked("nm_n", s.nm_n, mask, Statistics::kNmSparsityValid);
  f.masked("nm_m", s.nm_m, mask, Statistics::kNmSparsityValid);
  for (const auto& [name, byte] : {std::pair{"has_nan", &s.has_nan}, {"has_inf", &s.has_inf}}) {
    bool flag = *byte != 0;
    f.masked(name, flag, mask, Statistics::kNanInfValid);
    *byte = flag ? 1 : 0;
  }
}

void fields(ExtensionType& s, auto& f) {
  f("bit_width", s.bit_width);
  f("packing_factor", s.packing_factor);
  f("is_float", s.is_float);
  f("is_signed", s.is_signed);
  f("sign_bits", s.sign_bits);
  f("exponent_bits", s.exponent_bits);
  f("mantissa_bits", s.mantissa_bits);
  f("exponent_bias", s.exponent_bias);
  f("has_nan", s.has_nan);
  f("has_inf", s.has_inf);
}

}  // namespace hurray::python
