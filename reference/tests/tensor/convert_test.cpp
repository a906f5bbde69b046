#include "hurray/tensor/convert.hpp"

#include <limits>

#include "hurray/tensor/quantize.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

Reals box_of(const Tensor& tensor, const Box& box) {
  const Tensor out = counting(Float64, *box_shape(tensor.descriptor.shape, box));
  EXPECT_OK(read_box(out.buffers[0].writable_bytes(), tensor, box, Float64));
  return values_of(out);
}

TEST(Convert, RoundsToEvenAndSaturates) {
  const Tensor values = tensor_of(Float32, {5}, {0.5, 1.5, -2.5, 300, -1e30});
  EXPECT_EQ(values_of(*convert(values, Int8)), (Reals{0, 2, -2, 127, -128}));
  EXPECT_EQ(values_of(*convert(values, Float4E2M1)), (Reals{0.5, 1.5, -2, 6, -6}));
}

TEST(Convert, PacksAndUnpacksFlags) {
  const Tensor packed = *convert(tensor_of(UInt8, {9}, {1, 0, 7, 0, 0, 0, 0, 255, 1}), Bool);
  EXPECT_EQ(bytes_of(packed), from_hex("85 01"));
  EXPECT_EQ(bytes_of(*convert(packed, UInt8)), from_hex("01 00 01 00 00 00 00 01 01"));
}

TEST(Convert, NamesTheElementThatDoesNotFit) {
  const Tensor values = tensor_of(Float32, {2}, {1, std::numeric_limits<double>::quiet_NaN()});
  EXPECT_NE(outcome(convert(values, Int32)).find("element [1]"), std::string::npos);
}

TEST(Convert, AbsentElementsNeedATypeWithAZero) {
  const Tensor sparse = *relayout(tensor_of(Float32, {2}, {0, 1}), Coo{});
  EXPECT_EQ(convert(sparse, Float8E8M0).error().kind(), ErrorKind::Unsupported);
  Bytes out(2);
  EXPECT_EQ(read_box(out, sparse, {}, Float8E8M0).error().kind(), ErrorKind::Unsupported);
}

TEST(Convert, KeepsTheBitsOfItsOwnType) {
  const Bytes signalling = from_hex("01 7c");
  const Tensor tensor = *make_tensor(Float16, {1}, Buffer::borrow(signalling));
  EXPECT_EQ(bytes_of(*convert(tensor, Float16)), signalling);
}

TEST(ReadBox, ReadsAnyLayout) {
  const Tensor matrix = counting(Int16, {4, 4});
  for (const Layout& layout : std::vector<Layout>{RowMajor{}, ColumnMajor{}, Tiled{{{{3, 2}}}},
                                                  Morton{}, Hilbert{}, Csr{}, Csc{}, Coo{}}) {
    const Tensor stored = *relayout(matrix, layout);
    EXPECT_EQ(box_of(stored, {{2, 1}}), (Reals{9, 10, 11, 12}));
    EXPECT_EQ(box_of(stored, {{3, 2, -2}, {1, 2}}), (Reals{14, 15, 6, 7}));
    EXPECT_EQ(box_of(stored, {{0, 0}}), Reals{});
  }
}

TEST(ReadBox, PlacesTheEntriesOfASparseTensorThatHasFewerThanTheBox) {
  const Tensor matrix = tensor_of(Int16, {3, 5}, {0, 1, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0, 0, 0, 5});
  for (const Layout& layout : std::vector<Layout>{Csr{}, Csc{}, Coo{}}) {
    const Tensor stored = *relayout(matrix, layout);
    EXPECT_EQ(box_of(stored, {{1, 2}, {1, 3}}), (Reals{0, 3, 0, 0, 0, 0}));
    EXPECT_EQ(box_of(stored, {{2, 2, -2}, {4, 3, -2}}), (Reals{5, 0, 4, 2, 0, 0}));
    EXPECT_EQ(box_of(stored, {{1, 2, 0}, {0, 3}}), (Reals{0, 0, 3, 0, 0, 3}));
  }
}

TEST(ReadBox, LooksAtNoScaleOutsideTheBox) {
  const Tensor codes =
      *quantize(tensor_of(Float32, {2, 16}, Reals(32, 3)), {Scheme::Mxfp, Float4E2M1, 1, 16});
  codes.buffers[1].writable_bytes()[0] = 0xFF;
  EXPECT_EQ(box_of(codes, {{1, 1}, {5, 2}}), (Reals{3, 3}));
  Bytes out(64);
  EXPECT_EQ(cited(read_box(out, codes, {{0, 1}})), "mxfp.scale-values");
}

TEST(ReadBox, WritesOnlyThePackedBox) {
  Bytes out = from_hex("ff ff ff");
  ASSERT_OK(read_box(out, counting(Float32, {5}), {{1, 3}}, UInt4));
  EXPECT_EQ(out, from_hex("32 04 ff"));
}

TEST(ReadBox, RefusesWhatDoesNotFit) {
  const Tensor matrix = counting(Float32, {2, 3});
  Bytes out(12);
  EXPECT_EQ(cited(read_box(out, matrix, {{2, 1}})), "view.index-bounds");
  EXPECT_EQ(read_box(out, matrix, {}).error().kind(), ErrorKind::BufferTooSmall);
  EXPECT_EQ(read_box(out, matrix, {{0, 1}, {0, 1}, {0, 1}}).error().kind(),
            ErrorKind::InvalidArgument);
  EXPECT_EQ(read_box(matrix.buffers[0].writable_bytes(), matrix, {{0, 1}}).error().kind(),
            ErrorKind::InvalidArgument);
}

}  // namespace
}  // namespace hurray::test
