#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "compare.hpp"
#include "hurray/descriptor/builder.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

class FastRelayout : public FastPaths {
 protected:
  void expect_fast_relayout(const Tensor& tensor, const Layout& target,
                            const ViewOptions& options = {}) {
    expect_fast_convert(tensor, std::nullopt, target, options);
  }
};

TEST_F(FastRelayout, TransposesEveryElementSize) {
  for (const ElementType type :
       {Bool, Int2, Int4, Float6E2M3, UInt8, Float16, Float32, Int64, Complex128}) {
    expect_fast_relayout(any(type, {67, 37}), ColumnMajor{});
  }
  expect_fast_relayout(any(Float64, {131, 133}, ColumnMajor{}), RowMajor{});
  expect_fast_relayout(any(Complex128, {17000}), RowMajor{});
}

TEST_F(FastRelayout, AnyTypeBetweenAnyDenseLayouts) {
  for (int round = 0; round < 300; ++round) {
    const Shape shape = some_shape();
    expect_fast_relayout(any_in_some_layout(some_type().type, shape), some_layout(shape));
  }
}

TEST_F(FastRelayout, ElementsThatRunBackwards) {
  for (const ElementType type : {Bool, Int4, Float6E3M2, Int8, Float32, Complex128}) {
    const Strided backwards{{83, -1}};
    expect_fast_relayout(any(type, {5, 75}), backwards);
    expect_fast_relayout(*plain_relayout(any(type, {5, 75}), backwards, {}), RowMajor{});
  }
}

TEST_F(FastRelayout, APrivateTypeOfThreeBytes) {
  const auto type = static_cast<ElementType>(0xF1);
  const Result<Descriptor> descriptor =
      DescriptorBuilder(type, {70, 40}).extension_type({.bit_width = 24}).build();
  ASSERT_OK(descriptor);
  expect_fast_relayout(noise(*descriptor), ColumnMajor{});
}

TEST_F(FastRelayout, ReadsWhatNoWriterOfOursMakes) {
  const Buffer bytes = noise(4096);
  const auto over_bytes = [&](const Layout& layout) {
    Tensor tensor = *make_tensor(Int16, {13, 9}, bytes);
    tensor.descriptor.layout = layout;
    return tensor;
  };
  const Tiled uneven{{{{6, 5}, LayoutTag::RowMajor, LayoutTag::Tiled}, {{4, 2}}}};
  for (const Layout& layout : std::vector<Layout>{Strided{{0, 1}}, Strided{{1, 0}}, Strided{{0, 0}},
                                                  Strided{{1, 1}}, uneven, Morton{{4, 5}}}) {
    expect_fast_relayout(over_bytes(layout), RowMajor{});
  }
}

TEST_F(FastRelayout, GathersShuffledPagesOfUnevenSequences) {
  const ViewOptions options{.sequence_lengths = SequenceLengths{9, 0, 16, 1, 23}};
  const Tensor paged =
      *plain_relayout(any(Float16, {49, 3, 40}), BlockPaged{.page_size = 4}, options);
  const std::uint64_t pages = std::get<BlockPaged>(paged.descriptor.layout).num_pages;
  for (std::uint64_t i = 0; i < pages; ++i) {
    store_entry(paged.buffers[1].writable_bytes(), i,
                static_cast<std::uint32_t>((i * 5 + 3) % pages));
  }
  for (const Layout& target : std::vector<Layout>{RowMajor{}, ColumnMajor{}, Tiled{{{{5, 3, 8}}}},
                                                  BlockPaged{.page_size = 3}}) {
    expect_fast_relayout(paged, target, options);
  }
  store_entry(paged.buffers[1].writable_bytes(), 2, static_cast<std::uint32_t>(pages));
  EXPECT_FALSE(
      expect_same([&](const ViewOptions& given) { return relayout(paged, RowMajor{}, given); },
                  options)
          .ok());
}

TEST_F(FastRelayout, ToAndFromCurves) {
  const auto both_ways = [&](ElementType type, const Shape& shape, const Layout& curve) {
    const Tensor flat = any(type, shape);
    expect_fast_relayout(flat, curve);
    expect_fast_relayout(*plain_relayout(flat, curve, {}), RowMajor{});
  };
  both_ways(Float32, {70, 131}, Morton{});
  both_ways(UInt8, {17, 16, 19}, Morton{});
  both_ways(Complex128, {4099}, Morton{});
  both_ways(Float64, {1, 1}, Morton{});
  both_ways(Float16, {8, 8}, Hilbert{});
  both_ways(Int4, {64, 64}, Hilbert{});
  both_ways(Int16, {128, 128}, Hilbert{});  // Several small tiles are filled in each way.
}

// Large enough that cubes come turned in the same way more than once, and in different ways.
TEST_F(FastRelayout, FromHilbertCurvesOfManyCubes) {
  for (const Shape& shape : {Shape{256, 256}, Shape(3, 32), Shape(5, 8), Shape(7, 4)}) {
    const Tensor curve = any(Int16, shape, Hilbert::covering(shape));
    const Result<Tensor> expected = plain_relayout(curve, RowMajor{}, {});
    const ViewOptions options;
    const auto fast = kernels::fast_convert(curve, std::nullopt, RowMajor{},
                                            {*kernels::available_simd()[0], options});
    ASSERT_TRUE(fast.has_value());
    EXPECT_EQ(difference(*fast, expected), "same");
  }
}

TEST_F(FastRelayout, KeepsQuantization) {
  const Tensor real =
      *from_values(Float32, {2, 3}, std::vector<Number>{1.0, -2.0, 3.0, 40.0, 5.0, -6.0});
  const Tensor codes = *quantize(real, {.axis = 1, .block_size = 2, .symmetric = false});
  expect_fast_relayout(codes, ColumnMajor{});
  expect_fast_relayout(*plain_relayout(codes, ColumnMajor{}, {}), RowMajor{});

  const QuantizeSpec by_token{.block_size = 4, .scale_type = Float16, .layout = BlockPaged{4}};
  const Tensor paged = *quantize(any(Int8, {10, 2, 40}), by_token);
  expect_fast_relayout(paged, RowMajor{});
  expect_fast_relayout(paged, BlockPaged{8});
  expect_fast_convert(paged, BFloat16, ColumnMajor{});
}

TEST_F(FastRelayout, WorkersAreJoinedBeforeTheCallReturns) {
  const auto threads_used = [](std::uint32_t threads, std::uint64_t bytes) {
    const ViewOptions options{.threads = threads};
    const kernels::Execution execution{*kernels::available_simd()[0], options};
    const std::thread::id caller = std::this_thread::get_id();
    std::mutex guard;
    std::set<std::thread::id> seen;
    execution.run_on(execution.threads_for(8, bytes), [&] {
      // The caller's own part is over long before the others write.
      if (std::this_thread::get_id() != caller)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      const std::lock_guard lock(guard);
      seen.insert(std::this_thread::get_id());
    });
    EXPECT_TRUE(seen.contains(caller));
    return seen.size();
  };
  EXPECT_EQ(threads_used(3, 1 << 30), 3U);
  EXPECT_EQ(threads_used(3, 1 << 20), 1U);
  EXPECT_EQ(threads_used(0, 1 << 20), 1U);
  EXPECT_EQ(threads_used(ViewOptions{}.threads, 1 << 30), 1U);
}

// These hold with or without fast paths.

Tensor two_by_three() {
  return *from_values(UInt8, {2, 3}, std::vector<Number>{1.0, 2.0, 3.0, 4.0, 5.0, 6.0});
}

TEST(CallersMemory, HoldsTheResultOnEveryPath) {
  for (const CodePath path : {CodePath::Fastest, CodePath::Plain}) {
    for (const std::uint64_t start : {0U, 4U}) {
      const Buffer memory = *Buffer::copy_of(Bytes(12, 9))->slice(start, 8);
      const Result<Tensor> result =
          relayout_into(std::array{memory}, two_by_three(), ColumnMajor{}, {.path = path});
      ASSERT_OK(result);
      EXPECT_TRUE(std::ranges::equal(memory.bytes(), Bytes{1, 4, 2, 5, 3, 6, 9, 9}));
      EXPECT_TRUE(std::ranges::equal(result->buffers[0].bytes(), Bytes{1, 4, 2, 5, 3, 6}));
      EXPECT_EQ(result->buffers[0].address() == memory.address(), start == 0);
      EXPECT_GE(result->buffers[0].alignment(), result->descriptor.buffers[0].alignment);
    }

    const Tensor tensor = two_by_three();
    const Result<Tensor> in_place =
        relayout_into(tensor.buffers, tensor, ColumnMajor{}, {.path = path});
    ASSERT_OK(in_place);
    EXPECT_TRUE(std::ranges::equal(tensor.buffers[0].bytes(), Bytes{1, 4, 2, 5, 3, 6}));

    Bytes codes(2);
    Bytes scale(4);
    Bytes values(8);
    const Tensor real = *from_values(Float32, {2}, std::vector<Number>{63.5, -1.0});
    const Result<Tensor> quantized =
        quantize_into(std::array{Buffer::borrow_writable(codes), Buffer::borrow_writable(scale)},
                      real, {.block_size = 2}, {.path = path});
    ASSERT_OK(quantized);
    EXPECT_EQ(codes, from_hex("7f fe"));
    EXPECT_EQ(scale, from_hex("0000003f"));
    ASSERT_OK(dequantize_into(std::array{Buffer::borrow_writable(values)}, *quantized, Float32,
                              RowMajor{}, {.path = path}));
    EXPECT_EQ(values, from_hex("00007e42 000080bf"));
  }
}

TEST(CallersMemory, MustFit) {
  Bytes memory(16);
  const Buffer whole = Buffer::borrow_writable(memory);
  const auto message = [](const std::vector<Buffer>& into, const Layout& target = ColumnMajor{}) {
    return outcome(relayout_into(into, two_by_three(), target));
  };
  EXPECT_TRUE(message({*whole.slice(0, 5)}).ends_with("is 5, expected at least 6"));
  EXPECT_TRUE(message({}).ends_with("the number of buffers is 0, expected 1"));
  EXPECT_NE(message({Buffer::borrow(memory)}).find("buffers[0] is read-only"), std::string::npos);
  EXPECT_NE(message({whole, *whole.slice(15, 1)}).find("overlapping buffers[0]"),
            std::string::npos);
  EXPECT_NE(message({}, Composite{.rule = CompositionRule::Partition, .member_count = 2})
                .find("a composite"),
            std::string::npos);
}

TEST(CodePaths, OneThatIsMissingIsAnError) {
  const std::vector<CodePath> paths = fast_paths();
  for (const CodePath path : {CodePath::Sse4, CodePath::Avx2, CodePath::Neon}) {
    EXPECT_EQ(relayout(two_by_three(), ColumnMajor{}, {.path = path}).ok(),
              std::ranges::count(paths, path) == 1);
  }
}

}  // namespace
}  // namespace hurray::test
