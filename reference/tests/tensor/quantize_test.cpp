#include "hurray/tensor/quantize.hpp"

#include <cmath>
#include <limits>

#include "hurray/tensor/slice.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;
constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::vector<QuantizeSpec> one_of_each() {
  return {{Scheme::PerTensorAffine, UInt8, 0, 0, false},
          {Scheme::PerChannelAffine, Int16},
          {Scheme::PerBlockAffine, Int4, 0, 4, false, Float16},
          {Scheme::Nf4, UInt4, 0, 8},
          {Scheme::Mxfp, Float4E2M1, 0, 16}};
}

Tensor sixteen(double first) {
  Reals values(16);
  values[0] = first;
  return tensor_of(Float64, {16}, values);
}

TEST(Quantize, EachSchemeWorksByItsNameAlone) {
  for (const SchemeInfo& info : kSchemes) {
    const Result<Tensor> codes = quantize(counting(Float32, {64}), {.scheme = info.scheme});
    ASSERT_OK(codes) << info.name;
    EXPECT_EQ(codes->descriptor.type, info.scheme == Scheme::Nf4 ? UInt4 : Int8);
  }
}

TEST(Quantize, SymmetricCodesRoundToEven) {
  const Tensor q = *quantize(tensor_of(Float32, {4}, {-254, 1, 3, 5}), {Scheme::PerTensorAffine});
  EXPECT_EQ(*q.descriptor.scheme(), Quantization(PerTensorAffine{2, 0}));
  EXPECT_EQ(bytes_of(q), (Bytes{0x81, 0, 2, 2}));
}

TEST(Quantize, AsymmetricCodesSpanTheRange) {
  const Tensor q = *quantize(tensor_of(Float32, {3}, {-1.5, 0, 6}),
                             {Scheme::PerTensorAffine, UInt4, 0, 0, false});
  EXPECT_EQ(*q.descriptor.scheme(), Quantization(PerTensorAffine{0.5, 3}));
  EXPECT_EQ(bytes_of(q), (Bytes{0x30, 0x0F}));
}

TEST(Quantize, WritesRowMajorUnlessAskedOtherwise) {
  const Tensor q =
      *quantize(*relayout(counting(Float32, {5, 3}), Morton{}), {Scheme::PerTensorAffine, Int4});
  EXPECT_EQ(q.descriptor.layout, Layout(RowMajor{}));
  EXPECT_EQ(q.buffers[0].size(), 8U);
}

TEST(Quantize, Nf4PartialBlock) {
  Reals values(65, 1.0);
  values[0] = -1;
  values[64] = 0.5;
  const Tensor q = *quantize(tensor_of(Float32, {65}, values), {Scheme::Nf4, UInt4, 0, 64});
  EXPECT_EQ(entries_of<float>(q, 1), (std::vector<float>{1, 0.5}));
  ASSERT_EQ(q.buffers[0].size(), 64U);
  EXPECT_EQ(bytes_of(q)[0], 0xF0);
  EXPECT_EQ(bytes_of(q)[32], 0x0F);
}

TEST(Quantize, APartialBlockOnAnInnerAxisIsWrittenStrided) {
  const Tensor q =
      *quantize(tensor_of(Float32, {2, 6}, Reals(12, 127)), {.axis = 1, .block_size = 4});
  EXPECT_EQ(q.descriptor.layout, Layout(Strided{{8, 1}}));
  EXPECT_EQ(bytes_of(q), from_hex("7f7f7f7f 7f7f0000 7f7f7f7f 7f7f0000"));
}

TEST(Quantize, TheBlockCoordinateVariesFastest) {
  Reals values(12);
  values[6] = 254;  // Element [2, 0].
  const Tensor q = *quantize(tensor_of(Float32, {4, 3}, values), {.axis = 0, .block_size = 2});
  EXPECT_EQ(entries_of<float>(q, 1), (std::vector<float>{1, 2, 1, 1, 1, 1}));
}

TEST(Quantize, MxfpPutsTheLargestValueInTheTopBinade) {
  const Tensor q = *quantize(sixteen(-28), {Scheme::Mxfp, Float4E2M1, 0, 16});
  EXPECT_EQ(bytes_of(q, 1), (Bytes{129}));
  EXPECT_EQ(values_of(q)[0], -24);
}

TEST(Quantize, ZeroAndExtremeBlocksAreValid) {
  for (QuantizeSpec spec : one_of_each()) {
    const Tensor zeros = *quantize(sixteen(0), spec);
    EXPECT_OK(validate(zeros, Depth::Full));
    EXPECT_EQ(values_of(zeros), Reals(16));
    EXPECT_OK(validate(*quantize(sixteen(0x1p-149), spec), Depth::Full));
    spec.scale_type = BFloat16;
    const double largest =
        values_of(*quantize(sixteen(std::numeric_limits<float>::max()), spec))[0];
    EXPECT_TRUE(std::isfinite(largest) && largest > 2e38) << name(spec.scheme) << largest;
  }
}

TEST(Quantize, NamesAnElementThatTheSchemeCannotHold) {
  for (const QuantizeSpec& spec : one_of_each()) {
    for (const double bad : {kNan, -kInf, 1e300}) {
      const Result<Tensor> q = quantize(sixteen(bad), spec);
      ASSERT_EQ(kind(q), "InvalidValue") << name(spec.scheme);
      EXPECT_TRUE(q.error().message().starts_with("element [0]: ")) << q.error().message();
    }
  }
  EXPECT_EQ(values_of(*quantize(sixteen(-kInf), {Scheme::Mxfp, Float8E5M2, 0, 16}))[0], -kInf);
  EXPECT_TRUE(
      std::isnan(values_of(*quantize(sixteen(kNan), {Scheme::Mxfp, Float8E4M3, 0, 16}))[0]));
  EXPECT_EQ(kind(quantize(sixteen(kInf), {Scheme::Mxfp, Float8E4M3, 0, 16})), "InvalidValue");
}

TEST(Quantize, RefusesSpecificationsThatBreakARule) {
  EXPECT_EQ(cited(quantize(sixteen(1), {Scheme::Nf4, Int8, 0, 8})), "nf4.storage-type");
  EXPECT_EQ(cited(quantize(sixteen(1), {.axis = 1})), "per-block.axis");
  EXPECT_EQ(cited(quantize(sixteen(1), {.block_size = 0})), "per-block.block-size");
  EXPECT_EQ(kind(quantize(sixteen(-1), {Scheme::PerTensorAffine, UInt8})), "InvalidValue");
  EXPECT_EQ(kind(quantize(sixteen(1e9), {.block_size = 4, .scale_type = Float16})), "InvalidValue");
  EXPECT_EQ(kind(quantize(counting(Complex64, {4}), {Scheme::PerTensorAffine})), "Unsupported");
  EXPECT_EQ(kind(dequantize(sixteen(1), Int32)), "InvalidArgument");
}

TEST(Quantize, StridedInputGivesTheBytesOfItsCopy) {
  const Tensor view =
      *slice(counting(Float32, {16, 6}), std::vector<Range>{{15, 16, -1}, {0, 3, 2}});
  for (const QuantizeSpec& spec : one_of_each()) {
    const Tensor a = *quantize(view, spec);
    const Tensor b = *quantize(*relayout(view, RowMajor{}), spec);
    ASSERT_EQ(a.descriptor, b.descriptor);
    for (std::size_t i = 0; i < a.buffers.size(); ++i) EXPECT_EQ(bytes_of(a, i), bytes_of(b, i));
  }
}

TEST(Quantize, APagedTensorHasAScaleForEachSlot) {
  const Tensor tokens = tensor_of(Float32, {3, 1, 2}, {127, 1, 254, 2, 508, 4});
  const Tensor q = *quantize(
      tokens, {.block_size = 2, .scale_type = BFloat16, .layout = BlockPaged{.page_size = 2}});
  EXPECT_EQ(bytes_of(q, 3), from_hex("803f 0040 8040 803f"));
  EXPECT_EQ(values_of(q), values_of(tokens));
  EXPECT_EQ(*relayout(q, RowMajor{})->descriptor.scheme(), Quantization(PerChannelAffine{}));
}

TEST(Quantize, FullRangeGivesTheLargestMagnitudeTheMostNegativeCode) {
  const Tensor real = tensor_of(Float32, {10}, {4, -4, -3, 16, -8, 7.9, 0, 0, 1e-9, 0});
  const QuantizeSpec spec{
      .storage = Int4, .block_size = 2, .scale_type = Float16, .full_range = true};
  const Tensor q = *quantize(real, spec, {.path = CodePath::Plain});
  EXPECT_EQ(bytes_of(q), from_hex("87 82 78 00 00"));
  EXPECT_EQ(bytes_of(q, 1), from_hex("0038 00c0 003c 003c 0180"));  // 0.5, -2, 1, 1, -2^-24
  EXPECT_OK(validate(q, Depth::Full));

  for (QuantizeSpec other : {QuantizeSpec{.storage = UInt4}, QuantizeSpec{.symmetric = false},
                             QuantizeSpec{.scheme = Scheme::Mxfp}}) {
    other.full_range = true;
    EXPECT_EQ(quantize(counting(Float32, {32}), other).error().field(), "full_range");
  }
}

TEST(Dequantize, RoundsTheFloat32ValueToTheResultsType) {
  Tensor q = counting(Int16, {1});
  q.descriptor.quantization = QuantizationSection{PerTensorAffine{1, -2050}};
  EXPECT_EQ(values_of(*dequantize(q)), Reals{2051});
  EXPECT_EQ(values_of(*dequantize(q, Float16)), Reals{2052});
  EXPECT_EQ(values_of(*dequantize(q, BFloat16)), Reals{2048});
}

TEST(Dequantize, ReservedMxfpScalesAreLeftToPermissiveMode) {
  const Tensor q = *quantize(tensor_of(Float32, {16}, Reals(16, 64)), {Scheme::Mxfp, Int8, 0, 16});
  q.buffers[1].writable_bytes()[0] = 0x00;
  EXPECT_EQ(cited(read_values(q)), "mxfp.scale-values");
  EXPECT_EQ(values_of(q, {.mode = Mode::Permissive})[0], 0x1p-121);
  EXPECT_EQ(bytes_of(*relayout(q, ColumnMajor{}), 1), Bytes{0x00});
}

}  // namespace
}  // namespace hurray::test
