#include "hurray/descriptor/descriptor.hpp"

#include <limits>

#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "support/support.hpp"

namespace hurray {
namespace {

using enum ElementType;
const DescriptorOptions kPermissive{.mode = Mode::Permissive};

// The worked example of metadata.md: float32 [3, 4], with a buffer of 192 bytes.
Bytes example() {
  return test::from_hex(
      "48525259 01 00 3d000000 00000000 03 01 02000000 0300000000000000 0400000000000000"
      "0000000000000000 01 c000000000000000 40000000 00 000000");
}

Bytes edited(Bytes bytes, std::size_t offset, std::uint8_t value) {
  bytes[offset] = value;
  return bytes;
}

Bytes extended(Bytes bytes, std::string_view hex) {
  for (const std::uint8_t byte : test::from_hex(hex)) bytes.push_back(byte);
  return edited(bytes, 6, static_cast<std::uint8_t>(bytes.size()));
}

// The example as int8, with a quantization payload.
Bytes quantized(std::string_view payload) {
  const auto length = static_cast<std::uint8_t>(test::from_hex(payload).size());
  const Bytes flagged = edited(edited(example(), 10, 1), 14, 0x10);
  return edited(extended(flagged, cat("00000000", payload)), 61, length);
}

TEST(Descriptor, TheWorkedExample) {
  const Result<Descriptor> built = DescriptorBuilder(Float32, {3, 4}).buffer({192}).build();
  EXPECT_EQ(*encode(*built), example());
  EXPECT_EQ(*decode_descriptor(example()), *built);
  EXPECT_EQ(*peek_descriptor_length(ByteSpan(example()).first(10)), 61U);
}

TEST(Descriptor, AnErrorSaysWhatWhereAndWhy) {
  const Error error = decode_descriptor(edited(example(), 53, 32), {}, nullptr, 1000).error();
  EXPECT_EQ(error.kind(), ErrorKind::InvalidAlignment);
  EXPECT_EQ(error.clause().id, "handle.alignment-minimum");
  EXPECT_EQ(error.offset(), 1053U);
  EXPECT_EQ(error.expected(), "at least 64");
  EXPECT_EQ(error.actual(), "32");
  EXPECT_EQ(error.to_string(),
            "invalid alignment: buffer[0].alignment is 32, expected at least 64 (at byte 1053) "
            "[handle.alignment-minimum]");
}

TEST(Descriptor, HasTheKindsThatUsersOfTheRustApiKnow) {
  const Bytes head = *encode({.shape = {2}, .layout = Composite{}});
  const Bytes whole = example();
  struct Row {
    Bytes bytes;
    const char* kind;
    std::uint64_t offset;
  };
  for (const auto& [bytes, kind, offset] : {
           Row{edited(whole, 3, 'X'), "InvalidMagic", 0},
           Row{edited(whole, 4, 2), "UnsupportedDescriptorVersion", 4},
           Row{edited(whole, 6, 19), "DescriptorTooShort", 6},
           Row{Bytes(whole.begin(), whole.begin() + 50), "DescriptorTruncated", 45},
           Row{edited(whole, 10, 0x20), "ReservedDescriptorFlagBitsSet", 10},
           Row{extended(whole, "00"), "DescriptorLengthMismatch", 6},
           Row{edited(edited(whole, 44, 0), 6, 45), "EmptyBufferTable", 44},
           Row{extended(edited(head, 44, 1), "0000000000000000 40000000 00000000"),
               "CompositeHeadHasBuffers", 44},
           Row{edited(head, 28, 8), "CompositeHeadHasByteOffset", 28},
           Row{extended(edited(head, 10, 1), "10000000 01010000 0000803f 00000000 00000000"),
               "CompositeHeadHasQuantization", 10},
           Row{edited(whole, 14, 0xF0), "ExtensionTypeFlagMismatch", 10},
           Row{edited(whole, 16, 65), "InvalidShape", 16},
           Row{edited(whole, 15, 0x30), "InvalidLayout", 15},
           Row{quantized("01010000 00000000 00000000 00000000"), "InvalidQuantization", 69},
       }) {
    const Result<Descriptor> result = decode_descriptor(bytes);
    ASSERT_EQ(test::kind(result), kind);
    EXPECT_EQ(result.error().offset(), offset) << kind;
  }
}

TEST(Descriptor, ANewerMinorVersionIsKeptWhole) {
  const Bytes newer = extended(edited(example(), 5, 7), "aabbcc");
  const Result<Descriptor> descriptor = decode_descriptor(newer);
  EXPECT_EQ(descriptor->trailing, (Bytes{0xAA, 0xBB, 0xCC}));
  EXPECT_EQ(*encode(*descriptor), newer);
}

TEST(Descriptor, ANewerMinorVersionExcusesNoUnknownFeature) {
  const Bytes newer = edited(example(), 5, 1);
  EXPECT_EQ(test::cited(decode_descriptor(edited(newer, 11, 1))), "flags.reserved");
  EXPECT_EQ(test::cited(decode_descriptor(edited(newer, 14, 0x05))), "type.unknown-tag");
  EXPECT_EQ(test::cited(decode_descriptor(edited(newer, 15, 0x0C))), "layout.unknown-tag");
}

TEST(Descriptor, QuantizationPaddingIsKept) {
  const Bytes padded = quantized("01010000 0000003f 03000000 00000000 00ff");
  const Result<Descriptor> descriptor = decode_descriptor(padded);
  EXPECT_EQ(*descriptor->scheme(), Quantization(PerTensorAffine{0.5F, 3}));
  EXPECT_EQ(*encode(*descriptor), padded);
}

TEST(Descriptor, PermissiveModeCarriesWhatItCannotInterpret) {
  for (const auto& [bytes, refusal] : {
           std::pair{edited(example(), 14, 0x47), "type.opaque-data"},
           {edited(example(), 15, 0x30), "layout.opaque-data"},
           {quantized("42010000 1234"), "quant.opaque-data"},
           {quantized("01010000 00000000 00000000 00000000"), "quant.opaque-data"},
           {quantized("0101"), "quant.opaque-data"},
       }) {
    EXPECT_FALSE(decode_descriptor(bytes).ok());
    const Result<Descriptor> descriptor = decode_descriptor(bytes, kPermissive);
    ASSERT_OK(descriptor);
    EXPECT_EQ(descriptor->shape, (Shape{3, 4}));
    EXPECT_EQ(*encode(*descriptor, kPermissive), bytes);
    EXPECT_FALSE(encode(*descriptor).ok());
    EXPECT_EQ(test::cited(validate_extents(*descriptor)), refusal);
  }
}

TEST(Descriptor, PermissiveModeFindsTheBufferTableUnderAnUnknownScheme) {
  const Result<Descriptor> descriptor = decode_descriptor(quantized("f0010000 99"), kPermissive);
  EXPECT_EQ(descriptor->buffers, (BufferTable{{192}}));
  EXPECT_EQ(descriptor->quantization->payload(), test::from_hex("f0010000 99"));
}

TEST(Descriptor, PermissiveModeStillRejectsInvalidTags) {
  EXPECT_EQ(test::cited(decode_descriptor(edited(example(), 14, 0xFF), kPermissive)),
            "type.invalid-tag");
  EXPECT_EQ(test::cited(decode_descriptor(edited(example(), 15, 0x00), kPermissive)),
            "layout.invalid-tag");
  EXPECT_EQ(test::cited(decode_descriptor(quantized("ff010000"), kPermissive)),
            "quant.invalid-scheme");
}

TEST(Descriptor, StrictModeTakesAPrivateLayoutThatItIsToldOf) {
  const Descriptor own =
      *DescriptorBuilder(Int8, {2}).layout(PrivateLayout{.id = 7, .data = {1}}).buffer({2}).build();
  const Bytes bytes = *encode(own, {.known_private_layouts = {7}});
  EXPECT_EQ(*decode_descriptor(bytes, {.known_private_layouts = {7}}), own);
  EXPECT_EQ(test::cited(decode_descriptor(bytes, {.known_private_layouts = {8}})),
            "layout.private-unknown");
}

TEST(Descriptor, StatisticsCompareBitForBit) {
  const Statistics nan{.value_mean = std::numeric_limits<double>::quiet_NaN()};
  EXPECT_EQ(nan, nan);
  EXPECT_NE(Statistics{.value_min = -0.0}, Statistics{.value_min = 0.0});
}

TEST(Descriptor, AListenerHearsEveryByteOnce) {
  struct Recorder : Listener {
    Bytes heard;
    void on_field(const Field& field) override {
      EXPECT_EQ(field.offset, heard.size()) << field.name;
      heard.insert(heard.end(), field.bytes.begin(), field.bytes.end());
    }
  };
  for (const Bytes& bytes :
       {extended(edited(example(), 5, 1), "01"), edited(example(), 15, 0x30),
        edited(example(), 59, 1), quantized("01010000 0000"), quantized("42010000 12")}) {
    Recorder recorder;
    EXPECT_OK(decode_descriptor(bytes, kPermissive, &recorder));
    EXPECT_EQ(recorder.heard, bytes);
  }
}

TEST(Builder, SizesTheBufferTableAndDerivesTheFlags) {
  // The worked example of per-channel-affine.md.
  const Result<Descriptor> descriptor = DescriptorBuilder(Int8, {768, 1024})
                                            .quantization(PerChannelAffine{0, 1, 2})
                                            .statistics({})
                                            .build();
  EXPECT_EQ(descriptor->buffers, (BufferTable{{786432}, {3072}, {3072}}));
  EXPECT_EQ(descriptor->flags(), 0x09U);
  EXPECT_EQ(descriptor->quantization->payload(),
            test::from_hex("02010000 00000000 01000000 02000000 03000000"));
}

TEST(Builder, RefusesWhatWeDoNotWrite) {
  const auto build = [](Shape shape, Layout layout) {
    return test::cited(DescriptorBuilder(Int8, std::move(shape)).layout(std::move(layout)).build());
  };
  EXPECT_EQ(build({2, 8}, Morton{{1, 3}}), "morton.writable");
  EXPECT_EQ(build({4, 4}, Tiled{{{{2, 2}, LayoutTag::RowMajor, LayoutTag::Strided, {}, {4, 1}}}}),
            "tiled.writable");
  EXPECT_EQ(build({6}, Tiled{{{{3}, LayoutTag::RowMajor, LayoutTag::Tiled}, {{2}}}}),
            "tiled.writable");
  EXPECT_EQ(build({4}, Tiled{}), "tiled.encoding");
  EXPECT_EQ(build({4, 4}, Strided{{1}}), "strided.encoding");
  EXPECT_EQ(build({std::uint64_t{1} << 32, std::uint64_t{1} << 31}, RowMajor{}),
            "shape.size-overflow");
  EXPECT_EQ(build({kDynamic}, RowMajor{}), "shape.dynamic-unresolved");
  EXPECT_EQ(test::cited(DescriptorBuilder(Float32, {3}).buffer({11}).build()),
            "view.buffer-extent");
}

TEST(Builder, MortonBitsAreTheFewestThatLeaveNoHoles) {
  EXPECT_EQ(Morton::covering({7, 3}).bits, (PerDimension<std::uint32_t>{3, 2}));
  EXPECT_EQ(Morton::covering({8, 8}).bits, (PerDimension<std::uint32_t>{3, 3}));
  EXPECT_EQ(Morton::covering({1, 9, 1}).bits, (PerDimension<std::uint32_t>{4, 4, 3}));
}

TEST(Sizes, DynamicDimensionsAreResolvedByTheCaller) {
  const Descriptor batch = *DescriptorBuilder(Float32, {kDynamic, 12}).buffer({240}).build();
  EXPECT_EQ(test::cited(required_sizes(batch)), "shape.dynamic-unresolved");
  EXPECT_OK(validate_extents(*with_extents(batch, {5, 12})));
  EXPECT_EQ(test::cited(validate_extents(*with_extents(batch, {6, 12}))), "view.buffer-extent");
  EXPECT_EQ(test::kind(with_extents(batch, {5, 11})), "InvalidArgument");
}

}  // namespace
}  // namespace hurray
