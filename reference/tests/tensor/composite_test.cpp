#include "hurray/tensor/composite.hpp"

#include <algorithm>
#include <random>

#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

Tensor placed(Tensor tensor, const Shape& parent, const Index& offset) {
  tensor.descriptor.shard = Shard{parent, offset};
  return tensor;
}

TEST(Composite, APinwheelIsAPartition) {
  const auto arm = [](const Shape& shape, const Index& offset) {
    return placed(counting(Int8, shape), {3, 3}, offset);
  };
  std::vector<Tensor> arms = {arm({1, 2}, {0, 0}), arm({2, 1}, {0, 2}), arm({1, 2}, {2, 1}),
                              arm({2, 1}, {1, 0}), arm({1, 1}, {1, 1})};
  EXPECT_EQ(values_of(*make_partition(Int8, arms)), (Reals{1, 2, 1, 1, 1, 2, 2, 1, 2}));
  arms[4] = arm({1, 1}, {2, 2});  // The volumes still add up.
  EXPECT_EQ(cited(make_partition(Int8, arms)), "partition.overlap");
  arms.pop_back();
  EXPECT_EQ(cited(make_partition(Int8, arms)), "partition.gap");
}

// Comparing every pair would take five billion steps.
TEST(Composite, ChecksAGridOfAHundredThousandMembers) {
  std::vector<Index> offsets;
  ASSERT_OK(for_each_index({2, 250, 200}, [&](const Index& offset) {
    offsets.push_back(offset);
    return Status{};
  }));
  std::shuffle(offsets.begin(), offsets.end(), std::mt19937(1));
  Tensor head{{.type = Int8,
               .shape = {2, 250, 200},
               .layout = Composite{CompositionRule::Partition, {}, 100000}}};
  const Tensor cell = counting(Int8, {1, 1, 1});
  head.members.reserve(offsets.size());
  for (const Index& offset : offsets)
    head.members.push_back(placed(cell, head.descriptor.shape, offset));
  EXPECT_OK(validate(head, Depth::Parse));
  head.members[7] = head.members[99999];
  EXPECT_EQ(cited(validate(head, Depth::Parse)), "partition.overlap");
}

TEST(Composite, OverlaysAreBuiltAndMerged) {
  const Tensor base = counting(Float32, {4});
  const Tensor patch = placed(tensor_of(Float32, {2}, {0, 10}), {4}, {1});
  const Tensor sparse = *relayout(patch, Coo{});
  EXPECT_EQ(values_of(*make_overlay(Float32, CombineOp::Replace, base, {patch})),
            (Reals{1, 0, 10, 4}));
  EXPECT_EQ(values_of(*make_overlay(Float32, CombineOp::Add, base, {sparse, base})),
            (Reals{2, 4, 16, 8}));
  EXPECT_EQ(cited(make_overlay(Float32, CombineOp::Replace, base, {sparse})),
            "overlay.sparse-replace");
}

TEST(Composite, AnOverlayOfSparseTensorsStaysSparse) {
  const Tensor a = *relayout(tensor_of(Int8, {4}, {1, 0, 2, 0}), Coo{});
  const Tensor b = *relayout(tensor_of(Int8, {4}, {0, 0, 5, 7}), Coo{});
  EXPECT_EQ(bytes_of(*relayout(*make_overlay(Int8, CombineOp::Add, a, {b}), Coo{})),
            (Bytes{1, 7, 7}));
}

TEST(Composite, OneBadMemberFailsTheWhole) {
  Tensor group = *make_group({counting(Int8, {2}), *relayout(counting(Int8, {2}), Coo{})});
  group.members[1].buffers[1].writable_bytes()[8] = 2;
  EXPECT_OK(validate(group, Depth::View));
  const Status full = validate(group, Depth::Full);
  ASSERT_EQ(cited(full), "coo.index-bounds");
  EXPECT_TRUE(full.error().message().starts_with("member 1: "));
  EXPECT_EQ(cited(read_values(group)), "coo.index-bounds");
}

TEST(Composite, ATornOneIsNeverHandedOut) {
  const Tensor group = *make_group({counting(Int8, {2}), counting(Int8, {3})});
  CompositeAssembler assembler;
  EXPECT_FALSE(assembler.push({group.descriptor})->has_value());
  EXPECT_FALSE(assembler.push(group.members[0])->has_value());
  EXPECT_EQ(cited(assembler.finish()), "composite.torn");
  const Tensor torn{group.descriptor, {}, {group.members[0]}};
  EXPECT_EQ(cited(validate(torn, Depth::Parse, {.mode = Mode::Permissive})), "composite.torn");
  EXPECT_EQ(values_of(assembler.push(group.members[1])->value()), (Reals{1, 2, 1, 2, 3}));
  EXPECT_OK(assembler.finish());
}

TEST(Composite, QuantizedMembersAreRoundedToTheHeadsType) {
  const Tensor q =
      *quantize(tensor_of(Float32, {2}, {32767, 2051}), {Scheme::PerTensorAffine, Int16});
  EXPECT_EQ(values_of(*make_partition(Float16, *split(q, 0, 2))), (Reals{32768, 2052}));
}

}  // namespace
}  // namespace hurray::test
