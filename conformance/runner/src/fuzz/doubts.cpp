#include "fuzz/doubts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fuzz/specimen.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/view.hpp"

namespace hurray::runner::fuzz {
namespace {

constexpr std::string_view kWriterOnly = "writer-only-rules";
constexpr std::uint32_t kPage = 4096;

// Below this, no way of turning elements into bits or bytes overflows.
constexpr double kHuge = 0x1p55;

bool is_huge(const Shape& extents) {
  double product = 1;
  for (const std::uint64_t extent : extents) product *= std::max(static_cast<double>(extent), 1.0);
  return product >= kHuge;
}

bool is_zero(ByteSpan bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

std::optional<std::uint64_t> sparse_entries(const Descriptor& descriptor) {
  return std::visit(
      []<typename L>(const L& layout) -> std::optional<std::uint64_t> {
        if constexpr (SparseLayout<L>) return layout.nnz;
        return std::nullopt;
      },
      descriptor.layout);
}

// Whether each figure could be true if it is marked valid, and is zero if it is not.
bool is_plausible(const Statistics& s, const Descriptor& descriptor) {
  const std::optional<std::uint64_t> entries = sparse_entries(descriptor);
  const Result<std::uint64_t> count = element_count(descriptor.shape);
  const auto is_clear = [](auto... figures) {
    return ((figures == 0 && !std::signbit(figures)) && ...);
  };
  const auto holds = [&](std::uint32_t bit, bool if_valid, bool otherwise) {
    return s.has(bit) ? if_valid : otherwise;
  };
  return holds(Statistics::kNnzValid, count && s.nnz <= *count && entries.value_or(s.nnz) == s.nnz,
               s.nnz == 0) &&
         holds(Statistics::kSparsityValid,
               !entries && s.sparsity_ratio >= 0 && s.sparsity_ratio <= 1,
               is_clear(s.sparsity_ratio)) &&
         holds(Statistics::kValueRangeValid,
               s.value_min <= s.value_max && s.value_abs_max == std::max(-s.value_min, s.value_max),
               is_clear(s.value_min, s.value_max, s.value_abs_max)) &&
         holds(Statistics::kValueStatsValid,
               s.value_stddev >= 0 && std::isfinite(s.value_mean + s.value_stddev),
               is_clear(s.value_mean, s.value_stddev)) &&
         holds(Statistics::kNmSparsityValid, s.nm_n > 0 && s.nm_n <= s.nm_m,
               s.nm_n == 0 && s.nm_m == 0) &&
         holds(Statistics::kNanInfValid, true, !s.has_nan && !s.has_inf);
}

Doubt about_handle(const BufferHandle& handle) {
  if (handle.sync_mode != SyncMode::ProducerSynced ||
      handle.memory_class != MemoryClass::Standard || handle.device > Device::OpenCl) {
    return "handle-bytes";
  }
  if (handle.alignment < kMinAlignment) return "empty-alignment";
  if (handle.device != Device::Cpu && handle.alignment < kPage) return kWriterOnly;
  return std::nullopt;
}

// One overload for each layout that has doubts of its own. The shape is static and not huge.
Doubt about_layout(const auto& /*layout*/, const Shape& /*shape*/) { return std::nullopt; }

Doubt about_layout(const Strided& layout, const Shape& /*shape*/) {
  for (const std::int64_t stride : layout.strides) {
    if (std::fabs(static_cast<double>(stride)) >= kHuge) return "size-overflow";
  }
  return std::nullopt;
}

Doubt about_layout(const Tiled& layout, const Shape& shape) {
  if (is_empty(shape) || layout.levels.size() > 2 || !layout.extent(shape) ||
      !layout.check_writable(shape)) {
    return "tiled-addressing";
  }
  // Even along an extent of 1, where the stride is never used.
  const auto is_dense = [](const Strides& strides, const Shape& extents) {
    std::vector<std::pair<std::int64_t, std::uint64_t>> axes;
    for (std::size_t k = 0; k < strides.size(); ++k) axes.emplace_back(strides[k], extents[k]);
    std::ranges::sort(axes);
    std::uint64_t expected = 1;
    return std::ranges::all_of(axes, [&](const auto& axis) {
      return std::cmp_equal(axis.first, std::exchange(expected, expected * axis.second));
    });
  };
  Shape outer = shape;
  for (const TileLevel& level : layout.levels) {
    Shape grid = outer;
    for (std::size_t k = 0; k < grid.size(); ++k) grid[k] = ceil_div(grid[k], level.tile_shape[k]);
    if (!is_dense(level.outer_strides, grid) || !is_dense(level.inner_strides, level.tile_shape)) {
      return "tiled-addressing";
    }
    outer = level.tile_shape;
  }
  return std::nullopt;
}

Doubt about_layout(const Morton& layout, const Shape& shape) {
  const bool is_plain = !is_empty(shape) && layout.capacity().size("the capacity") &&
                        layout.check_covers(shape) && layout.check_writable(shape);
  return is_plain ? Doubt{} : "morton-bits";
}

Doubt about_layout(const BlockPaged& layout, const Shape& shape) {
  const Result<std::uint64_t> slots = layout.slots().size("the slots");
  const bool is_plain = slots && shape[0] <= *slots && layout.num_seqs > 0;
  return is_plain ? Doubt{} : "paged-tokens";
}

Doubt about_layout(const Composite& layout, const Shape& shape) {
  const bool is_plain = !layout.is_spatial() || (layout.member_count > 0 && !is_empty(shape));
  return is_plain ? Doubt{} : "composite-edges";
}

Doubt about_placement(const Descriptor& d) {
  const LayoutTag tag = layout_tag(d.layout);
  if (d.rank() == 0 && tag != LayoutTag::RowMajor) return kWriterOnly;
  // A float6 group takes three bytes, and a complex number counts whole.
  const std::uint32_t bits = find_info(d.type)->bits;
  const std::uint32_t unit = bits == 6 ? 3 : std::max(bits / 8, 1U);
  if (d.byte_offset != 0 &&
      (d.byte_offset % unit != 0 || is_empty(d.shape) || tag == LayoutTag::Hilbert)) {
    return kWriterOnly;
  }
  if (const std::optional<std::uint64_t> entries = sparse_entries(d)) {
    if (d.type == ElementType::Float8E8M0 || *entries > *element_count(d.shape)) {
      return "sparse-data";
    }
  }
  return std::visit([&](const auto& layout) { return about_layout(layout, d.shape); }, d.layout);
}

Doubt about_scheme(const Descriptor& d) {
  const Quantization* scheme = d.scheme();
  if (scheme == nullptr) return std::nullopt;
  if (!is_zero(d.quantization->raw)) return "quant-validation";
  if (addressing(d.layout) == Addressing::Sparse) return "buffer-count";
  if (const std::optional<ParameterArrays> arrays = parameter_arrays(*scheme);
      arrays && arrays->zero_point_buffer == arrays->scale_buffer) {
    return "shared-parameter-buffer";
  }
  if (layout_tag(d.layout) == LayoutTag::BlockPaged) {
    const Scheme kind = scheme_of(*scheme);
    const bool is_plain = kind == Scheme::PerTensorAffine || kind == Scheme::PerBlockAffine;
    return is_plain ? Doubt{} : "paged-scales";
  }
  const Grouping groups = d.grouping();
  if (groups.by == Grouping::By::Block && d.shape[groups.axis] % groups.block_size != 0) {
    return "partial-block";
  }
  return std::nullopt;
}

Doubt about_sizes(const Descriptor& d) {
  if (d.buffers.empty()) return std::nullopt;
  if (is_dynamic(d.shape)) return d.buffers.size() == 1 ? Doubt{} : "buffer-count";
  const Result<BufferSizes> sizes = required_sizes(d);
  if (!sizes || !validate_extents(d)) return "buffer-extent";

  const std::size_t own = layout_buffer_count(d.layout, d.rank());
  std::size_t used = own;
  if (const auto arrays = d.scheme() ? parameter_arrays(*d.scheme()) : std::nullopt) {
    used += arrays->zero_point_buffer ? 2 : 1;
  }
  if (d.buffers.size() != used) return "buffer-count";

  const LayoutTag tag = layout_tag(d.layout);
  for (std::size_t i = 0; i < used; ++i) {
    const std::uint64_t size = d.buffers[i].byte_size;
    if (static_cast<double>(size) >= kHuge) return "size-overflow";
    // The bytes of which the buffer must be a multiple if it is larger than it need be; 0 if it
    // may not be larger.
    std::uint64_t step = 1;
    if (i >= own || tag == LayoutTag::Hilbert || sparse_entries(d)) step = 0;
    if (tag == LayoutTag::Csf && i >= 2 && i < 2 * d.rank()) step = 8;  // The data decides these.
    if (const auto* paged = std::get_if<BlockPaged>(&d.layout)) {
      step = i == 1 ? paged->index_width() : 0;
    }
    const bool fits = size == (*sizes)[i] || (size > (*sizes)[i] && step != 0 && size % step == 0);
    if (!fits) return i < own ? "buffer-extent" : "shared-parameter-buffer";
  }
  return std::nullopt;
}

// Those between the last element and the end of its byte, or of its float6 group.
bool has_spare_bits_set(const Tensor& tensor) {
  const std::optional<std::uint64_t> bits = stored_bits(tensor.descriptor);
  if (!bits) return false;
  const std::uint64_t group = find_info(tensor.descriptor.type)->bits == 6 ? 24 : 8;
  const ByteSpan data = tensor.buffers[0].bytes().subspan(tensor.descriptor.byte_offset);
  for (std::uint64_t bit = *bits; bit % group != 0 && bit < data.size() * 8; ++bit) {
    if ((data[bit / 8] >> bit % 8 & 1) != 0) return true;
  }
  return false;
}

// Also where no element lies: a reader may scan the whole buffer.
bool has_reserved_codes(const Tensor& tensor) {
  return tensor.descriptor.type == ElementType::Float8E8M0 && !tensor.buffers.empty() &&
         std::ranges::any_of(tensor.buffers[0].bytes(),
                             [](std::uint8_t code) { return code == 0x00 || code == 0xFF; });
}

// The last entry of seq_ptr gives the length of the block table.
bool has_oversized_table(const Tensor& tensor) {
  const auto* paged = std::get_if<BlockPaged>(&tensor.descriptor.layout);
  if (paged == nullptr) return false;
  const std::uint32_t width = paged->index_width();
  const std::uint8_t* last = tensor.buffers[2].bytes().last(width).data();
  return load_le<std::uint32_t>(last) != tensor.buffers[1].size() / width;
}

// The last pointer of each CSF level gives its nodes, which are the parents of the next.
bool has_oversized_level(const Tensor& tensor) {
  if (layout_tag(tensor.descriptor.layout) != LayoutTag::Csf) return false;
  std::uint64_t parents = 1;
  for (std::size_t level = 0; level < tensor.descriptor.rank(); ++level) {
    const ByteSpan pointers = tensor.buffers[1 + 2 * level].bytes();
    if (pointers.size() != (parents + 1) * 8) return true;
    parents = load_entry<std::uint64_t>(pointers, parents);
    if (tensor.buffers[2 + 2 * level].size() != parents * 8) return true;
  }
  return false;
}

// Under every reading: the formulas give float32, and the text's overlay gives float16.
bool decodes_to(const Descriptor& member, ElementType head) {
  if (!member.quantization) return true;
  const auto* blocks = std::get_if<PerBlockAffine>(member.scheme());
  if (blocks == nullptr) return head == ElementType::Float32;
  return head == blocks->scale_type && head != ElementType::BFloat16;
}

Doubt about_part(const Tensor& tensor, std::size_t depth) {
  constexpr std::size_t kDeepestHead = 6;
  const Descriptor& d = tensor.descriptor;
  if (is_dynamic(d.shape)) return "dynamic-dimensions";
  if (const Doubt doubt = doubt_about_fields(d, depth > 0)) return doubt;
  if (const Doubt doubt = about_sizes(d)) return doubt;
  for (const BufferHandle& handle : d.buffers) {
    if (handle.device != Device::Cpu) return "handle-bytes";
    if (handle.alignment > kPage) return "stream-framing";
  }
  if (d.statistics && d.statistics->computed_mask != 0) return "sparse-data";
  if (has_spare_bits_set(tensor)) return kWriterOnly;
  if (has_reserved_codes(tensor)) return "e8m0-zero";
  if (has_oversized_table(tensor) || has_oversized_level(tensor)) return "buffer-extent";

  const auto* head = std::get_if<Composite>(&d.layout);
  if (head == nullptr) return std::nullopt;
  if (depth > kDeepestHead) return "composite-edges";
  for (const Tensor& member : tensor.members) {
    if (head->is_spatial() && is_empty(member.descriptor.shape)) return "composite-edges";
    if (head->is_spatial() && !decodes_to(member.descriptor, d.type)) return "member-type";
    if (const Doubt doubt = about_part(member, depth + 1)) return doubt;
  }
  return std::nullopt;
}

bool has_only_finite_values(const Tensor& tensor) {
  const Result<std::vector<Number>> values = read_values(tensor);
  return values && std::ranges::all_of(*values, [](const Number& value) {
           return std::isfinite(to_double(value));
         });
}

}  // namespace

Doubt doubt_about_fields(const Descriptor& d, bool is_member) {
  if (d.extension_type) return "unknown-and-private";
  if (d.member_role && !is_member) return "composite-edges";
  if (d.statistics && !is_plausible(*d.statistics, d)) return kWriterOnly;
  for (const BufferHandle& handle : d.buffers) {
    if (const Doubt doubt = about_handle(handle)) return doubt;
  }
  if (is_dynamic(d.shape)) {
    const bool is_plain =
        layout_tag(d.layout) == LayoutTag::RowMajor && !d.quantization && d.byte_offset == 0;
    Shape known = d.shape;
    std::replace(known.begin(), known.end(), kDynamic, std::uint64_t{1});
    return is_plain && !is_huge(known) ? Doubt{} : "dynamic-dimensions";
  }
  if (is_huge(d.shape) || (d.shard && is_huge(d.shard->parent_shape))) return "size-overflow";
  if (const Doubt doubt = about_placement(d)) return doubt;
  return about_scheme(d);
}

Doubt doubt_about_descriptor(const Descriptor& descriptor) {
  const Doubt doubt = doubt_about_fields(descriptor, false);
  return doubt ? doubt : about_sizes(descriptor);
}

Doubt doubt_about_tensor(const Tensor& tensor) {
  if (!is_small(tensor)) return "size-overflow";
  if (!validate(tensor, Depth::View)) return "buffer-extent";
  if (!validate(tensor, Depth::Full)) return "sparse-data";
  return about_part(tensor, 0);
}

Doubt doubt_about_reading(const Tensor& tensor, bool as_values) {
  const std::vector<const Tensor*> parts = flatten(tensor);
  const bool has_sparse = std::ranges::any_of(parts, [](const Tensor* part) {
    return addressing(part->descriptor.layout) == Addressing::Sparse;
  });
  for (const Tensor* part : parts) {
    const Descriptor& d = part->descriptor;
    const ElementTypeInfo& type = *find_info(d.type);
    if (d.quantization && parts.size() > 1) return "member-type";
    if (const auto* head = std::get_if<Composite>(&d.layout)) {
      const bool is_integer =
          type.category == TypeCategory::Signed || type.category == TypeCategory::Unsigned;
      if (head->rule == CompositionRule::Overlay &&
          (has_sparse || (head->combine_op == CombineOp::Add && !is_integer))) {
        return "overlay-sparse-replace";
      }
    }
    if (!as_values) continue;
    // One list has one type in which it is compared, and float128 has none.
    if (d.type != parts.back()->descriptor.type || d.type == ElementType::Float128) {
      return "member-type";
    }
    if (d.quantization && (type.bits == 32 || !has_only_finite_values(*part))) {
      return "dequant-arithmetic";
    }
  }
  return std::nullopt;
}

}  // namespace hurray::runner::fuzz
