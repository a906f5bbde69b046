#include "fast/arrays.hpp"

#include <cstdlib>

#include "fast/hilbert_cubes.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/addressing.hpp"
#include "tensor/strides.hpp"

namespace hurray::kernels {
namespace {

// Of the digits along one dimension, the longest first. None if its term has no such form.
using Periods = SmallVector<std::uint64_t, 4>;

using PeriodsOf = FunctionRef<Periods(std::size_t axis)>;
using OffsetOf = FunctionRef<std::int64_t(const Index&)>;

// The layouts are named one by one, so that a new one takes the plain path.
bool is_sum_of_terms(const Layout& layout) {
  using enum LayoutTag;
  const LayoutTag tag = layout_tag(layout);
  return tag == RowMajor || tag == ColumnMajor || tag == Strided || tag == Tiled || tag == Morton ||
         tag == BlockPaged;
}

bool is_listed(const Layout& layout) {
  using enum LayoutTag;
  const LayoutTag tag = layout_tag(layout);
  return tag == Coo || tag == Csr || tag == Csc || tag == Csf;
}

Periods periods_of(const Layout& layout, std::size_t axis) {
  Periods periods;
  if (std::holds_alternative<BlockPaged>(layout) && axis == 0) return periods;
  if (const auto* tiled = std::get_if<Tiled>(&layout)) {
    for (const TileLevel& level : tiled->levels) periods.push_back(level.tile_shape[axis]);
  } else if (const auto* morton = std::get_if<Morton>(&layout)) {
    for (std::uint32_t bit = morton->bits[axis]; --bit > 0;) {
      periods.push_back(std::uint64_t{1} << bit);
    }
  }
  periods.push_back(1);
  return periods;
}

// Adds a dimension that needs a table: `fill` writes the term of each index of the range.
void add_table(Array& array, std::size_t count, FunctionRef<void(std::ptrdiff_t*)> fill) {
  std::ptrdiff_t* table = array.tables.emplace_back(new std::ptrdiff_t[count]).get();
  fill(table);
  const std::ptrdiff_t first = table[0];
  for (std::size_t i = 0; i < count; ++i) table[i] -= first;
  array.origin += first;
  array.axes.emplace_back().append(1, 0, count > 1 ? table : nullptr);
}

void add_axis(Array& array, const Offsets& whole, const Range& range) {
  const auto start = static_cast<std::size_t>(range.start);
  const auto count = static_cast<std::size_t>(range.count);
  const std::size_t longest = whole.digits().empty() ? 1 : whole.digits().front().period;
  if (count == 1 || longest == 1) {
    array.origin += whole[start];
    const std::ptrdiff_t stride =
        count > 1 ? whole[1] * static_cast<std::ptrdiff_t>(range.step) : 0;
    array.axes.emplace_back().append(1, stride);
  } else if (range.step == 1 && start % longest == 0) {
    array.origin += whole[start];
    array.axes.push_back(whole);
  } else {
    add_table(array, count, [&](std::ptrdiff_t* table) {
      if (range.step == 1) return whole.tabulate(start, count, table);
      for (std::size_t i = 0; i < count; ++i) {
        table[i] = whole[static_cast<std::size_t>(index_in(range, i))];
      }
    });
  }
}

Array probe(const Memory& memory, const Shape& shape, const Box& box, PeriodsOf periods_along,
            OffsetOf offset_of) {
  Index index(shape.size());
  const std::int64_t zero = offset_of(index);
  Array array{memory, static_cast<std::ptrdiff_t>(zero)};
  array.axes.reserve(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const auto term = [&](std::uint64_t i) {
      index[k] = i;
      const std::int64_t offset = offset_of(index);
      index[k] = 0;
      return static_cast<std::ptrdiff_t>(offset - zero);
    };
    const Periods periods = periods_along(k);
    if (periods.empty()) {
      add_table(array, static_cast<std::size_t>(box[k].count), [&](std::ptrdiff_t* table) {
        for (std::size_t i = 0; i < box[k].count; ++i) table[i] = term(index_in(box[k], i));
      });
      continue;
    }
    Offsets whole;
    for (const std::uint64_t period : periods) {
      if (period < shape[k]) whole.append(static_cast<std::size_t>(period), term(period));
    }
    add_axis(array, whole, box[k]);
  }
  return array;
}

Memory memory_of(const Descriptor& descriptor, const void* first) {
  const ElementTypeInfo* info = find_info(descriptor.type);
  return {first, *element_width(descriptor),
          info != nullptr && info->category == TypeCategory::Signed};
}

std::optional<Array> probe_elements(const Descriptor& descriptor, const Layout& layout,
                                    const void* first, const Box& box, OffsetOf offset_of) {
  const Memory memory = memory_of(descriptor, first);
  if (memory.width > kWidestElement) return std::nullopt;
  if (is_listed(layout)) return packed_array(memory, {*layout_nnz(layout)});
  if (!is_sum_of_terms(layout)) return std::nullopt;
  return probe(
      memory, descriptor.shape, box, [&](std::size_t axis) { return periods_of(layout, axis); },
      offset_of);
}

ScaleArrays probe_scales(const Descriptor& descriptor, FunctionRef<ByteSpan(std::size_t)> buffer,
                         const Box& box, OffsetOf entry_of) {
  const Quantization& scheme = *descriptor.scheme();
  const Grouping groups = grouping(scheme);
  const auto periods = [&](std::size_t axis) {
    if (groups.by != Grouping::By::Block || axis != groups.axis) return Periods{1};
    if (std::holds_alternative<BlockPaged>(descriptor.layout)) return Periods{};
    return Periods{groups.block_size, 1};
  };
  const auto arrays_at = [&](const void* scales, ElementType type, const void* zero_points) {
    const Memory memory(scales, find_info(type)->bits);
    return ScaleArrays{probe(memory, descriptor.shape, box, periods, entry_of), type, zero_points};
  };
  const std::optional<ParameterArrays> stored = parameter_arrays(scheme);
  if (!stored) {
    const auto& own = std::get<PerTensorAffine>(scheme);
    return arrays_at(&own.scale, ElementType::Float32,
                     own.zero_point != 0 ? &own.zero_point : nullptr);
  }
  const std::uint8_t* zero_points = nullptr;
  if (stored->zero_point_buffer) {
    zero_points = buffer(*stored->zero_point_buffer).data() +
                  stored->zero_point_offset(*parameter_count(descriptor, scheme));
  }
  return arrays_at(buffer(stored->scale_buffer).data(), stored->scale_type, zero_points);
}

}  // namespace

std::size_t volume_of(std::span<const std::uint32_t> group, const Shape& shape) {
  std::size_t volume = 1;
  for (const std::uint32_t axis : group) volume *= static_cast<std::size_t>(shape[axis]);
  return volume;
}

Offsets Array::along(std::span<const std::uint32_t> group, const Shape& shape) const {
  Offsets offsets;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const std::uint32_t axis = group[i];
    const std::size_t inner = volume_of(group.subspan(i + 1), shape);
    for (const Digit& digit : axes[axis].digits()) {
      if (digit.period >= shape[axis]) continue;
      offsets.append(digit.period * inner, digit.stride, digit.table);
    }
  }
  return offsets;
}

std::size_t Array::pitch(std::uint32_t axis) const {
  return static_cast<std::size_t>(std::abs(axes[axis][1])) - 1;
}

Box whole_box(const Shape& shape) {
  Box box;
  for (const std::uint64_t extent : shape) box.push_back({0, extent});
  return box;
}

std::optional<Array> elements_of(const Descriptor& dense, const void* first, const Box& box) {
  const auto probe_as = [&](const Layout& layout) {
    return probe_elements(dense, layout, first, box, [&](const Index& index) {
      return dense_offset(layout, dense.shape, index);
    });
  };
  const auto* curve = std::get_if<Hilbert>(&dense.layout);
  if (curve == nullptr) return probe_as(dense.layout);
  if (curve->rank > HilbertCubes::kHighestRank) return std::nullopt;
  std::optional<Array> codes = probe_as(Morton{Axes(curve->rank, curve->order)});
  if (codes) codes->curve = curve;
  return codes;
}

std::optional<Array> elements_of(const View::Source& source, const Box& box) {
  const Descriptor& descriptor = source.data().descriptor();
  const void* first = source.data().at(0).base;
  if (addressing(descriptor.layout) == Addressing::Dense)
    return elements_of(descriptor, first, box);
  return probe_elements(descriptor, descriptor.layout, first, box, [&](const Index& index) {
    ElementScratch unused{};
    return (*source.find(index, unused))->offset;
  });
}

std::optional<Array> elements_of(const Tensor& made) {
  const Descriptor& descriptor = made.descriptor;
  return elements_of(descriptor, made.buffers[0].bytes().data() + descriptor.byte_offset,
                     whole_box(descriptor.shape));
}

ScaleArrays scales_of(const View::Source& source, const Box& box) {
  return probe_scales(
      source.data().descriptor(), [&](std::size_t i) { return source.data().spans()[i]; }, box,
      [&](const Index& index) { return static_cast<std::int64_t>(source.parameter_entry(index)); });
}

ScaleArrays scales_of(const Tensor& made) {
  const Shape& shape = made.descriptor.shape;
  const Grouping groups = made.descriptor.grouping();
  return probe_scales(
      made.descriptor, [&](std::size_t i) { return made.buffers[i].bytes(); }, whole_box(shape),
      [&](const Index& index) { return static_cast<std::int64_t>(groups.entry(shape, index)); });
}

Array packed_array(const Memory& memory, const Shape& shape) {
  Array array{memory};
  array.axes.reserve(shape.size());
  for (const std::int64_t stride : RowMajor::strides(shape)) {
    array.axes.emplace_back().append(1, static_cast<std::ptrdiff_t>(stride));
  }
  return array;
}

}  // namespace hurray::kernels
