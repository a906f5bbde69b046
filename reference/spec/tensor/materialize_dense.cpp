#include <algorithm>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "tensor/materialize.hpp"

namespace hurray {
namespace {

// The shape with room for a whole last block (ruling partial-block).
Shape with_whole_blocks(const Elements& elements) {
  Shape shape = elements.like.shape;
  const Grouping groups =
      elements.quantization ? grouping(elements.quantization->scheme) : Grouping{};
  if (groups.by == Grouping::By::Block && !is_empty(shape)) {
    shape[groups.axis] = ceil_div(shape[groups.axis], groups.block_size) * groups.block_size;
  }
  return shape;
}

void fill_defaults(Layout& layout, const Shape& shape) {
  std::visit(
      [&]<typename L>(L& fields) {
        if constexpr (requires { L::covering(shape); }) {
          if (fields == L{}) fields = L::covering(shape);
        }
      },
      layout);
}

// Negative strides reach back from the first element, so it cannot be at the buffer's start.
Result<std::uint64_t> byte_offset_for(const Strided& layout, const Descriptor& like) {
  HURRAY_TRY(layout.validate(like.shape));
  if (is_empty(like.shape)) return 0U;
  HURRAY_ASSIGN(const Extent extent, layout.extent(like.shape));
  HURRAY_EXPECT(strides_nest(like.shape, layout.strides), InvalidLayout, "strides",
                "ones that give each element a place of its own", "overlapping");
  HURRAY_ASSIGN(const std::uint32_t width, element_width(like));
  return packed_size(static_cast<std::uint64_t>(-extent.begin), width).size("byte_offset");
}

}  // namespace

Result<Descriptor> describe_dense(const Elements& elements, Layout target) {
  const Shape& shape = elements.like.shape;
  // The same bytes, and the only layout that a scalar may have (shape.scalar-layout).
  if (shape.empty() && target == Layout(ColumnMajor{})) target = RowMajor{};
  const bool row_major = target == Layout(RowMajor{}) || target == Layout(Strided{});
  const Shape padded = row_major ? with_whole_blocks(elements) : shape;
  if (padded != shape && RowMajor::strides(padded) != RowMajor::strides(shape)) {
    target = Strided{RowMajor::strides(padded)};
  }
  fill_defaults(target, shape);

  std::uint64_t byte_offset = 0;
  if (const auto* strided = std::get_if<Strided>(&target)) {
    HURRAY_ASSIGN(byte_offset, byte_offset_for(*strided, elements.like));
  }
  if (padded == shape) return describe(elements, target, byte_offset);

  HURRAY_ASSIGN(Descriptor descriptor, describe(elements, target, byte_offset));
  HURRAY_ASSIGN(const std::uint64_t count, element_count(padded));
  HURRAY_ASSIGN(descriptor.buffers[0].byte_size,
                packed_size(count, find_info(descriptor.type)->bits).size("the size of the data"));
  return descriptor;
}

Result<Tensor> materialize_dense(const Elements& elements, const Layout& target, Budget& budget) {
  const Shape& shape = elements.like.shape;
  HURRAY_ASSIGN(Descriptor descriptor, describe_dense(elements, target));
  HURRAY_ASSIGN(Tensor tensor, allocate_within(std::move(descriptor), elements, budget));
  HURRAY_TRY(std::visit(
      [&]<typename L>(const L& layout) {
        if constexpr (DenseLayout<L>) {
          return scatter(elements, tensor, budget,
                         [&](const Index& index) { return layout.offset(shape, index); });
        } else {
          return Status{};
        }
      },
      tensor.descriptor.layout));
  return tensor;
}

}  // namespace hurray
