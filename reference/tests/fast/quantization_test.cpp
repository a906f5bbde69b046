#include <cmath>
#include <limits>

#include "compare.hpp"
#include "hurray/descriptor/builder.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Every scheme with every storage type, and every way to choose its parameters.
std::vector<QuantizeSpec> every_spec() {
  std::vector<QuantizeSpec> specs = {{.scheme = Scheme::Nf4, .storage = UInt4}};
  for (const ElementType type :
       {Float8E4M3, Float8E5M2, Float4E2M1, Float6E2M3, Float6E3M2, Int8, Int4}) {
    specs.push_back({.scheme = Scheme::Mxfp, .storage = type});
  }
  for (const ElementType type :
       {Int8, UInt8, Int4, UInt4, Int2, UInt2, Int16, UInt16, Int32, UInt32}) {
    const bool is_signed = find_info(type)->category == TypeCategory::Signed;
    for (int way = 0; way < (is_signed ? 3 : 2); ++way) {
      QuantizeSpec spec{.storage = type, .symmetric = way != 0, .full_range = way == 2};
      for (const ElementType scale_type : {Float16, BFloat16, Float32}) {
        spec.scale_type = scale_type;
        if (find_info(type)->bits <= 8) specs.push_back(spec);
      }
      for (const Scheme scheme : {Scheme::PerTensorAffine, Scheme::PerChannelAffine}) {
        spec.scheme = scheme;
        specs.push_back(spec);
      }
    }
  }
  return specs;
}

std::string label(const QuantizeSpec& spec, const Shape& shape) {
  return cat(name(spec.scheme), " ", name(spec.storage_type()), " ", shape, " axis ", spec.axis,
             " block ", spec.block_size, " ", name(spec.scale_type),
             spec.symmetric ? "" : " asymmetric", spec.full_range ? " full range" : "");
}

void set_element(const Tensor& tensor, std::size_t buffer, ElementType type, std::size_t at,
                 double value) {
  store_element(tensor.buffers[buffer].writable_bytes().data(), static_cast<std::int64_t>(at),
                find_info(type)->bits, *encode_element(type, value));
}

class FastQuantization : public FastPaths {
 protected:
  // Runs of values that share a binade. Those of few bits make ties, and some runs are all zero.
  Tensor values(ElementType type, const Shape& shape, const QuantizeSpec& spec, int least,
                int most) {
    const bool negatives = !spec.symmetric || spec.scheme == Scheme::Nf4 ||
                           find_info(spec.storage_type())->category != TypeCategory::Unsigned;
    Tensor tensor = noise(*DescriptorBuilder(type, shape).build());
    int exponent = 0;
    std::size_t steps = 0;
    for (std::size_t i = 0; i < *element_count(shape); ++i) {
      if (i % 32 == 0) {
        exponent = least + static_cast<int>(below(static_cast<std::size_t>(most - least) + 1));
        steps = std::array<std::size_t, 8>{0, 14, 16, 30, 254, 256, 1 << 24, 1 << 24}[below(8)];
      }
      const std::size_t step = i % 32 == 7 ? steps : below(steps + 1);
      const double value =
          std::ldexp(static_cast<double>(step), exponent - static_cast<int>(std::bit_width(steps)));
      set_element(tensor, 0, type, i, (negatives || step == 0) && below(2) == 0 ? -value : value);
    }
    return tensor;
  }

  // Any codes at all, with scales from the whole of their type and zero points beyond the codes.
  Tensor scrambled(const Tensor& like) {
    Tensor tensor = noise(like.descriptor);
    // float32 would not hold the differences of larger ones from their zero points.
    if (find_info(like.descriptor.type)->bits == 32) tensor.buffers[0] = like.buffers[0];
    const std::optional<ParameterArrays> arrays = parameter_arrays(*like.descriptor.scheme());
    if (!arrays) return tensor;
    const std::uint32_t width = find_info(arrays->scale_type)->bits;
    for (std::size_t i = 0; i < tensor.buffers[1].size() * 8 / width; ++i) {
      const ElementBits bits =
          load_element({tensor.buffers[1].bytes().data(), static_cast<std::int64_t>(i)}, width);
      if (!std::isfinite(to_double(decode_element(arrays->scale_type, bits))) || bits.low == 0) {
        set_element(tensor, 1, arrays->scale_type, i, 1);
      }
      if (arrays->zero_point_buffer)
        set_element(tensor, 2, Int32, i, static_cast<double>(below(2001)) - 1000);
    }
    return tensor;
  }

  void expect_fast_quantize(const Tensor& tensor, const QuantizeSpec& spec, Tensor& codes) {
    const Result<Tensor> expected = plain_quantize(tensor, spec, {});
    expect_fast(expected,
                [&](const kernels::Execution& how) { return fast_quantize(tensor, spec, how); });
    if (expected) codes = *expected;
  }

  void expect_fast_dequantize(const Tensor& codes, ElementType type) {
    expect_fast_convert(codes, type, RowMajor{});
  }

  void expect_both_ways(const QuantizeSpec& spec, const Shape& shape, ElementType type = Float32) {
    SCOPED_TRACE(label(spec, shape));
    const bool halves =
        type == Float16 || (spec.scheme == Scheme::PerBlockAffine && spec.scale_type == Float16);
    Tensor codes;
    ASSERT_NO_FATAL_FAILURE(expect_fast_quantize(
        values(type, shape, spec, halves ? -26 : -150, halves ? 14 : 124), spec, codes));
    expect_fast_dequantize(scrambled(codes), type);
  }
};

TEST_F(FastQuantization, EverySchemeAndStorageType) {
  for (QuantizeSpec spec : every_spec()) {
    spec.axis = 1;
    expect_both_ways(spec, {11, 64});
    spec.axis = 0;
    expect_both_ways(spec, {32, 35});
  }
}

TEST_F(FastQuantization, OddSizesPartialBlocksAndEveryAxis) {
  const std::vector<QuantizeSpec> specs = every_spec();
  for (int round = 0; round < 300; ++round) {
    QuantizeSpec spec = round % 4 == 0 ? specs[below(8)] : specs[below(specs.size())];
    const std::uint32_t least = spec.scheme == Scheme::Mxfp  ? 16
                                : spec.scheme == Scheme::Nf4 ? 8
                                                             : 4;
    spec.block_size = least << below(4);
    Shape shape(1 + below(3));
    for (std::uint64_t& extent : shape) extent = 1 + below(shape.size() == 2 ? 40 : 5);
    spec.axis = static_cast<std::uint32_t>(below(shape.size()));
    shape[spec.axis] = spec.block_size * (1 + below(2));
    if (spec.scheme != Scheme::Mxfp && below(3) != 0) shape[spec.axis] += below(spec.block_size);
    if (*element_count(shape) > 1500) continue;
    expect_both_ways(spec, shape, std::array{Float32, Float32, Float16, BFloat16}[below(4)]);
  }
}

TEST_F(FastQuantization, FromAnyRealTypeAndBetweenAnyDenseLayouts) {
  const std::vector<QuantizeSpec> specs = every_spec();
  for (int round = 0; round < 150; ++round) {
    QuantizeSpec spec = round % 4 == 0 ? specs[below(8)] : specs[below(specs.size())];
    Shape shape(1 + below(3));
    for (std::uint64_t& extent : shape) extent = 1 + below(shape.size() == 2 ? 36 : 4);
    spec.axis = static_cast<std::uint32_t>(below(shape.size()));
    spec.block_size = 16U << below(2);
    shape[spec.axis] =
        spec.block_size * (1 + below(2)) + (spec.scheme == Scheme::Mxfp ? 0 : below(2) * 5);
    spec.layout = some_layout(shape);
    const ElementTypeInfo& type = some_type();
    if (type.category == TypeCategory::Complex || type.type == Float8E8M0) continue;
    SCOPED_TRACE(cat(label(spec, shape), " from ", type.name));
    const Tensor real = *convert(values(Float32, shape, spec, 0, 9), type.type, some_layout(shape));
    Tensor codes;
    ASSERT_NO_FATAL_FAILURE(expect_fast_quantize(real, spec, codes));
    expect_fast_convert(codes, some_type().bits > 8 ? Float32 : Int8, some_layout(shape));
    expect_fast_convert(codes, std::nullopt, some_layout(shape));
    if (round % 3 == 0) expect_fast_quantize(Tensor(codes), spec, codes);
  }
}

TEST_F(FastQuantization, MoreThanOneStrip) {
  expect_both_ways({.storage = Int4, .block_size = 2, .symmetric = false}, {8263});
  expect_both_ways({.storage = Int8, .axis = 1, .block_size = 8}, {2, 4133});
  expect_both_ways({.storage = Int8, .block_size = 8192}, {8192 + 45});
  expect_both_ways({.storage = UInt2, .axis = 1, .block_size = 2, .symmetric = false}, {3, 38, 77});
  expect_both_ways({.scheme = Scheme::Mxfp, .storage = Float6E2M3}, {32 * 259});
  expect_both_ways({.scheme = Scheme::PerChannelAffine, .axis = 1, .symmetric = false}, {2, 4133});
  expect_both_ways({.scheme = Scheme::PerTensorAffine, .storage = Int2, .symmetric = false},
                   {8263});
  expect_both_ways({.scheme = Scheme::PerTensorAffine}, {});
}

// Other writers leave no room for the rest of a partial block, and put both arrays in one buffer.
TEST_F(FastQuantization, PartialBlocksWithoutPaddingAndSharedParameterBuffers) {
  for (const std::uint64_t extent : {37, 70, 104}) {
    const Tensor apart = scrambled({*DescriptorBuilder(Int4, {5, extent})
                                         .quantization(PerBlockAffine{1, 32, 1, 2, Float16})
                                         .build()});
    expect_fast_dequantize(apart, Float32);

    Bytes both(apart.buffers[1].bytes().begin(), apart.buffers[1].bytes().end());
    both.insert(both.end(), apart.buffers[2].bytes().begin(), apart.buffers[2].bytes().end());
    Descriptor descriptor = *DescriptorBuilder(Int4, {5, extent})
                                 .quantization(PerBlockAffine{1, 32, 1, 1, Float16})
                                 .build();
    descriptor.byte_offset = 3;
    descriptor.buffers[0].byte_size += 3;
    const Tensor shared{descriptor, {noise(apart.buffers[0].size() + 3), Buffer::borrow(both)}};
    expect_fast_dequantize(shared, Float32);
  }
}

// NaNs, infinities and negative zeros among the codes, and results that overflow or are subnormal.
TEST_F(FastQuantization, EveryMxfpCodeToEveryType) {
  const std::array exponents = {-126, -120, -24, -17, 0, 7, 13, 127};
  for (const ElementType storage :
       {Float8E4M3, Float8E5M2, Float4E2M1, Float6E2M3, Float6E3M2, Int8, Int4}) {
    const std::uint32_t width = find_info(storage)->bits;
    const Tensor codes = noise(
        *DescriptorBuilder(storage, {exponents.size(), 256}).quantization(Mxfp{1, 256}).build());
    for (std::size_t i = 0; i < exponents.size() * 256; ++i) {
      store_element(codes.buffers[0].writable_bytes().data(), static_cast<std::int64_t>(i), width,
                    {i % (1U << width)});
      if (i % 256 == 0)
        set_element(codes, 1, Float8E8M0, i / 256, std::ldexp(1.0, exponents[i / 256]));
    }
    SCOPED_TRACE(name(storage));
    for (const ElementType type : {Float32, Float16, BFloat16, Float64})
      expect_fast_dequantize(codes, type);
  }
}

TEST_F(FastQuantization, ValuesAtAndBesideEveryNf4Midpoint) {
  const Tensor tensor = noise(*DescriptorBuilder(Float32, {64}).build());
  for (std::size_t i = 0; i < 64; ++i) {
    const float midpoint = i < 60 ? (kNf4Levels[i / 4] + kNf4Levels[i / 4 + 1]) / 2 : 0;
    const float value =
        std::nextafter(midpoint, std::array{-1.0F, midpoint, 1.0F, midpoint}[i % 4]);
    set_element(tensor, 0, Float32, i, i == 63 ? 1 : value);
  }
  Tensor codes;
  expect_fast_quantize(tensor, {.scheme = Scheme::Nf4, .storage = UInt4, .block_size = 64}, codes);
}

// Short scales are not divided by, so every one of their significands is tried, with either sign.
TEST_F(FastQuantization, ValuesAtAndBesideTiesUnderEveryFloat16Scale) {
  const Tensor tensor = noise(*DescriptorBuilder(Float32, {1024 * 32}).build());
  for (std::size_t i = 0; i < 1024 * 32; ++i) {
    const std::size_t block = i / 32;
    const float scale = std::ldexp(static_cast<float>(1024 + block), block % 2 == 0 ? -20 : 2);
    const float tie = (static_cast<float>(below(254)) - 126.5F) * scale;
    const float near = std::nextafter(tie, std::array{-kInfinity, tie, kInfinity}[i % 3]);
    const float extreme = block % 3 == 0 ? 128 * scale : -128 * scale;
    set_element(tensor, 0, Float32, i, i % 32 == 0 ? extreme : near);
  }
  Tensor codes;
  for (const ElementType scale_type : {Float16, BFloat16}) {
    expect_fast_quantize(tensor, {.scale_type = scale_type, .full_range = true}, codes);
  }
}

// Too few binades for a scale to be extreme, which would leave a whole piece to the divider.
TEST_F(FastQuantization, EverySchemeAndStorageTypeWithOrdinaryScales) {
  for (const QuantizeSpec& spec : every_spec()) {
    SCOPED_TRACE(label(spec, {}));
    const Tensor tensor = values(Float32, {9 * 64}, spec, -8, 8);
    for (std::size_t i = 0; i < 9 * 64; i += 32) {
      set_element(tensor, 0, Float32, i, 1);
      set_element(tensor, 0, Float32, i + 1, -0.0);
      set_element(tensor, 0, Float32, i + 2, 0x1p-140);
    }
    Tensor codes;
    expect_fast_quantize(tensor, spec, codes);
  }
}

TEST_F(FastQuantization, UnusualValuesGiveThePlainPathsResultOrError) {
  const std::vector<QuantizeSpec> specs = every_spec();
  const std::array unusual = {kNan, -kNan, kInfinity, -kInfinity, 0x1.FFFFFEp127F, -0x1.FFFFFEp127F,
                              1e9F, -1.0F};
  int errors = 0;
  for (std::size_t i = 0; i < 4 * specs.size(); ++i) {
    const QuantizeSpec& spec = specs[i / 4];
    const ElementType type = std::array{Float32, Float32, Float16, BFloat16}[i % 4];
    const Tensor tensor = values(type, {spec.scheme == Scheme::Mxfp ? 64U : 43U}, spec, 0, 3);
    set_element(tensor, 0, type, below(43), unusual[below(unusual.size())]);
    SCOPED_TRACE(label(spec, {}));
    errors +=
        !expect_same([&](const ViewOptions& options) { return quantize(tensor, spec, options); });
  }
  EXPECT_GT(errors, 100);
}

TEST_F(FastQuantization, UnusualParametersGiveThePlainPathsResultOrError) {
  const auto check = [&](const Tensor& codes, Mode mode = Mode::Strict) {
    return cited(expect_same(
        [&](const ViewOptions& options) { return dequantize(codes, Float32, RowMajor{}, options); },
        {.mode = mode}));
  };
  for (const ElementType type : {Float16, BFloat16, Float32}) {
    const Tensor like{
        *DescriptorBuilder(Int8, {352}).quantization(PerBlockAffine{0, 32, 1, 2, type}).build()};
    for (const float scale : {kNan, -kNan, kInfinity, -0.0F}) {
      const Tensor codes = scrambled(like);
      set_element(codes, 1, type, below(11), scale);
      codes.buffers[1].writable_bytes()[0] |= 1;
      EXPECT_EQ(check(codes), "ok");
    }
    for (const double zero_point : {-0x1p31, 0x1p31 - 1, 0x1p24 + 1, 0x1p23 - 1}) {
      const Tensor codes = scrambled(like);
      set_element(codes, 2, Int32, below(11), zero_point);
      EXPECT_EQ(check(codes), "ok");
    }
  }
  for (const int reserved : {0x00, 0xFF}) {
    for (const std::size_t block : {2, 10}) {
      const Tensor codes =
          scrambled({*DescriptorBuilder(Float4E2M1, {352}).quantization(Mxfp{}).build()});
      codes.buffers[1].writable_bytes()[block] = static_cast<std::uint8_t>(reserved);
      EXPECT_EQ(check(codes), "mxfp.scale-values");
      EXPECT_EQ(check(codes, Mode::Permissive), "ok");
    }
  }
}

TEST_F(FastQuantization, MemoryLimitsAreThePlainPaths) {
  const Tensor tensor = values(Float32, {64}, {}, 0, 3);
  const Tensor codes = *quantize(tensor, {});
  // Two groups take 16 bytes each while they are chosen, and 4 each once stored.
  for (const std::uint64_t short_by : {0, 1}) {
    EXPECT_EQ(expect_same([&](const ViewOptions& options) { return quantize(tensor, {}, options); },
                          {.memory_limit = 32 + 64 + 8 - short_by})
                  .ok(),
              short_by == 0);
    EXPECT_EQ(expect_same(
                  [&](const ViewOptions& options) {
                    return dequantize(codes, Float32, RowMajor{}, options);
                  },
                  {.memory_limit = 256 - short_by})
                  .ok(),
              short_by == 0);
  }
}

}  // namespace
}  // namespace hurray::test
