#include "hurray/core/checked.hpp"
#include "hurray/core/packing.hpp"
#include "hurray/core/shape.hpp"
#include "support/support.hpp"

namespace hurray {
namespace {

Bytes packed(std::uint32_t width, std::initializer_list<std::uint64_t> elements) {
  Bytes bytes(*packed_size(elements.size(), width).size(""));
  std::int64_t offset = 0;
  for (const std::uint64_t element : elements)
    store_element(bytes.data(), offset++, width, {element});
  return bytes;
}

TEST(Checked, OverflowsJustPastEitherEnd) {
  const auto value = [](Checked formula) {
    const Result<std::int64_t> result = formula.get("it");
    return result ? cat(*result) : "overflow";
  };
  EXPECT_EQ(value(Checked(INT64_MAX - 1) + 1), "9223372036854775807");
  EXPECT_EQ(value(Checked(INT64_MAX) + 1), "overflow");
  EXPECT_EQ(value(Checked(-INT64_MAX) + -1), "-9223372036854775808");
  EXPECT_EQ(value(Checked(INT64_MIN) + -1), "overflow");
  EXPECT_EQ(value(Checked(-1) - INT64_MIN), "9223372036854775807");
  EXPECT_EQ(value(Checked(0) - INT64_MIN), "overflow");
  EXPECT_EQ(value(Checked(-2) - INT64_MAX), "overflow");
  EXPECT_EQ(value(Checked(-3037000499) * 3037000499), "-9223372030926249001");
  EXPECT_EQ(value(Checked(3037000500) * 3037000500), "overflow");
  EXPECT_EQ(value(Checked(INT64_MIN) * -1), "overflow");
  EXPECT_EQ(value(Checked(INT64_MIN) * 0), "0");
  EXPECT_EQ(value(Checked(std::uint64_t{1} << 63) * 0), "overflow");
}

TEST(Packing, GivesTheSpecificationsExamples) {
  EXPECT_EQ(packed(1, {1, 0, 1, 1, 0}), (Bytes{0x0D}));
  EXPECT_EQ(packed(2, {3, 1, 2}), (Bytes{0x27}));
  EXPECT_EQ(packed(4, {5, 12, 3}), (Bytes{0xC5, 0x03}));
  EXPECT_EQ(packed(6, {1, 2, 4, 8}), (Bytes{0x81, 0x40, 0x20}));
}

TEST(Packing, WideElementsAreLittleEndianOnAnyHost) {
  EXPECT_EQ(packed(24, {0x010203, 0xA0B0C0}), (Bytes{3, 2, 1, 0xC0, 0xB0, 0xA0}));
  EXPECT_EQ(load_le<std::uint32_t>(Bytes{1, 2, 3, 4}.data()), 0x04030201U);
}

TEST(Packing, StoringLeavesNeighboursAlone) {
  Bytes bytes(3, 0xFF);
  store_element(bytes.data(), 1, 6, {0});
  EXPECT_EQ(bytes, (Bytes{0x3F, 0xF0, 0xFF}));
}

TEST(Packing, NegativeOffsetsRoundDown) {
  const Bytes bytes = {0xA5, 0x3C};
  EXPECT_EQ(load_element({bytes.data() + 1, -1}, 4).low, 0xAU);
  EXPECT_EQ(load_element({bytes.data() + 1, -2}, 4).low, 0x5U);
}

TEST(Packing, SixBitWritersGiveWholeGroups) { EXPECT_EQ(*packed_size(5, 6).size(""), 6U); }

TEST(Checked, RemembersAnOverflowAnywhereInAFormula) {
  EXPECT_EQ(*(Checked(INT64_MAX - 1) + 1).get("x"), INT64_MAX);
  EXPECT_EQ(test::cited((Checked(INT64_MAX) + 1 - 5).get("x")), "shape.size-overflow");
  EXPECT_EQ(test::cited((Checked(1) * (std::uint64_t{1} << 63)).get("x")), "shape.size-overflow");
  EXPECT_EQ(*element_count({std::uint64_t{1} << 40, std::uint64_t{1} << 40, 0}), 0U);
}

TEST(SmallVector, AssignsBetweenShortAndLongOnes) {
  using Small = SmallVector<std::size_t, 2>;
  for (std::size_t had = 0; had < 6; ++had) {
    for (std::size_t count = 0; count < 6; ++count) {
      Small source(7, 1);
      source.resize(count);  // Still on the heap.
      Small copied(had, 9);
      Small moved(had, 9);
      copied = source;
      moved = std::move(source);
      source = {5, 6, 7};
      copied.push_back(1);
      moved.push_back(1);
      EXPECT_EQ(std::vector(copied.begin(), copied.end()), std::vector<std::size_t>(count + 1, 1));
      EXPECT_EQ(moved, copied);
    }
  }
}

TEST(SmallVector, KeepsItsElementsAcrossTheInlineLimit) {
  SmallVector<int, 2> values = {1, 2};
  values.push_back(3);
  const SmallVector<int, 2> copy = values;
  values[0] = 9;
  values.resize(2);
  EXPECT_EQ(values, (SmallVector<int, 2>{9, 2}));
  EXPECT_EQ(copy, (SmallVector<int, 2>{1, 2, 3}));
}

TEST(Text, PrintableEscapesWhatCouldMoveATerminal) {
  EXPECT_EQ(printable("a\x1B[2J\n\\"), "a\\x1B[2J\\x0A\\\\");
  EXPECT_EQ(printable("权重\xC2\x9B\xFF"), "权重\\u009B\\xFF");
}

TEST(Text, Utf8IsCheckedStrictly) {
  EXPECT_TRUE(is_utf8("Ж\xF4\x8F\xBF\xBF"));
  for (const char* bad : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\x80"}) {
    EXPECT_FALSE(is_utf8(bad)) << printable(bad);
  }
  for (std::size_t size = 1; size < 35; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      EXPECT_FALSE(is_utf8(std::string(size, 'a').replace(at, 1, "\x80"))) << at << " of " << size;
      EXPECT_TRUE(is_utf8(std::string(size, 'a').replace(at, 1, "Ж"))) << at << " of " << size;
    }
  }
}

}  // namespace
}  // namespace hurray
