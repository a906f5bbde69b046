#include "hurray/descriptor/builder.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;
using Entries = std::vector<std::uint64_t>;

TEST(Relayout, KeepsAScalarRowMajor) {
  const Tensor scalar = *from_values(ElementType::Int8, {}, std::vector<Number>{7.0});
  const Tensor moved = *relayout(scalar, ColumnMajor{});
  EXPECT_EQ(layout_tag(moved.descriptor.layout), LayoutTag::RowMajor);
  EXPECT_EQ(bytes_of(moved), Bytes{7});
}

TEST(Relayout, DenseLayoutsPutElementsWhereTheSpecificationSays) {
  const Tensor matrix = counting(UInt8, {2, 3});
  EXPECT_EQ(bytes_of(*relayout(matrix, ColumnMajor{})), (Bytes{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(bytes_of(*relayout(matrix, Strided{{-4, 1}})), (Bytes{4, 5, 6, 0, 1, 2, 3}));
  EXPECT_EQ(bytes_of(*relayout(matrix, Tiled{{{{2, 2}}}})), (Bytes{1, 2, 4, 5, 3, 0, 6, 0}));
  const Tensor square = counting(UInt8, {4, 4});
  EXPECT_EQ(bytes_of(*relayout(square, Morton{}))[14], 12);  // Element [2, 3].
  EXPECT_EQ(bytes_of(*relayout(square, Hilbert{})),
            (Bytes{1, 5, 6, 2, 3, 4, 8, 7, 11, 12, 16, 15, 14, 10, 9, 13}));
}

TEST(Relayout, BuildsTheSpecificationsSparseExamples) {
  const Tensor matrix =
      tensor_of(UInt8, {4, 5}, {1, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 5, 0, 0, 0, 0, 0});
  const Tensor csr = *relayout(matrix, Csr{});
  EXPECT_EQ(bytes_of(csr), (Bytes{1, 2, 3, 4, 5}));
  EXPECT_EQ(entries_of(csr, 1), (Entries{0, 3, 2, 1, 4}));
  EXPECT_EQ(entries_of(csr, 2), (Entries{0, 2, 3, 5, 5}));
  const Tensor csc = *relayout(csr, Csc{});
  EXPECT_EQ(bytes_of(csc), (Bytes{1, 4, 3, 2, 5}));
  EXPECT_EQ(entries_of(csc, 1), (Entries{0, 2, 1, 0, 2}));
  EXPECT_EQ(entries_of(*relayout(csc, Coo{}), 1), (Entries{0, 0, 0, 3, 1, 2, 2, 1, 2, 4}));
}

TEST(Relayout, CsfDefaultsToTheIdentityOrder) {
  Reals values(24);
  values[1] = 1, values[11] = 2, values[16] = 3, values[18] = 4;
  const Tensor csf = *relayout(tensor_of(UInt8, {2, 3, 4}, values), Csf{});
  EXPECT_EQ(csf.descriptor.layout, Layout(Csf{4, {0, 1, 2}}));
  const std::vector<Entries> levels = {{0, 2},    {0, 1},       {0, 2, 3},
                                       {0, 2, 1}, {0, 1, 2, 4}, {1, 3, 0, 2}};
  for (std::size_t i = 0; i < levels.size(); ++i) EXPECT_EQ(entries_of(csf, i + 1), levels[i]);
}

TEST(Relayout, PagesAreFilledBySequenceAndUnusedSlotsAreZero) {
  const Tensor paged = *relayout(counting(UInt8, {5, 1, 1}), BlockPaged{.page_size = 2},
                                 {.sequence_lengths = {{3, 0, 2}}});
  EXPECT_EQ(bytes_of(paged), (Bytes{1, 2, 3, 0, 4, 5}));
  EXPECT_EQ(entries_of<std::uint32_t>(paged, 2), (std::vector<std::uint32_t>{0, 2, 2, 3}));
  EXPECT_EQ(cited(View::open(paged)), "paged.token-counts");

  const PagedView pages = *PagedView::open(paged);
  EXPECT_EQ(pages.capacity(0), 4U);
  EXPECT_EQ(pages.bits(2, {1, 0, 0})->low, 5U);
  EXPECT_EQ(cited(pages.value(1, {0, 0, 0})), "view.index-bounds");
  EXPECT_EQ(cited(pages.value(3, {0, 0, 0})), "view.index-bounds");
}

TEST(Relayout, KeepsNegativeZeroAndNanPayloadsInSparseLayouts) {
  const Bytes bits = from_hex("00000080 00000000 0100807f 01000000");
  const Tensor sparse = *relayout(*make_tensor(Float32, {4}, Buffer::borrow(bits)), Coo{});
  EXPECT_EQ(sparse.descriptor.layout, Layout(Coo{3, true}));
  EXPECT_EQ(bytes_of(*relayout(sparse, RowMajor{})), bits);
}

TEST(Relayout, CopiesPrivateTypesOfAnyWidth) {
  Tensor tensor = *allocate_tensor(
      *DescriptorBuilder(ElementType{0xF1}, {2, 2}).extension_type({.bit_width = 160}).build());
  tensor.buffers[0].writable_bytes()[39] = 0xAB;  // The last byte of element [0, 1].
  EXPECT_EQ(bytes_of(*relayout(*relayout(tensor, Csc{}), ColumnMajor{}))[59], 0xAB);
  EXPECT_EQ(cited(read_values(tensor)), "type.opaque-data");
}

TEST(Relayout, RefusesLayoutsThatCannotHoldTheTensor) {
  const Tensor matrix = counting(UInt8, {2, 3});
  EXPECT_EQ(kind(relayout(matrix, Strided{{1, 1}})), "InvalidLayout");
  EXPECT_EQ(kind(relayout(matrix, Strided{{0, 1}})), "InvalidLayout");
  EXPECT_EQ(cited(relayout(matrix, Hilbert{})), "hilbert.extent");
  EXPECT_EQ(cited(relayout(matrix, Csf{})), "csf.rank");
  EXPECT_EQ(cited(relayout(matrix, BlockPaged{})), "paged.rank");
  EXPECT_EQ(cited(relayout(counting(UInt8, {3}), Csr{})), "csr.rank");
  EXPECT_EQ(cited(relayout(counting(Float8E8M0, {2}), Coo{})), "sparse.no-zero");
  EXPECT_EQ(kind(relayout(matrix, PrivateLayout{})), "Unsupported");
  const Tensor blocks = *quantize(counting(Float32, {4, 1, 4}), {.axis = 2, .block_size = 4});
  EXPECT_EQ(cited(relayout(blocks, BlockPaged{.page_size = 4})), "paged.slot-scales");
}

TEST(Relayout, StaysWithinTheMemoryLimit) {
  const Tensor matrix = counting(Float32, {4, 4});
  EXPECT_OK(relayout(matrix, ColumnMajor{}, {.memory_limit = 64}));
  EXPECT_EQ(cited(relayout(matrix, ColumnMajor{}, {.memory_limit = 63})), "limits.resource");
  EXPECT_EQ(cited(relayout(matrix, Coo{}, {.memory_limit = 200})), "limits.resource");
  EXPECT_EQ(cited(read_values(matrix, {.memory_limit = 63})), "limits.resource");
}

// Were any of this to walk the shape, the test would not end.
TEST(Relayout, WorkGrowsWithWhatIsStored) {
  constexpr std::uint64_t kSide = std::uint64_t{1} << 20;
  Tensor huge = *relayout(counting(Float32, {2, 5}), Coo{});
  huge.descriptor.shape = {kSide, kSide};
  EXPECT_OK(validate(huge, Depth::Full));
  EXPECT_EQ(*View::open(huge)->value({1, 4}), Number(10.0));
  EXPECT_EQ(*View::open(huge)->value({kSide - 1, 0}), Number(0.0));
  EXPECT_EQ(relayout(huge, Csc{})->descriptor.layout, Layout(Csc{10}));
  EXPECT_OK(quantize(huge, {.scheme = Scheme::PerTensorAffine, .layout = Coo{}}));
  EXPECT_EQ(cited(relayout(huge, RowMajor{})), "limits.resource");
}

TEST(Slice, IsAViewOfTheSameBuffer) {
  const Tensor matrix = counting(Int16, {3, 4});
  const Tensor view = *slice(matrix, std::vector<Range>{{2, 2, -2}, {1, 2, 2}});
  EXPECT_EQ(view.buffers[0].address(), matrix.buffers[0].address());
  EXPECT_EQ(values_of(view), (Reals{10, 12, 2, 4}));
  const Tensor turned = *transpose(view, std::vector<std::uint32_t>{1, 0});
  EXPECT_EQ(turned.buffers[0].address(), matrix.buffers[0].address());
  EXPECT_EQ(values_of(turned), (Reals{10, 2, 12, 4}));
  EXPECT_EQ(values_of(*slice(matrix, std::vector<Range>{{1, 2, 0}, {3, 1}})), (Reals{8, 8}));
  EXPECT_EQ(values_of(*slice(matrix, std::vector<Range>{{9, 0}, {0, 4}})), Reals{});
}

TEST(Slice, RefusesWhatNoViewCanDescribe) {
  const Tensor nibbles = counting(UInt4, {6});
  EXPECT_EQ(values_of(*slice(nibbles, std::vector<Range>{{4, 3, -1}})), (Reals{5, 4, 3}));
  EXPECT_EQ(cited(slice(nibbles, std::vector<Range>{{1, 2}})), "offset.sub-byte");
  EXPECT_EQ(cited(slice(nibbles, std::vector<Range>{{0, 4, 2}})), "view.index-bounds");
  EXPECT_EQ(cited(slice(nibbles, std::vector<Range>{{0, 2, -1}})), "view.index-bounds");
  EXPECT_EQ(kind(slice(*relayout(nibbles, Coo{}), std::vector<Range>{{0, 6}})), "Unsupported");
  EXPECT_EQ(kind(transpose(nibbles, std::vector<std::uint32_t>{1})), "InvalidArgument");
}

TEST(Slice, QuantizedViewsKeepEachElementsScale) {
  const Tensor rows = tensor_of(Float32, {2, 2}, {127, 1, 254, 4});
  const Tensor channels = *quantize(rows, {.scheme = Scheme::PerChannelAffine});
  EXPECT_EQ(values_of(*slice(channels, std::vector<Range>{{0, 2}, {1, 1}})), (Reals{1, 4}));
  EXPECT_EQ(values_of(*slice(channels, std::vector<Range>{{1, 1}, {0, 2}})), (Reals{254, 4}));
  for (const Tensor& tensor : {channels, *quantize(rows, {.axis = 1, .block_size = 2})}) {
    EXPECT_EQ(values_of(*transpose(tensor, std::vector<std::uint32_t>{1, 0})),
              (Reals{127, 254, 1, 4}));
  }
  const Tensor cube = *quantize(counting(Float32, {2, 3, 2}), {.axis = 2, .block_size = 2});
  EXPECT_EQ(kind(transpose(cube, std::vector<std::uint32_t>{1, 0, 2})), "Unsupported");
}

TEST(Shards, AreEvenSlabsThatReassembleInAnyOrder) {
  std::vector<Tensor> slabs = *split(counting(UInt4, {2, 5}), 1, 3);
  ASSERT_EQ(slabs.size(), 3U);
  EXPECT_EQ(slabs[1].descriptor.shard, (Shard{{2, 5}, {0, 2}}));
  EXPECT_EQ(values_of(slabs[1]), (Reals{3, 4, 8, 9}));
  std::swap(slabs[0], slabs[2]);
  slabs[1] = *relayout(slabs[1], Csc{});
  EXPECT_EQ(bytes_of(*reassemble(slabs)), from_hex("21 43 65 87 a9"));
  slabs[2] = slabs[0];
  EXPECT_EQ(cited(reassemble(slabs)), "partition.overlap");
  slabs.pop_back();
  EXPECT_EQ(cited(reassemble(slabs)), "partition.gap");
}

TEST(Shards, MustAgreeOnSharedParameters) {
  std::vector<Tensor> slabs = *split(counting(Float32, {2, 4}), 1, 2);
  for (Tensor& slab : slabs) slab = *quantize(slab, {.scheme = Scheme::PerChannelAffine});
  EXPECT_EQ(kind(reassemble(slabs)), "InvalidShard");
}

}  // namespace
}  // namespace hurray::test
