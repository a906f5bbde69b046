// Layouts and quantization schemes, to and from their C structs.
#include <numeric>

#include "extension.hpp"

namespace hurray::capi {
namespace {

Result<Layout> to_strided(const HurrayExtLayout& given, const Shape& shape) {
  if (given.strides == nullptr) {
    HURRAY_TRY(element_count(shape));
    // The other extents of an empty tensor may overflow, and its strides address nothing.
    return Strided{is_empty(shape) ? Strides(shape.size(), 1) : RowMajor::strides(shape)};
  }
  HURRAY_ASSIGN(Strides strides, per_dimension(given.strides, shape.size(), "strides"));
  return Strided{std::move(strides)};
}

Result<Layout> to_tiled(const HurrayExtLayout& given, std::size_t rank) {
  HURRAY_EXPECT(given.tile_level_count <= kMaxTileLevels, InvalidLayout, "tile_level_count",
                cat("at most ", kMaxTileLevels), given.tile_level_count);
  HURRAY_ASSIGN(const auto levels,
                array_of(given.tile_levels, given.tile_level_count, "tile_levels"));
  Tiled tiled;
  for (const HurrayExtTileLevel& source : levels) {
    TileLevel& level = tiled.levels.emplace_back();
    HURRAY_ASSIGN(level.tile_shape, per_dimension(source.tile_shape, rank, "tile_shape"));
    level.outer_layout = LayoutTag{source.outer_layout};
    level.inner_layout = LayoutTag{source.inner_layout};
    if (level.outer_layout == LayoutTag::Strided) {
      HURRAY_ASSIGN(level.outer_strides,
                    per_dimension(source.outer_strides, rank, "outer_strides"));
    }
    if (level.inner_layout == LayoutTag::Strided) {
      HURRAY_ASSIGN(level.inner_strides,
                    per_dimension(source.inner_strides, rank, "inner_strides"));
    }
  }
  return tiled;
}

Result<Layout> to_morton(const HurrayExtLayout& given, const Shape& shape) {
  if (given.morton_bits == nullptr) return Morton::covering(shape);
  HURRAY_ASSIGN(auto bits, per_dimension(given.morton_bits, shape.size(), "morton_bits"));
  return Morton{std::move(bits)};
}

Result<Layout> to_csf(const HurrayExtLayout& given, std::size_t rank) {
  Csf csf{given.nnz, PerDimension<std::uint32_t>(rank)};
  std::iota(csf.mode_order.begin(), csf.mode_order.end(), 0U);
  if (given.mode_order != nullptr) {
    HURRAY_ASSIGN(csf.mode_order, per_dimension(given.mode_order, rank, "mode_order"));
  }
  return csf;
}

Result<Layout> to_private(const HurrayExtLayout& given) {
  HURRAY_EXPECT(is_private(given.tag), InvalidLayout, "the layout's tag",
                "a HURRAY_EXT_LAYOUT_ constant, or private", hex(given.tag));
  HURRAY_ASSIGN(const ByteSpan data,
                array_of(given.private_data, given.private_size, "private_data"));
  return PrivateLayout{LayoutTag{given.tag}, given.private_id, Bytes(data.begin(), data.end())};
}

// Fills in the members of `out` that belong to one layout.
struct LayoutMembers {
  HurrayExtLayout& out;
  std::vector<HurrayExtTileLevel>& levels;

  void operator()(const RowMajor& /*layout*/) const {}
  void operator()(const ColumnMajor& /*layout*/) const {}
  void operator()(const Hilbert& /*layout*/) const {}
  void operator()(const UnknownLayout& /*layout*/) const {}
  void operator()(const Strided& layout) const { out.strides = layout.strides.data(); }
  void operator()(const Morton& layout) const { out.morton_bits = layout.bits.data(); }
  void operator()(const Csr& layout) const { out.nnz = layout.nnz; }
  void operator()(const Csc& layout) const { out.nnz = layout.nnz; }

  void operator()(const Tiled& layout) const {
    const auto or_null = [](const Strides& s) { return s.empty() ? nullptr : s.data(); };
    for (const TileLevel& level : layout.levels) {
      levels.push_back({level.tile_shape.data(), or_null(level.outer_strides),
                        or_null(level.inner_strides), tag_byte(level.outer_layout),
                        tag_byte(level.inner_layout)});
    }
    out.tile_levels = levels.data();
    out.tile_level_count = static_cast<std::uint32_t>(levels.size());
  }
  void operator()(const Coo& layout) const {
    out.nnz = layout.nnz;
    out.is_sorted = tag_byte(layout.is_sorted);
  }
  void operator()(const Csf& layout) const {
    out.nnz = layout.nnz;
    out.mode_order = layout.mode_order.data();
  }
  void operator()(const BlockPaged& layout) const {
    out.page_size = layout.page_size;
    out.num_pages = layout.num_pages;
    out.num_seqs = layout.num_seqs;
    out.layer_index = layout.layer_index;
    out.kv_role = tag_byte(layout.kv_role);
    out.index_type = tag_byte(layout.index_type);
  }
  void operator()(const Composite& layout) const {
    out.composition_rule = tag_byte(layout.rule);
    out.combine_op = tag_byte(layout.combine_op);
    out.member_count = layout.member_count;
  }
  void operator()(const PrivateLayout& layout) const {
    out.private_data = layout.data.data();
    out.private_size = layout.data.size();
    out.private_id = layout.id;
  }
};

}  // namespace

Result<Layout> to_layout(const HurrayExtLayout* layout, const Shape& shape) {
  if (layout == nullptr) return RowMajor{};
  HURRAY_ASSIGN(const HurrayExtLayout given, read_struct(layout, "layout"));
  switch (LayoutTag{given.tag}) {
    case LayoutTag::RowMajor: return RowMajor{};
    case LayoutTag::ColumnMajor: return ColumnMajor{};
    case LayoutTag::Strided: return to_strided(given, shape);
    case LayoutTag::Tiled: return to_tiled(given, shape.size());
    case LayoutTag::Morton: return to_morton(given, shape);
    case LayoutTag::Coo: return Coo{given.nnz, given.is_sorted != 0};
    case LayoutTag::Csr: return Csr{given.nnz};
    case LayoutTag::Csc: return Csc{given.nnz};
    case LayoutTag::Csf: return to_csf(given, shape.size());
    case LayoutTag::BlockPaged:
      return BlockPaged{.page_size = given.page_size,
                        .num_pages = given.num_pages,
                        .num_seqs = given.num_seqs,
                        .kv_role = KvRole{given.kv_role},
                        .layer_index = given.layer_index,
                        .index_type = PageIndexType{given.index_type}};
    case LayoutTag::Composite:
      return Composite{CompositionRule{given.composition_rule}, CombineOp{given.combine_op},
                       given.member_count};
    case LayoutTag::Hilbert: return Hilbert::covering(shape);
  }
  return to_private(given);
}

HurrayExtLayout from_layout(const Layout& layout, std::vector<HurrayExtTileLevel>& levels) {
  HurrayExtLayout out = {};
  out.struct_size = sizeof out;
  out.tag = tag_byte(layout_tag(layout));
  std::visit(LayoutMembers{out, levels}, layout);
  return out;
}

Result<Quantization> to_quantization(const HurrayExtQuantization* quantization) {
  HURRAY_ASSIGN(const HurrayExtQuantization q, read_struct(quantization, "quantization"));
  std::optional<std::uint32_t> zero_points;
  if (q.has_zero_points != 0) zero_points = q.zero_point_buffer_index;
  const ElementType scale_type =
      q.scale_type == 0 ? ElementType::Float32 : ElementType{q.scale_type};
  switch (Scheme{q.scheme}) {
    case Scheme::PerTensorAffine: return PerTensorAffine{q.scale, q.zero_point};
    case Scheme::PerChannelAffine:
      return PerChannelAffine{q.axis, q.scale_buffer_index, zero_points};
    case Scheme::PerBlockAffine:
      return PerBlockAffine{q.axis, q.block_size, q.scale_buffer_index, zero_points, scale_type};
    case Scheme::Nf4: return Nf4{q.axis, q.block_size, q.scale_buffer_index};
    case Scheme::Mxfp: return Mxfp{q.axis, q.block_size, q.scale_buffer_index};
  }
  return Error(ErrorKind::InvalidQuantization, {}, "scheme", "a HURRAY_EXT_SCHEME_ constant",
               hex(q.scheme));
}

HurrayExtQuantization from_quantization(const QuantizationSection& section) {
  HurrayExtQuantization out = {};
  out.struct_size = sizeof out;
  if (!section.scheme) {
    out.scheme = section.raw.empty() ? 0 : section.raw.front();
    return out;
  }
  const Quantization& scheme = *section.scheme;
  out.scheme = tag_byte(scheme_of(scheme));
  out.axis = grouping(scheme).axis;
  out.block_size = grouping(scheme).block_size;
  if (const auto* whole = std::get_if<PerTensorAffine>(&scheme)) {
    out.scale = whole->scale;
    out.zero_point = whole->zero_point;
  }
  if (const std::optional<ParameterArrays> arrays = parameter_arrays(scheme)) {
    out.scale_type = tag_byte(arrays->scale_type);
    out.scale_buffer_index = arrays->scale_buffer;
    out.has_zero_points = tag_byte(arrays->zero_point_buffer.has_value());
    out.zero_point_buffer_index = arrays->zero_point_buffer.value_or(0);
  }
  return out;
}

}  // namespace hurray::capi
