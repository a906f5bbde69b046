#include "hurray/tensor/composite.hpp"
#include "compare.hpp"
#include "fast/composites.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

class FastComposite : public FastPaths {
 protected:
  // Small values, which every sum of a few holds. Under a float head, some are quantized.
  Tensor some_member(ElementType type, const Shape& shape) {
    const Tensor values = any(UInt2, shape);
    if (holds_dequantized(type) && below(3) == 0) {
      return *plain_quantize(values, {.scheme = Scheme::PerChannelAffine}, {});
    }
    const bool is_sparse = sparse_members_ && below(3) == 0;
    return *plain_convert(values, type, is_sparse ? Coo{} : some_layout(shape), {});
  }

  Tensor some_correction(ElementType type, const Shape& whole) {
    Shard shard{whole, Index(whole.size())};
    Shape shape = whole;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      shard.offset[k] = below(shape[k]);
      shape[k] = 1 + below(shape[k] - shard.offset[k]);
    }
    Tensor correction = some_member(type, shape);
    if (below(3) == 0) correction = *plain_relayout(correction, Coo{}, {});
    correction.descriptor.shard = shard;
    return correction;
  }

  // make_overlay() would refuse a sparse correction under replace, which readers take.
  Tensor some_overlay(ElementType type, const Shape& shape, CombineOp op) {
    std::vector<Tensor> corrections(below(4));
    for (Tensor& correction : corrections) correction = some_correction(type, shape);
    Tensor overlay =
        *make_overlay(type, CombineOp::Add, some_member(type, shape), std::move(corrections));
    std::get<Composite>(overlay.descriptor.layout).combine_op = op;
    return overlay;
  }

  // Cut anywhere along one dimension. A part may be a partition, or an overlay with `op`.
  Tensor some_partition(ElementType type, const Shape& whole, CombineOp op, int depth = 2) {
    const std::size_t axis = below(whole.size());
    std::vector<Tensor> parts;
    Shape shape = whole;
    for (Index at(whole.size()); at[axis] < whole[axis]; at[axis] += shape[axis]) {
      shape[axis] = 1 + below(whole[axis] - at[axis]);
      const std::size_t kind = depth > 0 ? below(4) : 3;
      parts.push_back(kind == 0   ? some_partition(type, shape, op, depth - 1)
                      : kind == 1 ? some_overlay(type, shape, op)
                                  : some_member(type, shape));
      parts.back().descriptor.shard = Shard{whole, at};
    }
    return *make_partition(type, std::move(parts));
  }

  Tensor some_composite(const Shape& shape, CombineOp op) {
    const ElementType type = std::array{Float32, Float16, Float64, UInt4, Int16}[below(5)];
    return below(2) == 0 ? some_partition(type, shape, op) : some_overlay(type, shape, op);
  }

  CombineOp some_op() { return below(2) == 0 ? CombineOp::Add : CombineOp::Replace; }

  static void expect_on_every_path(const Result<Tensor>& expected, FastConversion fast) {
    const ViewOptions options;
    for (const kernels::Simd* simd : kernels::available_simd()) {
      const std::optional<Tensor> got = fast({*simd, options});
      ASSERT_TRUE(got.has_value());
      EXPECT_EQ(difference(*got, expected), "same");
    }
  }

  bool sparse_members_ = true;
};

TEST_F(FastComposite, ToAnyTypeAndDenseLayout) {
  for (int round = 0; round < 60; ++round) {
    const Shape shape = round % 10 == 0 ? Shape{32, 32} : some_shape();
    const Tensor tensor = some_composite(shape, some_op());
    const Layout layout = round % 10 == 0 ? Hilbert{} : some_layout(shape);
    std::optional<ElementType> type = some_type().type;
    if (type == Float8E8M0 || below(4) == 0) type.reset();
    SCOPED_TRACE(round);
    expect_fast(
        type ? plain_convert(tensor, *type, layout, {}) : plain_relayout(tensor, layout, {}),
        [&](const kernels::Execution& how) {
          return convert_composite(tensor, type, layout, how);
        });
  }
}

TEST_F(FastComposite, QuantizedOrToASparseLayout) {
  sparse_members_ = false;
  const QuantizeSpec spec{.scheme = Scheme::PerChannelAffine};
  for (int round = 0; round < 10; ++round) {
    const Tensor tensor = some_composite(some_shape(), some_op());
    expect_on_every_path(plain_quantize(tensor, spec, {}), [&](const kernels::Execution& how) {
      return quantize_composite(tensor, spec, how);
    });
    expect_on_every_path(plain_relayout(tensor, Coo{}, {}), [&](const kernels::Execution& how) {
      return convert_composite(tensor, std::nullopt, Coo{}, how);
    });
  }
}

// A part of a sum may be left to the plain path.
TEST_F(FastComposite, AnyBox) {
  const ViewOptions options;
  for (int round = 0; round < 60; ++round) {
    const CombineOp op = some_op();
    const View view = *View::open(some_composite(some_shape(), op));
    Box box;
    for (const std::uint64_t extent : view.shape()) {
      const std::size_t start = below(extent);
      box.push_back({start, 1 + below(extent - start)});
    }
    const ElementType type = std::array{Float32, Int4, BFloat16}[below(3)];
    Bytes expected(*element_count(view.shape()) * 4 + 8, 0xA5);
    Bytes got = expected;
    ASSERT_OK(read_box(expected, view, box, type, {.path = CodePath::Plain}));
    const bool done =
        read_composite_box(view.source(), *plan_box(got, view.source(), box, type),
                           kernels::Execution{*kernels::available_simd()[0], options});
    EXPECT_TRUE(done ? got == expected : op == CombineOp::Add) << round;
  }
}

TEST_F(FastComposite, IntoAMembersOwnMemory) {
  const Tensor base = *plain_convert(any(UInt4, {40, 64}), Float32, RowMajor{}, {});
  const Tensor overlay =
      *make_overlay(Float32, CombineOp::Add, base, {some_correction(Float32, {40, 64})});
  const Result<Tensor> expected = plain_relayout(overlay, ColumnMajor{}, {});
  EXPECT_EQ(difference(relayout_into(base.buffers, overlay, ColumnMajor{}), expected), "same");
}

TEST_F(FastComposite, ASparseCorrectionLandsAtItsPlaceAmongTiles) {
  Tensor correction =
      *plain_relayout(*from_values(Int8, {1, 1}, std::vector<Number>{1.0}), Coo{}, {});
  correction.descriptor.shape = {63, 1};
  correction.descriptor.shard = Shard{{64, 2}, {1, 1}};
  const Tensor zeros = *make_tensor(Int8, {64, 2}, *Buffer::allocate(128));
  // We read a sparse correction under replace, but make none.
  Tensor overlay = *make_overlay(Int8, CombineOp::Add, zeros, {correction});
  std::get<Composite>(overlay.descriptor.layout).combine_op = CombineOp::Replace;
  const Tensor tiles = *relayout(overlay, Tiled{{{{4, 1}}}});
  EXPECT_EQ(tiles.buffers[0].bytes()[5], 1);
  EXPECT_EQ(std::ranges::count(tiles.buffers[0].bytes(), 1), 1);
}

TEST_F(FastComposite, HasThePlainPathsMemoryLimit) {
  Tensor row = any(Int8, {1, 64});
  row.descriptor.shard = Shard{{64, 64}, {5, 0}};
  const Tensor overlay = *make_overlay(Int8, CombineOp::Replace, any(Int8, {64, 64}), {row, row});
  const auto within = [&](std::uint64_t limit) {
    return expect_same([&](const ViewOptions& how) { return relayout(overlay, RowMajor{}, how); },
                       {.memory_limit = limit})
        .ok();
  };
  EXPECT_FALSE(within(5000));  // Room for the result, but not to list the corrections.
  EXPECT_TRUE(within(7000));
}

}  // namespace
}  // namespace hurray::test
