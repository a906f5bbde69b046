#include <cmath>
#include <limits>

#include "hurray/descriptor/builder.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/statistics.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

TEST(Buffer, IsAlignedAndKeepsItsOwnerAlive) {
  EXPECT_GE(Buffer::allocate(1, 4096)->alignment(), 4096U);
  EXPECT_EQ(kind(Buffer::allocate(UINT64_MAX)), "OutOfMemory");
  auto bytes = std::make_shared<Bytes>(Bytes{1, 2, 3});
  const std::weak_ptr<Bytes> alive = bytes;
  Buffer part = *Buffer::borrow(*bytes, bytes).slice(1, 2);
  bytes.reset();
  EXPECT_EQ(part.bytes()[1], 3);
  EXPECT_TRUE(part.writable_bytes().empty());
  EXPECT_EQ(kind(part.slice(1, 2)), "IndexOutOfBounds");
  part = {};
  EXPECT_TRUE(alive.expired());
}

TEST(View, RefusesBuffersThatItCannotRead) {
  Tensor tensor = counting(Float32, {4});
  const Buffer data = tensor.buffers[0];
  tensor.buffers[0] = *data.slice(0, 15);
  EXPECT_EQ(cited(View::open(tensor)), "view.buffer-extent");
  tensor.buffers[0] = Buffer::on_device(data.address(), 16);
  EXPECT_TRUE(is_uninterpretable(View::open(tensor).error()));
  tensor.buffers.clear();
  EXPECT_EQ(kind(View::open(tensor)), "BufferMismatch");
}

TEST(View, ChecksTheIndex) {
  const View view = *View::open(*relayout(counting(Int8, {3, 3}), Tiled{{{{2, 2}}}}));
  EXPECT_EQ(*view.value({2, 1}), Number(std::int64_t{8}));
  EXPECT_EQ(cited(view.value({3, 1})), "view.index-bounds");
  EXPECT_EQ(kind(view.bits({1})), "InvalidArgument");
}

TEST(Validate, OnlyTheFullDepthScansIndexData) {
  const Tensor csr = *relayout(counting(Int8, {1, 2}), Csr{});
  csr.buffers[1].writable_bytes()[8] = 0;
  EXPECT_OK(validate(csr, Depth::View));
  EXPECT_EQ(cited(validate(csr, Depth::Full)), "csr.index-order");
  EXPECT_EQ(cited(View::open(csr)), "csr.index-order");
}

// Were it to walk the shape, the test would not end.
TEST(Validate, ScansWhatAnAliasedTensorStoresOnce) {
  Tensor tensor = tensor_of(Float8E8M0, {200}, Reals(200, 1));
  tensor.descriptor.shape = Shape(20, 8);
  tensor.descriptor.layout = Strided{Strides(20, 1)};
  EXPECT_OK(validate(tensor, Depth::Full));
  tensor.buffers[0].writable_bytes()[141] = 0xFF;  // Just past the last element.
  EXPECT_OK(validate(tensor, Depth::Full));
  tensor.buffers[0].writable_bytes()[140] = 0xFF;
  EXPECT_EQ(cited(validate(tensor, Depth::Full)), "value.e8m0-reserved");
}

TEST(Statistics, OfADenseAndASparseTensor) {
  const Tensor dense = tensor_of(Int8, {2, 4}, {0, -6, 0, 0, 2, 0, 0, -4});
  for (const Tensor& tensor : {dense, *relayout(dense, Csc{})}) {
    const Statistics stats = *compute_statistics(tensor);
    EXPECT_EQ(stats.computed_mask, 0x2FU);
    EXPECT_EQ(stats.nnz, 3U);
    EXPECT_EQ(stats.sparsity_ratio, 0.625);
    EXPECT_EQ((Reals{stats.value_min, stats.value_max, stats.value_abs_max}), (Reals{-6, 2, 6}));
    EXPECT_DOUBLE_EQ(stats.value_mean, -1);
    EXPECT_DOUBLE_EQ(stats.value_stddev, std::sqrt(6));
  }
}

TEST(Statistics, WhatCannotBeComputedIsLeftOutOfTheMask) {
  const auto mask = [](const Reals& values) {
    return compute_statistics(tensor_of(Float32, {values.size()}, values))->computed_mask;
  };
  EXPECT_EQ(mask({}), 0x21U);
  EXPECT_EQ(mask({1, std::numeric_limits<double>::quiet_NaN()}), 0x23U);
  EXPECT_EQ(mask({1, std::numeric_limits<double>::infinity()}), 0x27U);
}

TEST(Statistics, DeclaredOnesAreCheckedAndNeverTrusted) {
  Tensor tensor = tensor_of(Float32, {4}, {0, 3, 0, 1});
  const auto wrong_field = [&](const Statistics& declared) {
    tensor.descriptor.statistics = declared;
    EXPECT_OK(validate(tensor, Depth::Full));
    const Status status = check_statistics(tensor);
    return status ? "none" : status.error().field();
  };
  EXPECT_EQ(wrong_field({.computed_mask = 0x01, .nnz = 2, .value_max = 99}), "none");
  EXPECT_EQ(wrong_field({.computed_mask = 0x01, .nnz = 3}), "stats.nnz");
  EXPECT_EQ(wrong_field({.computed_mask = 0x04, .value_max = 3, .value_abs_max = 2}),
            "stats.value_abs_max");
  EXPECT_EQ(wrong_field({.computed_mask = 0x08, .value_mean = 1, .value_stddev = 1.2247449}),
            "none");
  EXPECT_EQ(wrong_field({.computed_mask = 0x10, .nm_n = 2, .nm_m = 4}), "none");
  EXPECT_EQ(wrong_field({.computed_mask = 0x10, .nm_n = 1, .nm_m = 4}), "stats.nm_n");
  EXPECT_EQ(wrong_field({.computed_mask = 0x20, .has_inf = true}), "stats.has_inf");
}

std::string faults(const Tensor& tensor) {
  std::string clauses;
  for (const Error& fault : writer_faults(tensor)) clauses += fault.clause().id;
  return clauses;
}

Tensor resized(Tensor tensor, std::size_t buffer, std::uint64_t size) {
  const Buffer old = tensor.buffers[buffer];
  tensor.descriptor.buffers[buffer].byte_size = size;
  tensor.buffers[buffer] = *Buffer::allocate(size);
  std::copy_n(old.bytes().begin(), std::min<std::size_t>(size, old.size()),
              tensor.buffers[buffer].writable_bytes().begin());
  return tensor;
}

TEST(WriterFaults, NameTheSizesThatReadersLetThrough) {
  const Tensor square = counting(Float32, {4, 4});
  EXPECT_EQ(faults(resized(square, 0, 100)), "");
  EXPECT_EQ(faults(resized(square, 0, 63)), "view.buffer-extent");
  EXPECT_EQ(faults(resized(*relayout(square, Hilbert{}), 0, 68)), "hilbert.size");
  EXPECT_EQ(faults(resized(*relayout(counting(Int8, {3}), Morton{}), 0, 3)), "morton.size");
  EXPECT_EQ(faults(resized(*quantize(square, {.block_size = 2}), 1, 36)),
            "per-block.parameter-size");
  EXPECT_EQ(faults(resized(*quantize(counting(Int8, {3}), {.block_size = 2}), 0, 3)),
            "quant.partial-block-storage");
  Tensor surplus = square;
  surplus.descriptor.buffers.push_back({});
  surplus.buffers.emplace_back();
  EXPECT_EQ(faults(surplus), "buffers.surplus");
  surplus.buffers[0] = Buffer::on_device(nullptr, 64);  // Sizes need no data.
  EXPECT_EQ(faults(surplus), "buffers.surplus");
}

TEST(WriterFaults, NameFalseStatisticsBesideAnotherFault) {
  Tensor tensor = counting(Float32, {4, 4});
  tensor.descriptor.buffers.push_back({});
  tensor.buffers.emplace_back();
  tensor.descriptor.statistics = {.computed_mask = Statistics::kNnzValid, .nnz = 1};
  EXPECT_EQ(faults(tensor), std::string("buffers.surplus") + "statistics.unknown-omitted");
}

TEST(WriterFaults, CompareASparseTensorsCountsWithoutItsData) {
  Tensor sparse = *relayout(counting(Float32, {2, 3}), Csr{});
  const std::uint64_t stored = std::get<Csr>(sparse.descriptor.layout).nnz;
  for (Buffer& buffer : sparse.buffers) buffer = Buffer::on_device(nullptr, buffer.size());
  sparse.descriptor.statistics = {.computed_mask = Statistics::kNnzValid, .nnz = stored};
  EXPECT_EQ(faults(sparse), "");
  sparse.descriptor.statistics->nnz = stored + 1;
  EXPECT_EQ(faults(sparse), "statistics.sparse-nnz");
}

TEST(WriterFaults, NameTheFieldsThatReadersLetThrough) {
  const Tensor bits = counting(Bool, {5});
  bits.buffers[0].writable_bytes()[0] |= 0x20;
  EXPECT_EQ(faults(bits), "packing.padding-bits");
  EXPECT_EQ(faults(*allocate_tensor({.layout = ColumnMajor{}, .buffers = {{4}}})),
            "shape.scalar-layout");
  EXPECT_EQ(faults(*allocate_tensor({.shape = {0, 3}, .layout = Morton{{1, 1}}, .buffers = {{0}}})),
            "morton.extent");
  EXPECT_EQ(faults(*allocate_tensor({.buffers = {{4, 64, Device{0x09}}}})),
            "handle.device-reserved");
  EXPECT_EQ(
      faults(*allocate_tensor(
          {.type = ElementType{0xF0}, .buffers = {{1}}, .extension_type = {{.exponent_bits = 3}}})),
      "extension.integer-fields");
  EXPECT_EQ(faults(*allocate_tensor(
                {.buffers = {{4}}, .statistics = {{.computed_mask = 0x10, .nm_n = 5, .nm_m = 4}}})),
            "statistics.nm-order");
  EXPECT_EQ(faults(*allocate_tensor({.shape = {kDynamic}, .buffers = {{4}}})), "");
  EXPECT_EQ(faults(*allocate_tensor({.layout = PrivateLayout{}, .buffers = {{4}}})), "");
}

}  // namespace
}  // namespace hurray::test
