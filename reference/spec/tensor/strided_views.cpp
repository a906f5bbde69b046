// slice() and transpose(): the parts of hurray/tensor/slice.hpp that share their buffers.
#include <algorithm>
#include <utility>

#include "core/elements.hpp"
#include "core/order.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/slice.hpp"
#include "quant/moved.hpp"
#include "tensor/parts.hpp"
#include "tensor/source.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

// `tensor` with explicit strides, and without the sections that a view of it makes untrue.
Result<Tensor> as_strided(const Tensor& tensor) {
  HURRAY_TRY(validate_for_view(tensor));
  Tensor view = tensor;
  Descriptor& descriptor = view.descriptor;
  const std::optional<Strides> strides = strides_of(descriptor);
  HURRAY_EXPECT(strides.has_value(), Unsupported, "the layout",
                "row-major, column-major or strided", name(layout_tag(descriptor.layout)));
  descriptor.layout = Strided{*strides};
  view.is_view = true;
  descriptor.shard.reset();
  descriptor.statistics.reset();
  descriptor.member_role.reset();
  return view;
}

Result<Tensor> finished(Tensor view) {
  if (view.descriptor.shape.empty()) view.descriptor.layout = RowMajor{};
  HURRAY_TRY(validate_for_view(view));
  return view;
}

// The blocks that `range` takes of an axis of `extent` elements.
Result<Range> whole_blocks(const Range& range, std::uint64_t extent, const Grouping& groups) {
  const std::uint64_t block = groups.block_size;
  const bool ends_a_block = range.count % block == 0 || range.start + range.count == extent;
  HURRAY_EXPECT(range.count == 0 || (range.step == 1 && range.start % block == 0 && ends_a_block),
                Unsupported, indexed("ranges", groups.axis),
                cat("whole blocks of ", block, ", in order (read_box takes any range)"),
                cat(range.count, " indices from ", range.start, " in steps of ", range.step));
  return Range{range.start / block, ceil_div(range.count, block)};
}

// The parameters that a slice keeps, as a strided array in the order in which they are stored.
struct KeptParameters {
  void add(const Range& range, std::int64_t stride) {
    shape.push_back(range.count);
    layout.strides.push_back(range.count > 1 ? stride * range.step : 0);
    if (range.count > 0) first += stride * static_cast<std::int64_t>(range.start);
  }

  Result<Buffer> copied(const Buffer& buffer, std::uint64_t origin, std::uint32_t width) const {
    if (is_empty(shape)) return Buffer();
    HURRAY_EXPECT(buffer.is_host(), Unsupported, "the scales to cut", "host memory", "on a device");
    return row_major_copy(buffer.bytes().data() + origin + first * (width / 8), shape, layout,
                          width);
  }

  Shape shape;
  Strided layout;
  std::int64_t first = 0;
};

// Gives `view` a copy of the parameters that `ranges` take of `whole`.
Status cut_parameters(const Tensor& whole, std::span<const Range> ranges, Tensor& view) {
  const Descriptor& descriptor = whole.descriptor;
  const Grouping groups = descriptor.grouping();
  // Those of a tensor with no elements may overflow.
  const Strides strides = is_empty(descriptor.shape) && groups.by == Grouping::By::Block
                              ? Strides(ranges.size())
                              : parameter_strides(groups, descriptor.shape);
  KeptParameters kept;
  Range along_axis = ranges[groups.axis];
  if (groups.by == Grouping::By::Block) {
    HURRAY_ASSIGN(along_axis, whole_blocks(along_axis, descriptor.shape[groups.axis], groups));
    for (std::size_t k = 0; k < ranges.size(); ++k) {
      if (k != groups.axis) kept.add(ranges[k], strides[k]);
    }
  }
  kept.add(along_axis, 1);

  const Quantization& scheme = *descriptor.scheme();
  const ParameterArrays arrays = *parameter_arrays(scheme);
  view.buffers.resize(1);
  HURRAY_ASSIGN(view.buffers.emplace_back(), kept.copied(whole.buffers[arrays.scale_buffer], 0,
                                                         find_info(arrays.scale_type)->bits));
  if (arrays.zero_point_buffer) {
    const std::uint64_t origin = arrays.zero_point_offset(*parameter_count(descriptor, scheme));
    HURRAY_ASSIGN(view.buffers.emplace_back(),
                  kept.copied(whole.buffers[*arrays.zero_point_buffer], origin, 32));
  }
  view.descriptor.buffers.resize(1);
  for (const Buffer& buffer : std::span(view.buffers).subspan(1)) {
    BufferHandle handle = descriptor.buffers[0];
    handle.byte_size = buffer.size();
    handle.alignment = kMinAlignment;
    view.descriptor.buffers.push_back(handle);
  }
  view.descriptor.quantization = QuantizationSection{with_buffers(scheme, 1, 2)};
  return {};
}

}  // namespace

Result<Tensor> slice(const Tensor& tensor, std::span<const Range> ranges) {
  HURRAY_ASSIGN(Tensor view, as_strided(tensor));
  Descriptor& descriptor = view.descriptor;
  HURRAY_EXPECT(ranges.size() == descriptor.rank(), InvalidArgument, "the number of ranges",
                descriptor.rank(), ranges.size());
  Strides& strides = std::get<Strided>(descriptor.layout).strides;
  Checked first = 0;
  bool cuts_parameters = false;
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    const Range& range = ranges[k];
    HURRAY_TRY(check_range(range, descriptor.shape[k], k));
    const bool whole = range.start == 0 && range.count == descriptor.shape[k] && range.step == 1;
    if (!whole && parameters_vary_along(descriptor.grouping(), k)) cuts_parameters = true;
    first = first + Checked(strides[k]) * range.start;
    descriptor.shape[k] = range.count;
    if (range.count > 1) {
      HURRAY_ASSIGN(strides[k], (Checked(strides[k]) * range.step).get(indexed("strides", k)));
    }
  }
  if (!is_empty(descriptor.shape)) {
    HURRAY_ASSIGN(const std::uint32_t width, element_width(descriptor));
    HURRAY_ASSIGN(const std::int64_t bits, (first * width).get("the first element's position"));
    // A 6-bit tensor starts with a whole group, which is also the only way to start on a byte.
    HURRAY_REQUIRE(bits % 8 == 0, "offset.sub-byte"_clause, Unsupported, "the first element",
                   "one that starts a byte", cat("at bit ", bits - floor_div(bits, 8) * 8));
    descriptor.byte_offset += static_cast<std::uint64_t>(bits / 8);
  }
  if (cuts_parameters) HURRAY_TRY(cut_parameters(tensor, ranges, view));
  return finished(std::move(view));
}

Result<Tensor> transpose(const Tensor& tensor, std::span<const std::uint32_t> axes) {
  HURRAY_ASSIGN(Tensor view, as_strided(tensor));
  const Descriptor before = view.descriptor;
  const PerDimension<std::uint32_t> identity = axes_in_order(before.rank());
  HURRAY_EXPECT(std::is_permutation(axes.begin(), axes.end(), identity.begin(), identity.end()),
                InvalidArgument, "axes", cat("each of the ", before.rank(), " dimensions once"),
                "something else");
  const Grouping groups = before.grouping();
  PerDimension<std::uint32_t> others;
  for (std::uint32_t k = 0; k < axes.size(); ++k) {
    view.descriptor.shape[k] = before.shape[axes[k]];
    std::get<Strided>(view.descriptor.layout).strides[k] =
        std::get<Strided>(before.layout).strides[axes[k]];
    if (axes[k] != groups.axis) {
      others.push_back(axes[k]);
    } else if (const Quantization* scheme = before.scheme()) {
      view.descriptor.quantization = QuantizationSection{with_axis(*scheme, k)};
    }
  }
  HURRAY_EXPECT(groups.by != Grouping::By::Block || std::is_sorted(others.begin(), others.end()),
                Unsupported, "axes", "an order that keeps the blocks' scales in place",
                "one that moves them");
  return finished(std::move(view));
}

}  // namespace hurray
