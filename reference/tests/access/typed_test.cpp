#include "hurray/access/typed.hpp"

#include "io/samples.hpp"

namespace hurray::test {
namespace {

using Numbers = std::vector<std::uint64_t>;

template <typename T>
std::vector<std::remove_const_t<T>> listed(const Result<std::span<T>>& span) {
  EXPECT_OK(span);
  if (!span) return {};
  return {span->begin(), span->end()};
}

// A temporary would leave the span dangling.
static_assert(!std::is_convertible_v<Tensor, LastingTensor>);
static_assert(Element<std::int64_t> && Element<long long> && Element<Half> && !Element<bool>);

TEST(Typed, ElementsAreTheTensorsOwnMemory) {
  Tensor tensor = counting(ElementType::Int16, {2, 2});
  (*writable_elements<std::int16_t>(tensor))[3] = -7;
  EXPECT_EQ(values_of(tensor), (Reals{1, 2, 3, -7}));
  const Tensor row = *slice(tensor, Box{{1, 1}, {0, 2}});
  EXPECT_EQ(listed(elements<std::int16_t>(row)), (std::vector<std::int16_t>{3, -7}));

  const Tensor halves = tensor_of(ElementType::Float16, {1}, {-1.5});
  EXPECT_EQ((*elements<Half>(halves))[0].bits, 0xBE00);
  EXPECT_EQ(static_cast<float>((*elements<Half>(halves))[0]), -1.5F);
  const Tensor nibbles = counting(ElementType::UInt4, {3});
  EXPECT_EQ(listed(packed_elements(nibbles)), from_hex("2103"));
}

TEST(Typed, EachMistakeIsNamed) {
  Tensor tensor = floats({2, 3});
  EXPECT_SAYS(elements<double>(tensor), "is float32, expected float64");
  EXPECT_SAYS(scales(tensor), "not quantized");
  EXPECT_SAYS(indices(tensor), "is row-major, expected a sparse one");
  EXPECT_SAYS(block_table(tensor), "expected block-paged");
  const Tensor columns = *relayout(tensor, ColumnMajor{});
  EXPECT_SAYS(elements<float>(columns), "is column-major");
  const Tensor group = *make_group({tensor});
  EXPECT_SAYS(elements<float>(group), "is composite");

  Tensor odd = tensor;
  odd.descriptor.shape = {2};
  odd.descriptor.byte_offset = 2;
  EXPECT_SAYS(elements<float>(odd), "a multiple of 4");
  EXPECT_SAYS(StridedView<const float>::open(odd), "a multiple of 4");
  odd.descriptor.shape = {6};
  EXPECT_EQ(cited(elements<float>(odd)), "view.buffer-extent");

  const Buffer data = tensor.buffers[0];
  tensor.buffers[0] = Buffer::borrow(data.bytes());
  EXPECT_SAYS(writable_elements<float>(tensor), "read-only");
  EXPECT_SAYS(StridedView<float>::open(tensor), "read-only");
  tensor.buffers[0] = Buffer::on_device(data.address(), data.size());
  EXPECT_SAYS(elements<float>(tensor), "on a device");
}

TEST(Typed, ScalesAndZeroPoints) {
  const Tensor source = tensor_of(ElementType::Float32, {2, 2}, {0, 255, -510, 0});
  const Tensor channels = *quantize(
      source,
      {.scheme = Scheme::PerChannelAffine, .storage = ElementType::UInt8, .symmetric = false});
  EXPECT_EQ(listed(scales(channels)), (std::vector<float>{1, 2}));
  EXPECT_EQ(listed(zero_points(channels)), (std::vector<std::int32_t>{0, 255}));
  EXPECT_EQ(listed(elements<std::uint8_t>(channels)), (Bytes{0, 255, 0, 255}));

  const Tensor line = tensor_of(ElementType::Float32, {2}, {254, 1});
  const Tensor blocks = *quantize(line, {.block_size = 2, .scale_type = ElementType::Float16});
  EXPECT_SAYS(scales(blocks), "is float16, expected float32");
  EXPECT_EQ(static_cast<float>((*scales<Half>(blocks))[0]), 2);
  EXPECT_TRUE(zero_points(blocks)->empty());
  const Tensor whole = *quantize(line, {.scheme = Scheme::PerTensorAffine});
  EXPECT_EQ(listed(scales(whole)), std::vector<float>{2});
}

TEST(Typed, SparseIndicesAreSafeToFollow) {
  const Tensor dense = tensor_of(ElementType::Float32, {2, 3}, {0, 5, 0, 6, 0, 7});
  const Tensor csr = *relayout(dense, Csr{});
  EXPECT_EQ(listed(stored_elements<float>(csr)), (std::vector<float>{5, 6, 7}));
  EXPECT_EQ(listed(indices(csr)), (Numbers{1, 0, 2}));
  EXPECT_EQ(listed(pointers(csr)), (Numbers{0, 1, 3}));
  const Tensor coo = *relayout(dense, Coo{});
  EXPECT_EQ(listed(indices(coo)), (Numbers{0, 1, 1, 0, 1, 2}));
  EXPECT_EQ(kind(pointers(coo)), "Unsupported");

  const Tensor csf =
      *relayout(tensor_of(ElementType::Int8, {2, 2, 2}, {0, 0, 0, 0, 1, 2, 0, 3}), Csf{});
  EXPECT_EQ(listed(indices(csf, 0)), Numbers{1});
  EXPECT_EQ(listed(pointers(csf, 2)), (Numbers{0, 2, 3}));
  EXPECT_EQ(listed(indices(csf, 2)), (Numbers{0, 1, 1}));
  EXPECT_EQ(kind(indices(csf, 3)), "IndexOutOfBounds");

  csr.buffers[1].writable_bytes()[0] = 9;
  EXPECT_EQ(kind(indices(csr)), "InvalidIndexData");
}

TEST(Typed, PageTables) {
  const Tensor cache = *relayout(floats({5, 1, 1}), BlockPaged{.page_size = 2},
                                 {.sequence_lengths = SequenceLengths{3, 2}});
  EXPECT_EQ(listed(block_table(cache)), (std::vector<std::uint32_t>{0, 1, 2}));
  EXPECT_EQ(listed(seq_ptr(cache)), (std::vector<std::uint32_t>{0, 2, 3}));
  EXPECT_EQ(listed(stored_elements<float>(cache)), (std::vector<float>{1, 2, 3, 0, 4, 5}));
  EXPECT_SAYS(block_table<std::uint64_t>(cache), "is uint32, expected uint64");
}

TEST(Typed, AStridedViewFollowsTheStridesAndKeepsTheMemory) {
  const auto view = *StridedView<float>::open(*slice(floats({3, 4}), Box{{2, 3, -1}, {1, 2, 2}}));
  EXPECT_EQ(view.strides(), (Strides{-4, 2}));
  EXPECT_EQ(std::tuple(view(0, 0), view(2, 1)), std::tuple(10, 4));
  view(1, 1) = -1;
  EXPECT_EQ(**view.at({1, 1}), -1);
  EXPECT_EQ(kind(view.at({3, 0})), "IndexOutOfBounds");
  EXPECT_EQ((*StridedView<const float>::open(floats({})))(), 1);
}

TEST(Typed, ReadIntoConvertsToTheSpansType) {
  std::array<std::uint8_t, 3> row{};
  EXPECT_OK(read_into(std::span(row), floats({2, 3}), {{1, 1}}));
  EXPECT_EQ(row, (std::array<std::uint8_t, 3>{4, 5, 6}));
}

}  // namespace
}  // namespace hurray::test
