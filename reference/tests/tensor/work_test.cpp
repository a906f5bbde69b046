// Small inputs that describe much: the work follows what is stored, or is refused at once. Work is
// counted in the library's own polls, so that no test depends on a clock.
#include <random>

#include "hurray/core/stop.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "hurray/tensor/statistics.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

constexpr std::uint64_t kMillion = std::uint64_t{1} << 20;

Tensor repeated(ElementType type, const Shape& shape, double value) {
  Tensor tensor = tensor_of(type, {1}, {value});
  tensor.descriptor.shape = shape;
  tensor.descriptor.layout = Strided{Strides(shape.size())};
  return tensor;
}

Tensor shard_at(Tensor tensor, const Shape& parent, const Index& offset) {
  tensor.descriptor.shard = Shard{parent, offset};
  return tensor;
}

// Stops whatever takes more than about `steps`.
StopScope at_most(std::uint64_t steps) {
  return StopScope([left = steps / 4096]() mutable { return left-- == 0; });
}

TEST(WorkLimit, RefusesToVisitABroadcastOfATrillionElements) {
  const Tensor huge = repeated(Float32, {kMillion, kMillion}, 0);
  const Tensor shard = shard_at(huge, huge.descriptor.shape, {0, 0});
  const ViewOptions any_memory{.memory_limit = UINT64_MAX};
  const StopScope scope = at_most(0);
  EXPECT_EQ(kind(relayout(huge, Coo{})), "LimitExceeded");
  EXPECT_EQ(kind(relayout(huge, RowMajor{}, any_memory)), "LimitExceeded");
  EXPECT_EQ(kind(quantize(huge, {.scheme = Scheme::PerTensorAffine})), "LimitExceeded");
  EXPECT_EQ(kind(dequantize(huge, Float16, Csr{})), "LimitExceeded");
  EXPECT_EQ(kind(split(huge, 0, 2, any_memory)), "LimitExceeded");
  EXPECT_EQ(kind(reassemble({&shard, 1}, any_memory)), "LimitExceeded");
  EXPECT_EQ(kind(compute_statistics(*make_partition(Float32, {shard}))), "LimitExceeded");
  EXPECT_EQ(to_double(*View::open(huge)->value({kMillion - 1, 7})), 0);
}

TEST(WorkLimit, CountsOnlyTheElementsBeyondThoseStored) {
  Tensor windows = counting(Int8, {19});
  windows.descriptor.shape = {10, 10};
  windows.descriptor.layout = Strided{{1, 1}};
  for (const CodePath path : {CodePath::Plain, CodePath::Fastest}) {
    EXPECT_OK(relayout(windows, RowMajor{}, {.path = path, .work_limit = 81}));
    EXPECT_EQ(outcome(relayout(windows, RowMajor{}, {.path = path, .work_limit = 80})),
              "limit exceeded: the number of elements to visit beyond those stored is at least 81, "
              "expected at most the work limit of 80 [limits.resource]");
  }
  EXPECT_EQ(kind(read_values(windows, {.work_limit = 80})), "LimitExceeded");
  EXPECT_OK(relayout(counting(Int8, {10, 10}), Coo{}, {.work_limit = 0}));

  // Unfinished checks are not passed off as a clean result.
  windows.descriptor.statistics = *compute_statistics(windows);
  EXPECT_TRUE(writer_faults(windows, 81).empty());
  const std::vector<Error> refused = writer_faults(windows, 80);
  ASSERT_EQ(refused.size(), 1U);
  EXPECT_EQ(refused[0].kind(), ErrorKind::LimitExceeded);
}

TEST(WorkLimit, CoversWhatASparseTensorDoesNotStore) {
  Tensor sparse = *relayout(tensor_of(Float32, {1, 2}, {-1, 2}), Coo{});
  sparse.descriptor.shape = {1 << 15, 1 << 15};
  QuantizeSpec spec{.scheme = Scheme::PerTensorAffine, .symmetric = false};
  const StopScope scope = at_most(0);
  EXPECT_EQ(kind(quantize(sparse, spec)), "LimitExceeded");
  EXPECT_EQ(kind(split(sparse, 0, 2)), "LimitExceeded");
  spec.layout = Coo{};
  EXPECT_OK(quantize(sparse, spec));
}

TEST(Work, StatisticsOfABroadcastFollowItsStorage) {
  Tensor rows = tensor_of(Float32, {4}, {0, 2, 0, 6});
  rows.descriptor.shape = {kMillion, 4, kMillion};
  rows.descriptor.layout = Strided{{0, 1, 0}};
  const StopScope scope = at_most(0);
  Statistics stats = *compute_statistics(rows, {.work_limit = 0});
  EXPECT_EQ(stats.nnz, 2 * kMillion * kMillion);
  EXPECT_EQ(stats.sparsity_ratio, 0.5);
  EXPECT_DOUBLE_EQ(stats.value_mean, 2);
  EXPECT_DOUBLE_EQ(stats.value_stddev * stats.value_stddev, 6);

  stats.computed_mask |= Statistics::kNmSparsityValid;
  stats.nm_n = stats.nm_m = 4;
  rows.descriptor.statistics = stats;
  EXPECT_TRUE(writer_faults(rows).empty());
  rows.descriptor.statistics->nm_n = 3;
  EXPECT_EQ(check_statistics(rows).error().field(), "stats.nm_n");
}

TEST(Work, AnOverlaysSumsAreCheckedOnlyWhereItIsCorrected) {
  const Shape shape = {kMillion, kMillion};
  const auto corrected_by = [&](const Tensor& correction) {
    return *make_overlay(Int8, CombineOp::Add, repeated(Int8, shape, 100),
                         {shard_at(correction, shape, {5, 5})});
  };
  const StopScope scope = at_most(0);
  EXPECT_OK(validate(corrected_by(repeated(Int8, {2, 2}, 27)), Depth::Full));
  EXPECT_EQ(cited(validate(corrected_by(repeated(Int8, {2, 2}, 28)), Depth::Full)),
            "overlay.add-overflow");
  EXPECT_EQ(kind(validate(corrected_by(repeated(Int8, {2, 2}, 1)), Depth::Full, {}, 2)),
            "LimitExceeded");
  EXPECT_EQ(kind(validate(corrected_by(repeated(Int8, {1 << 19, 1 << 19}, 1)), Depth::Full)),
            "LimitExceeded");
}

TEST(Work, AnOverlayCostsItsBaseAndItsCorrections) {
  const Shape shape = {128, 128};
  Reals expected(128 * 128);
  std::vector<Tensor> corrections;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    const Index index = {i % 128, i * 7 % 100};
    Tensor entry = *relayout(counting(Int32, {1, 1}), Coo{});
    entry.descriptor.shape = shape;  // Its box is the whole head.
    store_entry(entry.buffers[1].writable_bytes(), 0, index[0]);
    store_entry(entry.buffers[1].writable_bytes(), 1, index[1]);
    corrections.push_back(i % 2 == 0 ? entry : shard_at(counting(Int32, {1, 1}), shape, index));
    ++expected[row_major_position(shape, index)];
  }
  const Tensor overlay =
      *make_overlay(Int32, CombineOp::Add, repeated(Int32, shape, 0), corrections);
  const StopScope scope = at_most(400'000);  // Elements times members are 16 million.
  EXPECT_EQ(values_of(*relayout(overlay, RowMajor{})), expected);
  EXPECT_EQ(values_of(*reassemble(*split(overlay, 1, 3))), expected);
}

// Corrections of every size and kind, against the definition worked out on a list.
TEST(Work, OverlaysMergeInTheOrderOfTheirMembers) {
  std::mt19937 random(1);
  const auto some = [&](const Shape& shape, bool sparse) {
    Reals values(*element_count(shape));
    for (double& value : values) value = random() % 3 == 0 ? static_cast<double>(random() % 9) : 0;
    const Tensor dense = tensor_of(Int32, shape, values);
    return sparse ? *relayout(dense, Csc{}) : dense;
  };
  for (int round = 0; round < 80; ++round) {
    const bool adds = round % 2 == 0;
    const Tensor base = some({6, 7}, round % 4 < 2);
    Reals expected = values_of(base);
    std::vector<Tensor> corrections;
    while (corrections.size() < 4) {
      const std::uint64_t most = round % 8 < 4 ? 2 : 6;
      const Shape box = {1 + random() % most, 1 + random() % most};
      const Index at = {random() % (7 - box[0]), random() % (8 - box[1])};
      corrections.push_back(shard_at(some(box, adds && random() % 2 == 0), {6, 7}, at));
      const Reals values = values_of(corrections.back());
      for (std::size_t i = 0; i < values.size(); ++i) {
        double& element = expected[(at[0] + i / box[1]) * 7 + at[1] + i % box[1]];
        element = values[i] + (adds ? element : 0);
      }
    }
    const Tensor overlay =
        *make_overlay(Int32, adds ? CombineOp::Add : CombineOp::Replace, base, corrections);
    ASSERT_EQ(values_of(overlay), expected);
    ASSERT_EQ(values_of(*relayout(overlay, Csr{})), expected);
    const View view = *View::open(overlay);
    for (std::uint64_t i = 0; i < 42; ++i)
      ASSERT_EQ(to_double(*view.value({i / 7, i % 7})), expected[i]);
  }
}

TEST(Work, ASharedPageIsValidatedOnce) {
  constexpr std::uint32_t kSlots = 4096;
  Tensor paged =
      *allocate_tensor({.type = Int8,
                        .shape = {std::uint64_t{kSlots} * kSlots, 1, 1},
                        .layout = BlockPaged{.page_size = kSlots, .num_pages = 1, .num_seqs = 1},
                        .buffers = {{kSlots}, {4 * kSlots}, {8}, {4 * kSlots}},
                        .quantization = QuantizationSection{PerBlockAffine{0, kSlots, 3}}});
  store_entry(paged.buffers[2].writable_bytes(), 1, kSlots);
  paged.buffers[3] = counting(Float32, {kSlots}).buffers[0];
  const StopScope scope = at_most(16 * kSlots);
  EXPECT_OK(validate(paged, Depth::Full));
  store_entry(paged.buffers[3].writable_bytes(), kSlots - 1, std::uint32_t{0});
  EXPECT_EQ(validate(paged, Depth::Full).error().field(), "scale[4095]");
}

// Each member peels a row or a column off what is left, so no plane parts many from many.
TEST(Work, AStaircaseIsAPartition) {
  constexpr std::uint64_t kSide = 5000;
  std::vector<Tensor> steps;
  for (Index at = {0, 0}; at[0] < kSide; ++at[(steps.size() + 1) % 2]) {
    const Shape box = steps.size() % 2 == 0 ? Shape{1, kSide - at[1]} : Shape{kSide - at[0], 1};
    steps.push_back(
        shard_at(repeated(Int16, box, static_cast<double>(steps.size())), {kSide, kSide}, at));
  }
  const View view = *View::open(*make_partition(Int16, steps));
  EXPECT_EQ(to_double(*view.value({1000, 4000})), 2000);
  EXPECT_EQ(to_double(*view.value({4000, 1000})), 2001);
  --steps[7001].descriptor.shard->offset[0];
  EXPECT_EQ(make_partition(Int16, steps).error().message(),
            "invalid composite: the box of member 7001 is partly in member 7000's, expected one "
            "that shares no index with another");
}

}  // namespace
}  // namespace hurray::test
