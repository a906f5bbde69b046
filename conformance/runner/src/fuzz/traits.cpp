#include "fuzz/traits.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/view.hpp"

namespace hurray::runner::fuzz {
namespace {

constexpr std::uint32_t kPage = 4096;
constexpr std::string_view kPartialBlock = "a partial block";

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

// Whether each figure could be true if it is marked valid, and is zero if it is not.
bool is_plausible(const Statistics& s, const Descriptor& descriptor) {
  const std::optional<std::uint64_t> entries = layout_nnz(descriptor.layout);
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

// Even along an extent of 1, where the stride is never used.
bool is_dense(const Strides& strides, const Shape& extents) {
  std::vector<std::pair<std::int64_t, std::uint64_t>> axes;
  for (std::size_t k = 0; k < strides.size(); ++k) axes.emplace_back(strides[k], extents[k]);
  std::ranges::sort(axes);
  std::uint64_t expected = 1;
  return std::ranges::all_of(axes, [&](const auto& axis) {
    return std::cmp_equal(axis.first, std::exchange(expected, expected * axis.second));
  });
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

// The formulas give float32, and the text's overlay gives the type of its scales, float16.
bool has_type_of_head(const Descriptor& member, ElementType head) {
  if (!member.quantization) return true;
  const auto* blocks = std::get_if<PerBlockAffine>(member.scheme());
  if (blocks == nullptr) return head == ElementType::Float32;
  return head == blocks->scale_type && head != ElementType::BFloat16;
}

// A method that returns false has found the input unmeasured, and it is not safe to look further.
class Surveyor {
 public:
  Traits take() { return std::move(traits_); }

  void survey(const Input& input) {
    const Result<Specimen> specimen = Specimen::read(input);
    if (!can_measure(specimen.ok())) return;
    if (!specimen->has_data()) {
      const Descriptor& descriptor = specimen->tensors[0].tensor.descriptor;
      note(encoded_size(descriptor) != input.bytes.size(), "bytes after the descriptor");
      if (!fields(descriptor, false)) return;
      sizes(descriptor);
      if (input.is_trusted()) trusted(descriptor, input);
      return;
    }
    for (const NamedTensor& named : specimen->tensors) {
      const Tensor& tensor = named.tensor;
      if (!can_measure(is_small(tensor) && validate(tensor, Depth::Full)) || !part(tensor, 0))
        return;
      if (input.is_list()) reading(tensor, input.operation == "values");
      for (const Tensor* each : flatten(tensor)) {
        if (input.is_trusted()) trusted(each->descriptor, input);
      }
    }
    note(input.is_trusted() && specimen->tensors.empty(), "nothing to write");
    if (input.kind() == inspect::Kind::File) file(*specimen, input.bytes);
  }

  bool fields(const Descriptor& d, bool is_member) {
    note(d.member_role && !is_member, "a member on its own");
    for (const BufferHandle& each : d.buffers) handle(each);
    Shape known = d.shape;
    std::replace(known.begin(), known.end(), kDynamic, std::uint64_t{1});
    const bool is_too_large = is_huge(known) || (d.shard && is_huge(d.shard->parent_shape));
    if (!can_measure(!d.extension_type && !is_too_large)) return false;
    note(d.statistics && !is_plausible(*d.statistics, d), "statistics that cannot be true");
    if (is_dynamic(d.shape)) {
      return can_measure(layout_tag(d.layout) == LayoutTag::RowMajor && !d.quantization &&
                         d.byte_offset == 0);
    }
    placement(d);
    std::visit([&](const auto& own) { this->layout(own, d.shape); }, d.layout);
    if (d.scheme() != nullptr) scheme(d);
    return true;
  }

 private:
  void note(bool holds, std::string_view trait) {
    if (holds) traits_.insert(trait);
  }

  bool can_measure(bool condition) {
    note(!condition, kUnmeasured);
    return condition;
  }

  void handle(const BufferHandle& handle) {
    note(handle.sync_mode != SyncMode::ProducerSynced, "a sync mode");
    note(handle.memory_class != MemoryClass::Standard, "a memory class");
    note(handle.device > Device::OpenCl, "a device with no name");
    note(handle.alignment < kMinAlignment, "an alignment under 64");
    note(handle.device != Device::Cpu && handle.alignment < kPage, "device memory off a page");
  }

  void placement(const Descriptor& d) {
    const LayoutTag tag = layout_tag(d.layout);
    note(d.rank() == 0 && tag != LayoutTag::RowMajor, "a scalar that is not row-major");
    // A float6 group takes three bytes, and a complex number counts whole.
    const std::uint32_t bits = find_info(d.type)->bits;
    const std::uint32_t unit = bits == 6 ? 3 : std::max(bits / 8, 1U);
    note(d.byte_offset % unit != 0, "an offset inside an element");
    note(d.byte_offset != 0 && is_empty(d.shape), "an offset in an empty tensor");
    note(d.byte_offset != 0 && tag == LayoutTag::Hilbert, "an offset in a Hilbert tensor");
    if (const std::optional<std::uint64_t> entries = layout_nnz(d.layout)) {
      note(d.type == ElementType::Float8E8M0, "a sparse type with no zero");
      note(*entries > *element_count(d.shape), "more entries than elements");
    }
  }

  // One overload for each layout that has traits of its own. The shape is static and not huge.
  void layout(const auto& /*layout*/, const Shape& /*shape*/) {}

  void layout(const Strided& layout, const Shape& /*shape*/) {
    for (const std::int64_t stride : layout.strides) {
      can_measure(std::fabs(static_cast<double>(stride)) < kHuge);
    }
  }

  void layout(const Tiled& layout, const Shape& shape) {
    if (!can_measure(layout.extent(shape) && layout.check_writable(shape))) return;
    note(is_empty(shape), "an empty tiled tensor");
    note(layout.levels.size() > 2, "tiles in more than two levels");
    Shape outer = shape;
    for (const TileLevel& level : layout.levels) {
      Shape grid = outer;
      for (std::size_t k = 0; k < grid.size(); ++k)
        grid[k] = ceil_div(grid[k], level.tile_shape[k]);
      note(!is_dense(level.outer_strides, grid) || !is_dense(level.inner_strides, level.tile_shape),
           "tiles whose strides are not dense");
      outer = level.tile_shape;
    }
  }

  void layout(const Morton& layout, const Shape& shape) {
    note(is_empty(shape), "an empty Morton tensor");
    can_measure(layout.capacity().size("the capacity") && layout.check_covers(shape) &&
                layout.check_writable(shape));
  }

  void layout(const BlockPaged& layout, const Shape& shape) {
    const Result<std::uint64_t> slots = layout.slots().size("the slots");
    note(!slots || shape[0] > *slots, "more tokens than slots");
    note(layout.num_seqs == 0, "no sequences");
  }

  void layout(const Composite& layout, const Shape& shape) {
    note(layout.is_spatial() && layout.member_count == 0, "a spatial composite with no members");
    note(layout.is_spatial() && is_empty(shape), "an empty spatial composite");
  }

  void scheme(const Descriptor& d) {
    note(!is_zero(d.quantization->raw), "bytes after the scheme's fields");
    note(addressing(d.layout) == Addressing::Sparse, "a quantized sparse tensor");
    const std::optional<ParameterArrays> arrays = parameter_arrays(*d.scheme());
    note(arrays && arrays->zero_point_buffer == arrays->scale_buffer,
         "one parameter buffer for two");
    if (layout_tag(d.layout) == LayoutTag::BlockPaged) {
      const Scheme kind = scheme_of(*d.scheme());
      note(kind != Scheme::PerTensorAffine && kind != Scheme::PerBlockAffine,
           "pages under another scheme than per-tensor or per-block");
      return;
    }
    const Grouping groups = d.grouping();
    note(groups.by == Grouping::By::Block && d.shape[groups.axis] % groups.block_size != 0,
         kPartialBlock);
  }

  void sizes(const Descriptor& d) {
    if (d.buffers.empty()) return;
    const std::size_t own = layout_buffer_count(d.layout, d.rank());
    std::size_t used = own;
    if (const auto arrays = d.scheme() ? parameter_arrays(*d.scheme()) : std::nullopt) {
      used += arrays->zero_point_buffer ? 2 : 1;
    }
    if (!can_measure(d.buffers.size() == used) || is_dynamic(d.shape)) return;
    const Result<BufferSizes> needed = required_sizes(d);
    if (!can_measure(needed && validate_extents(d))) return;

    for (std::size_t i = 0; i < used; ++i) {
      const std::uint64_t size = d.buffers[i].byte_size;
      can_measure(static_cast<double>(size) < kHuge);
      note(size < (*needed)[i], "a short buffer");
      if (size <= (*needed)[i]) continue;
      const std::uint64_t entry = entry_size_if_data_decides(d, i);
      if (entry != 0) {
        note(size % entry != 0, "an index buffer that ends inside an entry");
      } else if (i >= own) {
        note(true, "a long parameter buffer");
      } else {
        note(
            addressing(d.layout) != Addressing::Dense || layout_tag(d.layout) == LayoutTag::Hilbert,
            "a long buffer where the layout gives an exact size");
      }
    }
  }

  // Of a descriptor, or of each tensor, that an adapter is given on trust.
  void trusted(const Descriptor& d, const Input& input) {
    can_measure(d.version_minor == kVersionMinor && d.trailing.empty());
    note(is_dynamic(d.shape), "a dynamic extent");
    note(is_empty(d.shape), "no elements");
    note(d.rank() == 0, "a scalar");
    note(d.byte_offset != 0, "an offset");
    if (input.is_written()) {
      can_measure(!d.statistics || is_plausible(*d.statistics, d));
      // Without token counts, nobody can tell which slots must have a good scale.
      can_measure(!d.quantization || layout_tag(d.layout) != LayoutTag::BlockPaged);
      for (const BufferHandle& each : d.buffers)
        note(each.alignment > kMinAlignment, "a wide alignment");
      const Result<BufferSizes> needed = required_sizes(d);
      note(needed && !d.buffers.empty() && d.buffers[0].byte_size > (*needed)[0],
           "an oversized buffer");
    } else if (input.operation == "offsets") {
      can_measure(addressing(d.layout) == Addressing::Dense && !is_empty(d.shape));
    } else {
      // The text gives two sizes for a partial float6 group, and for a partial block.
      const std::optional<std::uint64_t> bits = stored_bits(d);
      can_measure(bits && (find_info(d.type)->bits != 6 || *bits % 24 == 0) &&
                  !traits_.contains(kPartialBlock));
    }
  }

  bool part(const Tensor& tensor, std::size_t depth) {
    constexpr std::size_t kDeepestHead = 6;
    const Descriptor& d = tensor.descriptor;
    if (!can_measure(!is_dynamic(d.shape)) || !fields(d, depth > 0)) return false;
    sizes(d);
    for (const BufferHandle& each : d.buffers) {
      note(each.device != Device::Cpu, "data of a device");
      note(each.alignment > kPage, "data aligned to more than a page");
    }
    note(d.statistics && d.statistics->computed_mask != 0, "statistics beside their data");
    note(has_spare_bits_set(tensor), "spare bits that are set");
    note(has_oversized_table(tensor) || has_oversized_level(tensor), "unused index entries");
    if (d.type == ElementType::Float8E8M0 && !tensor.buffers.empty()) {
      // Also where no element lies: a reader may scan the whole buffer.
      for (const std::uint8_t code : tensor.buffers[0].bytes()) {
        note(code == 0x00 || code == 0xFF, "a reserved e8m0 code");
      }
    }

    const auto* head = std::get_if<Composite>(&d.layout);
    if (head == nullptr) return true;
    note(depth > kDeepestHead, "composites at the limit of their depth");
    return std::ranges::all_of(tensor.members, [&](const Tensor& member) {
      note(head->is_spatial() && is_empty(member.descriptor.shape), "an empty member");
      note(head->is_spatial() && !has_type_of_head(member.descriptor, d.type),
           "a member that may decode to another type than its head's");
      return part(member, depth + 1);
    });
  }

  void reading(const Tensor& tensor, bool as_values) {
    const std::vector<const Tensor*> parts = flatten(tensor);
    const bool has_sparse = std::ranges::any_of(parts, [](const Tensor* each) {
      return addressing(each->descriptor.layout) == Addressing::Sparse;
    });
    for (const Tensor* each : parts) {
      const Descriptor& d = each->descriptor;
      note(d.quantization && parts.size() > 1, "the values of a quantized member");
      const auto* head = std::get_if<Composite>(&d.layout);
      if (head != nullptr && head->rule == CompositionRule::Overlay) {
        const TypeCategory category = find_info(d.type)->category;
        const bool is_integer =
            category == TypeCategory::Signed || category == TypeCategory::Unsigned;
        note(has_sparse, "an overlay with a sparse member");
        note(head->combine_op == CombineOp::Add && !is_integer, "an overlay that adds floats");
      }
      if (!as_values) continue;
      // One list has one type in which it is compared, and float128 has none.
      can_measure(d.type == parts.back()->descriptor.type && d.type != ElementType::Float128);
      if (d.quantization) arithmetic(*each);
    }
  }

  // Where two ways of working out scale * (q - zero_point) can give different floats.
  void arithmetic(const Tensor& tensor) {
    constexpr double kExactInFloat32 = 0x1p24;
    note(std::holds_alternative<PerChannelAffine>(*tensor.descriptor.scheme()),
         "per-channel values");
    Tensor plain = tensor;
    plain.descriptor.quantization.reset();
    const Result<View> view = View::open(tensor);
    const Result<View> codes = View::open(plain);
    if (!can_measure(view && codes)) return;
    const Status visited =
        view->for_each_stored([&](const Index& index, ElementRef element) -> Status {
          HURRAY_ASSIGN(const Number value, view->value_of(index, element));
          HURRAY_ASSIGN(const Number code, codes->value(index));
          HURRAY_ASSIGN(const Parameters parameters, view->parameters(index));
          const double q = to_double(code);
          const double zero_point = parameters.zero_point;
          note(!std::isfinite(to_double(value)), "a dequantized value that is not finite");
          note(std::max({std::fabs(q), std::fabs(zero_point), std::fabs(q - zero_point)}) >
                   kExactInFloat32,
               "a code, a zero point or their difference that float32 may round");
          return {};
        });
    can_measure(visited.ok());
  }

  void file(const Specimen& specimen, const Bytes& bytes) {
    const Result<Input> written = specimen.write();
    note(specimen.tensors.empty(), "a file of no tensors");
    can_measure(written && written->bytes == bytes);  // It is laid out as our writer does it.
    for (const inspect::Row& row : inspect::annotate(bytes, inspect::Kind::File).rows) {
      const std::string field = without_indices(row.name);
      note((field == "index[].name" || field == "kv[].key") && std::ranges::count(row.bytes, 0) > 0,
           "a name with a zero byte");
    }
  }

  Traits traits_;
};

}  // namespace

Traits traits_of(const Input& input) {
  Surveyor surveyor;
  surveyor.survey(input);
  return surveyor.take();
}

Traits traits_of_fields(const Descriptor& descriptor, bool is_member) {
  Surveyor surveyor;
  surveyor.fields(descriptor, is_member);
  return surveyor.take();
}

}  // namespace hurray::runner::fuzz
