// Tensors over memory that is not theirs alone: views, and arrays that someone else may change.
#include <algorithm>
#include <random>

#include "hurray/core/stop.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

// A view of the numbers from 1 to 12.
Tensor view_of_twelve(const Shape& shape, const Strides& strides, std::uint64_t byte_offset) {
  Tensor view = counting(UInt8, {12});
  view.descriptor.shape = shape;
  view.descriptor.layout = Strided{strides};
  view.descriptor.byte_offset = byte_offset;
  view.is_view = true;
  return view;
}

Bytes written_bytes(const Tensor& view) {
  const Tensor written = compacted(view)->value_or(view);
  EXPECT_EQ(values_of(written), values_of(view));
  EXPECT_TRUE(writer_faults(written).empty());
  return bytes_of(written);
}

TEST(Compacted, HoldsOnlyWhatAViewAddresses) {
  EXPECT_EQ(written_bytes(view_of_twelve({4}, {3}, 1)), (Bytes{2, 5, 8, 11}));
  EXPECT_EQ(written_bytes(view_of_twelve({2, 2}, {4, 1}, 5)), (Bytes{6, 7, 10, 11}));
  EXPECT_EQ(written_bytes(view_of_twelve({3}, {-4}, 9)), (Bytes{10, 6, 2}));
  EXPECT_EQ(written_bytes(view_of_twelve({2, 2}, {1, -2}, 6)), (Bytes{5, 6, 7, 8}));
  EXPECT_EQ(written_bytes(view_of_twelve({1000, 2}, {0, 5}, 0)), (Bytes{1, 6}));
  EXPECT_EQ(written_bytes(view_of_twelve({0, 3}, {3, 1}, 3)), Bytes{});
  EXPECT_EQ(written_bytes(view_of_twelve({2, 3}, {2, 2}, 1)),
            (Bytes{0, 2, 0, 4, 0, 6, 0, 8, 0, 0, 0, 0}));
}

TEST(Compacted, LeavesOutANeighbourInTheSameByte) {
  EXPECT_EQ(written_bytes(*slice(counting(UInt4, {8}), std::array{Range{2, 3}})),
            (Bytes{0x43, 0x05}));
}

TEST(Compacted, KeepsScalesAndTheRoomOfAPartialBlock) {
  const Tensor channels =
      *quantize(counting(Float32, {2, 4}), {.scheme = Scheme::PerChannelAffine});
  EXPECT_EQ(written_bytes(*slice(channels, std::array{Range{0, 2}, Range{3, 1}})),
            (Bytes{127, 127}));
  const Tensor blocks = *quantize(counting(Float32, {2, 3}), {.axis = 1, .block_size = 2});
  EXPECT_EQ(written_bytes(*transpose(blocks, std::array{1U, 0U})), bytes_of(blocks));
}

TEST(Compacted, CopiesNothingWithoutNeed) {
  const Tensor whole = counting(Float32, {4, 16});
  EXPECT_FALSE(compacted(*transpose(whole, std::array{1U, 0U}))->has_value());
  const Tensor rows = **compacted(*slice(whole, std::array{Range{1, 2}, Range{0, 16}}));
  EXPECT_EQ(rows.buffers[0].address(), whole.buffers[0].bytes().data() + 64);
  EXPECT_EQ(rows.buffers[0].size(), 128U);

  Tensor given = view_of_twelve({4}, {3}, 1);
  given.is_view = false;
  EXPECT_FALSE(compacted(given)->has_value());
}

TEST(Compacted, ReachesMembersAndRefusesADevice) {
  Tensor column = view_of_twelve({4}, {3}, 1);
  const Tensor group = **compacted(*make_group({counting(Int8, {2}), *make_group({column})}));
  EXPECT_EQ(bytes_of(group.members[0]), (Bytes{1, 2}));
  EXPECT_EQ(bytes_of(group.members[1].members[0]), (Bytes{2, 5, 8, 11}));
  column.buffers[0] = Buffer::on_device(&column, 12);
  EXPECT_EQ(kind(compacted(column)), "Unsupported");
}

TEST(MakeTensor, HasTheAlignmentThatItDeclares) {
  const Buffer aligned = counting(Float32, {8}).buffers[0];
  EXPECT_EQ(make_tensor(Float32, {8}, aligned)->buffers[0].address(), aligned.address());
  const Tensor copied = *make_tensor(Float32, {2}, *aligned.slice(4, 8));
  EXPECT_GE(copied.buffers[0].alignment(), copied.descriptor.buffers[0].alignment);
  EXPECT_EQ(values_of(copied), (Reals{2, 3}));
  EXPECT_EQ(kind(make_tensor(Float32, {2}, Buffer::on_device(aligned.bytes().data() + 4, 8))),
            "InvalidAlignment");
}

void spoil_an_index(const Tensor& tensor, std::mt19937& random) {
  const MutableByteSpan array =
      tensor.buffers[1 + random() % (tensor.buffers.size() - 1)].writable_bytes();
  const std::uint64_t value =
      std::array<std::uint64_t, 4>{0, 3, 1ULL << 40, UINT64_MAX}[random() % 4];
  store_entry(array, random() % (array.size() / 8), value);
}

TEST(ChangingIndices, NeverLeadAViewOutOfItsBuffers) {
  std::mt19937 random(1);
  const std::vector<Layout> layouts = {Coo{}, Csr{}, Csc{}, Csf{}, BlockPaged{.page_size = 2}};
  for (std::size_t round = 0; round < 300; ++round) {
    const Layout& layout = layouts[round % layouts.size()];
    const Shape shape = round % layouts.size() < 3 ? Shape{4, 6} : Shape{4, 3, 2};
    const Tensor tensor = *relayout(counting(Int8, shape), layout);
    const View view = *View::open(tensor);
    spoil_an_index(tensor, random);
    spoil_an_index(tensor, random);
    static_cast<void>(view.for_each_stored([&](const Index& index, ElementRef element) {
      EXPECT_OK(check_index(shape, index));
      EXPECT_TRUE(element.offset >= 0 && element.offset < 24);
      return Status{};
    }));
    ASSERT_OK(for_each_index(shape, [&](const Index& index) {
      const Result<ElementBits> bits = view.bits(index);
      EXPECT_TRUE(bits ? bits->low <= 24 : bits.error().kind() == ErrorKind::InvalidIndexData);
      return Status{};
    }));
  }
}

// A poll is a moment in the middle of the call at which the test can act.
TEST(ChangingIndices, GiveAConversionAnErrorOrATensorInsideItsBuffers) {
  std::mt19937 random(2);
  const Tensor dense = counting(Int16, {16, 16, 16});
  int refused = 0;
  for (int round = 0; round < 24; ++round) {
    Tensor tensor = *relayout(dense, round % 2 == 0 ? Layout(Coo{}) : Csf{});
    if (auto* coo = std::get_if<Coo>(&tensor.descriptor.layout)) coo->is_sorted = false;
    const StopScope scope([&, moment = round / 2]() mutable {
      if (moment-- == 0) spoil_an_index(tensor, random);
      return false;
    });
    const Result<Tensor> result = relayout(tensor, Csf{0, {2, 0, 1}});
    if (result) {
      EXPECT_OK(validate(*result, Depth::View));
    } else {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace hurray::test
