// Properties over random tensors. The seed is fixed; set RC_PARAMS to try others.
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

void holds(const char* property, const std::function<void()>& check) {
  setenv("RC_PARAMS", "seed=1 max_success=600", 0);
  EXPECT_TRUE(rc::check(property, [&] { check(); }));
}

// From `low` to `high`, both included.
std::uint32_t pick(std::uint32_t low, std::uint32_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

template <typename T>
T pick(std::initializer_list<T> choices) {
  return choices.begin()[pick(0, static_cast<std::uint32_t>(choices.size() - 1))];
}

// Bulk data comes from one drawn seed, which keeps a case small and quick.
std::uint32_t next(std::uint64_t& state) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return static_cast<std::uint32_t>(state >> 32);
}

Shape any_shape() {
  Shape shape(pick(0, 3), pick({2U, 4U}));
  if (pick(0, 3) > 0) {
    for (std::uint64_t& extent : shape) extent = pick({0U, 1U, 2U, 3U, 3U, 4U, 5U, 5U, 6U, 7U});
  }
  return shape;
}

PerDimension<std::uint32_t> any_order(std::size_t rank) {
  PerDimension<std::uint32_t> order = Coo::storage_order(rank);
  for (std::uint32_t k = 1; k < rank; ++k) std::swap(order[k], order[pick(0, k)]);
  return order;
}

Strides any_strides(const Shape& shape, bool dense) {
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (const std::uint32_t k : any_order(shape.size())) {
    strides[k] = dense || pick(0, 1) == 0 ? stride : -stride;
    stride *=
        static_cast<std::int64_t>(std::max<std::uint64_t>(shape[k], 1) + (dense ? 0 : pick(0, 2)));
  }
  return strides;
}

Tiled any_tiling(std::size_t rank) {
  TileLevel inner{Shape(rank), pick({LayoutTag::RowMajor, LayoutTag::ColumnMajor}),
                  LayoutTag::Strided};
  for (std::uint64_t& extent : inner.tile_shape) extent = pick(1, 3);
  inner.inner_strides = any_strides(inner.tile_shape, true);
  if (pick(0, 1) == 0) return {{inner}};
  TileLevel outer{inner.tile_shape, LayoutTag::ColumnMajor, LayoutTag::Tiled};
  for (std::uint64_t& extent : outer.tile_shape) extent *= pick(1, 2);
  return {{outer, inner}};
}

// A layout that can hold `tensor`.
Layout any_layout(const Descriptor& tensor, bool composites) {
  const Shape& shape = tensor.shape;
  const std::size_t rank = shape.size();
  if (rank == 0) return RowMajor{};
  std::vector<Layout> layouts = {RowMajor{}, ColumnMajor{}, Strided{any_strides(shape, false)},
                                 any_tiling(rank), Morton{}};
  if (Hilbert::covering(shape).validate(shape)) layouts.emplace_back(Hilbert{});
  if (tensor.type != Float8E8M0) {
    layouts.emplace_back(Coo{});
    if (rank == 2) layouts.insert(layouts.end(), {Csr{}, Csc{}});
    if (rank == 3) layouts.emplace_back(Csf{0, any_order(3)});
  }
  const Grouping groups = tensor.grouping();
  if (rank == 3 && groups.by != Grouping::By::Block &&
      (groups.by == Grouping::By::Tensor || groups.axis > 0)) {
    layouts.emplace_back(
        BlockPaged{.page_size = pick(1, 4),
                   .index_type = pick({PageIndexType::UInt32, PageIndexType::UInt64})});
  }
  if (composites) {
    layouts.emplace_back(Composite{CompositionRule::Partition, CombineOp::None, pick(1, 3)});
    layouts.emplace_back(Composite{CompositionRule::Overlay, CombineOp::Replace});
  }
  return layouts[pick(0, static_cast<std::uint32_t>(layouts.size() - 1))];
}

Tensor must(const Result<Tensor>& result) {
  RC_ASSERT(outcome(result) == "ok");
  const std::vector<Error> faults = writer_faults(*result);
  RC_ASSERT((faults.empty() ? "none" : faults[0].to_string()) == "none");
  return *result;
}

// Any bit patterns, half of the elements zero.
Tensor any_bits() {
  const ElementTypeInfo& type = kElementTypes[pick(0, 25)];
  const Tensor tensor = counting(type.type, any_shape());
  std::uint64_t state = pick(0, 1000000);
  for (std::uint64_t i = 0; i < *element_count(tensor.descriptor.shape); ++i) {
    ElementBits bits{std::uint64_t{next(state)} << 32 | next(state),
                     std::uint64_t{next(state)} << 32};
    if (next(state) % 2 == 0) bits = {};
    if (type.type == Float8E8M0) bits.low = 1 + bits.low % 254;
    store_element(tensor.buffers[0].writable_bytes().data(), static_cast<std::int64_t>(i),
                  type.bits, bits);
  }
  return tensor;
}

struct Quantizable {
  QuantizeSpec spec;
  Tensor tensor;
};

Quantizable any_quantizable() {
  QuantizeSpec spec{static_cast<Scheme>(pick(1, 5))};
  Shape shape = any_shape();
  if (shape.empty()) shape.push_back(1);
  spec.axis = pick(0, static_cast<std::uint32_t>(shape.size() - 1));
  spec.symmetric = pick(0, 1) == 0;
  spec.storage = pick({Int8, UInt8, Int4, UInt4, Int2, UInt2});
  spec.scale_type = pick({Float16, BFloat16, Float32});
  if (spec.scheme == Scheme::Mxfp) {
    spec.storage = pick({Float8E4M3, Float8E5M2, Float4E2M1, Float6E2M3, Float6E3M2, Int8, Int4});
    spec.block_size = pick({16U, 32U});
    shape[spec.axis] = std::uint64_t{spec.block_size} * pick(1, 2);
  } else if (spec.scheme >= Scheme::PerBlockAffine) {
    if (spec.scheme == Scheme::Nf4) spec.storage = UInt4;
    spec.block_size = spec.scheme == Scheme::Nf4 ? 8 : pick({2U, 4U, 8U});
    shape[spec.axis] = spec.block_size + pick(0, 9);
  } else if (pick(0, 1) == 0) {
    spec.storage = pick({Int16, UInt16, Int32, UInt32});
  }
  const bool one_sign = spec.symmetric && spec.scheme <= Scheme::PerBlockAffine &&
                        find_info(spec.storage_type())->category == TypeCategory::Unsigned;
  const double unit = std::ldexp(1.0, static_cast<int>(pick(0, 20)) - 40);
  std::uint64_t state = pick(0, 1000000);
  Reals values(*element_count(shape));
  for (double& value : values) {
    if (next(state) % 4 > 0) value = (next(state) - (one_sign ? 0 : 0x1p31)) * unit;
  }
  return {spec, tensor_of(Float32, shape, values)};
}

// The most by which a value may be off, given the largest magnitude among those that share its
// scale.
double error_bound(const QuantizeSpec& spec, double largest) {
  if (spec.scheme == Scheme::Nf4) return largest * 0.152;  // Half of the widest gap between levels.
  const int bits = static_cast<int>(find_info(spec.storage_type())->bits);
  if (spec.scheme == Scheme::Mxfp) {
    // What saturates is at most one step of the top binade away: two for e4m3, whose last is NaN.
    const bool three_bits = spec.storage == Float6E2M3;
    const int mantissa = spec.storage == Int8         ? 6
                         : three_bits                 ? 3
                         : spec.storage == Float4E2M1 ? 1
                                                      : 2;
    return std::ldexp(largest, -mantissa);
  }
  // Half a step, with room for a scale that was rounded up, to a float16 subnormal at worst.
  const double steps = std::ldexp(1.0, std::min(bits, 22) - 1) - 1;
  return (largest / std::max(steps, 1.0) * 1.01 + 0x1p-24) / 2 + largest * 0x1p-22;
}

TEST(Property, AnyChainOfRelayoutsKeepsTheBits) {
  holds("relayout", [] {
    const Tensor original = any_bits();
    Tensor tensor = original;
    for (int step = 0; step < 4; ++step)
      tensor = must(relayout(tensor, any_layout(original.descriptor, true)));
    RC_ASSERT(bytes_of(must(relayout(tensor, RowMajor{}))) == bytes_of(original));
  });
}

TEST(Property, RelayoutAndShardingKeepQuantizedTensors) {
  holds("quantized relayout", [] {
    const auto [spec, values] = any_quantizable();
    const Tensor original = must(quantize(values, spec));
    Tensor tensor = original;
    for (int step = 0; step < 2; ++step)
      tensor = must(relayout(tensor, any_layout(original.descriptor, false)));
    const auto axis = pick(0, static_cast<std::uint32_t>(original.descriptor.rank() - 1));
    tensor = must(reassemble(*split(tensor, axis, pick(1, 4))));
    RC_ASSERT(tensor.descriptor == original.descriptor);
    for (std::size_t i = 0; i < tensor.buffers.size(); ++i)
      RC_ASSERT(bytes_of(tensor, i) == bytes_of(original, i));
  });
}

TEST(Property, QuantizationErrorStaysWithinTheSchemesBound) {
  holds("error bound", [] {
    auto [spec, tensor] = any_quantizable();
    spec.layout = any_layout(must(quantize(tensor, spec)).descriptor, false);
    const Tensor quantized = must(quantize(tensor, spec));
    const Reals before = values_of(tensor);
    const Reals after = values_of(must(dequantize(quantized)));
    const Shape& shape = tensor.descriptor.shape;
    const Grouping groups = quantized.descriptor.grouping();
    std::vector<std::size_t> group_of;
    RC_ASSERT(for_each_index(shape, [&](const Index& index) {
                group_of.push_back(groups.entry(shape, index));
                return Status{};
              }).ok());
    Reals largest(*groups.count(shape).size(""));
    for (std::size_t i = 0; i < before.size(); ++i) {
      largest[group_of[i]] = std::max(largest[group_of[i]], std::fabs(before[i]));
    }
    for (std::size_t i = 0; i < before.size(); ++i) {
      RC_ASSERT(std::fabs(after[i] - before[i]) <= error_bound(spec, largest[group_of[i]]));
    }
  });
}

// The buffers are exactly as large as their handles say, so AddressSanitizer sees any overrun.
TEST(Property, WhatPassesViewValidationIsReadInBounds) {
  int opened = 0;
  holds("in bounds", [&] {
    Tensor tensor = any_bits();
    if (pick(0, 1) == 0) {
      const auto [spec, values] = any_quantizable();
      tensor = must(quantize(values, spec));
    }
    tensor = must(relayout(tensor, any_layout(tensor.descriptor, false)));
    Bytes wire = *encode(tensor.descriptor);
    const auto damage = [](Bytes& bytes, std::uint32_t from) {
      if (bytes.size() <= from) return;
      bytes[pick(from, static_cast<std::uint32_t>(bytes.size() - 1))] +=
          pick<std::uint8_t>({1, 255});
    };
    if (pick(0, 1) == 0) damage(wire, 14);
    const Result<Descriptor> descriptor = decode_descriptor(wire);
    if (!descriptor) return;
    Tensor damaged{*descriptor};
    for (const BufferHandle& handle : descriptor->buffers) {
      if (handle.byte_size > 100000) return;
      Bytes data = bytes_of(tensor, std::min(damaged.buffers.size(), tensor.buffers.size() - 1));
      data.resize(handle.byte_size);
      if (pick(0, 3) == 0) damage(data, 0);
      const auto exact = std::make_shared<const Bytes>(data);
      damaged.buffers.push_back(Buffer::borrow(*exact, exact));
    }
    const Result<View> view = View::open(damaged, {.mode = Mode::Permissive});
    if (!view || *element_count(view->shape()) > 100000) return;
    ++opened;
    const std::vector<ElementBits> listed = *read_elements(damaged);
    RC_ASSERT(outcome(for_each_index(view->shape(), [&](const Index& index) -> Status {
                RC_ASSERT(*view->bits(index) == listed[row_major_position(view->shape(), index)]);
                HURRAY_TRY(view->value(index));
                return {};
              })) == "ok");
  });
  EXPECT_GT(opened, 100);
}

}  // namespace
}  // namespace hurray::test
