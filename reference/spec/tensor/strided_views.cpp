// slice() and transpose(): the parts of hurray/tensor/slice.hpp that share their buffers.
#include <algorithm>
#include <utility>

#include "core/elements.hpp"
#include "core/order.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/slice.hpp"
#include "quant/moved.hpp"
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

}  // namespace

Result<Tensor> slice(const Tensor& tensor, std::span<const Range> ranges) {
  HURRAY_ASSIGN(Tensor view, as_strided(tensor));
  Descriptor& descriptor = view.descriptor;
  HURRAY_EXPECT(ranges.size() == descriptor.rank(), InvalidArgument, "the number of ranges",
                descriptor.rank(), ranges.size());
  Strides& strides = std::get<Strided>(descriptor.layout).strides;
  Checked first = 0;
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    const Range& range = ranges[k];
    HURRAY_TRY(check_range(range, descriptor.shape[k], k));
    const bool whole = range.start == 0 && range.count == descriptor.shape[k] && range.step == 1;
    HURRAY_EXPECT(whole || !parameters_vary_along(descriptor.grouping(), k), Unsupported,
                  indexed("ranges", k), "the whole dimension, along which the scales vary",
                  "a part");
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
