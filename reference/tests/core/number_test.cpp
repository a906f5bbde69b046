#include "hurray/core/number.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "support/support.hpp"

namespace hurray {
namespace {

using enum ElementType;
constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::uint64_t code(ElementType type, const Number& value) {
  return encode_element(type, value)->low;
}
double value(ElementType type, std::uint64_t bits) {
  return to_double(decode_element(type, {bits}));
}

TEST(Number, Float4HasTheOcpValues) {
  const std::array<double, 8> values = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (std::uint64_t bits = 0; bits < 8; ++bits) {
    EXPECT_EQ(value(Float4E2M1, bits), values[bits]);
    EXPECT_EQ(value(Float4E2M1, bits | 8), -values[bits]);
  }
}

// Between any two neighbours: each encodes as itself, anything nearer to one gives that one, and
// the midpoint gives the even code.
TEST(Number, SmallFloatsRoundToNearestEven) {
  for (const auto& [type, largest] : {std::pair{Float4E2M1, 0x7U},
                                      {Float6E2M3, 0x1F},
                                      {Float6E3M2, 0x1F},
                                      {Float8E4M3, 0x7E},
                                      {Float8E5M2, 0x7B},
                                      {Float16, 0x7BFF},
                                      {BFloat16, 0x7F7F}}) {
    const std::uint64_t sign = 1U << (find_info(type)->bits - 1);
    for (std::uint64_t low = 0; low < largest; ++low) {
      const double middle = (value(type, low) + value(type, low + 1)) / 2;
      ASSERT_EQ(code(type, value(type, low)), low) << name(type);
      ASSERT_EQ(code(type, -value(type, low)), low | sign) << name(type);
      ASSERT_EQ(code(type, std::nextafter(middle, 0)), low) << name(type);
      ASSERT_EQ(code(type, std::nextafter(middle, kInf)), low + 1) << name(type);
      ASSERT_EQ(code(type, middle), low + low % 2) << name(type);
    }
  }
}

TEST(Number, Float32AndFloat64AgreeWithTheCompiler) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto any = std::bit_cast<double>(random());
    if (!std::isfinite(any)) continue;
    ASSERT_EQ(code(Float64, any), std::bit_cast<std::uint64_t>(any));
    ASSERT_EQ(value(Float64, std::bit_cast<std::uint64_t>(any)), any);
    ASSERT_EQ(to_double(decode_element(Float128, *encode_element(Float128, any))), any);
    const double small = std::ldexp(any, static_cast<int>(random() % 280) - 155 - std::ilogb(any));
    ASSERT_EQ(code(Float32, small), std::bit_cast<std::uint32_t>(static_cast<float>(small)));
  }
}

TEST(Number, TypesWithoutInfinitySaturate) {
  for (const double large : {464.0, 465.0, 1000.0, kInf})
    EXPECT_EQ(value(Float8E4M3, code(Float8E4M3, large)), 448);
  EXPECT_EQ(value(Float4E2M1, code(Float4E2M1, -100.0)), -6);
  EXPECT_EQ(value(Float6E2M3, code(Float6E2M3, 100.0)), 7.5);
  EXPECT_EQ(value(Float6E3M2, code(Float6E3M2, kInf)), 28);
  EXPECT_EQ(code(Float8E8M0, 1e300), 0xFEU);
  EXPECT_EQ(code(Float8E8M0, 1e-300), 0x01U);
}

TEST(Number, TypesWithInfinityOverflowToIt) {
  EXPECT_EQ(code(Float16, 65519.0), 0x7BFFU);
  EXPECT_EQ(code(Float16, 65520.0), 0x7C00U);
  EXPECT_EQ(code(Float8E5M2, -1e9), 0xFCU);
  EXPECT_EQ(code(Float32, 1e300), 0x7F800000U);
}

TEST(Number, IntegersRoundToEvenAndSaturate) {
  EXPECT_EQ(code(Int8, 2.5), 2U);
  EXPECT_EQ(code(Int8, -3.5), 0xFCU);
  EXPECT_EQ(code(Int4, -100.0), 0x8U);
  EXPECT_EQ(code(Int2, std::uint64_t{9}), 0x1U);
  EXPECT_EQ(code(UInt4, std::int64_t{-1}), 0U);
  EXPECT_EQ(code(UInt64, kInf), UINT64_MAX);
  EXPECT_EQ(code(Int64, 0x1p63), std::uint64_t{INT64_MAX});
  EXPECT_EQ(code(Int64, std::int64_t{INT64_MIN}), std::uint64_t{1} << 63);
  EXPECT_EQ(code(Bool, -0.25), 1U);
}

TEST(Number, LargeIntegersAreRoundedOnce) {
  // Just above the midpoint of two float32s; through a double it would land on the midpoint.
  const std::uint64_t above_tie = (std::uint64_t{1} << 60) + (std::uint64_t{1} << 36) + 1;
  EXPECT_EQ(value(Float32, code(Float32, above_tie)), 0x1p60 + 0x1p37);
}

TEST(Number, WhatATypeCannotHoldIsAnError) {
  for (const ElementType type : {Int8, Bool, Float4E2M1, Float6E3M2, Float8E8M0}) {
    EXPECT_EQ(test::kind(encode_element(type, kNan)), "InvalidValue") << name(type);
  }
  EXPECT_EQ(test::kind(encode_element(Float8E8M0, 0.0)), "InvalidValue");
  EXPECT_EQ(test::kind(encode_element(Float32, Complex{1, 2})), "InvalidValue");
  EXPECT_EQ(test::kind(encode_element(ElementType{0xF0}, 1.0)), "Unsupported");
  EXPECT_EQ(code(Float8E4M3, kNan), 0x7FU);
  EXPECT_EQ(code(Float16, kNan), 0x7E00U);
}

TEST(Number, Float128) {
  EXPECT_EQ(*encode_element(Float128, -2.5), (ElementBits{0, 0xC000400000000000}));
  EXPECT_EQ(*encode_element(Float128, UINT64_MAX),
            (ElementBits{0xFFFE000000000000, 0x403EFFFFFFFFFFFF}));
  const auto wide = [](std::uint64_t low, std::uint64_t high) {
    return to_double(decode_element(Float128, {low, high}));
  };
  EXPECT_EQ(wide(std::uint64_t{1} << 59, 0x3FFF000000000000), 1.0);  // A tie, to even.
  EXPECT_EQ(wide((std::uint64_t{1} << 59) + 1, 0x3FFF000000000000), 1 + 0x1p-52);
  EXPECT_EQ(wide(0, 0x7FFE000000000000), kInf);
  EXPECT_EQ(wide(0, 0x3BCC000000000000), 0.0);  // 2^-1075, a tie.
  EXPECT_EQ(wide(1, 0x3BCC000000000000), 0x1p-1074);
  EXPECT_TRUE(std::isnan(wide(1, 0x7FFF000000000000)));
}

TEST(Number, ComplexHasItsRealPartFirst) {
  EXPECT_EQ(code(Complex64, Complex{1, -2}), 0xC00000003F800000U);
  EXPECT_EQ(decode_element(Complex128, {0x3FF0000000000000, 0xC000000000000000}),
            Number(Complex{1, -2}));
}

}  // namespace
}  // namespace hurray
