// Descriptors, element access and conversions through hurray_ext.h.
#include <cstring>
#include <filesystem>
#include <set>

#include "handles.hpp"
#include "support/support.hpp"

namespace capi_test {
namespace {

Bytes encoded(const HurrayDescriptor* descriptor) {
  const std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  EXPECT_C_OK(hurray_ext_descriptor_encode(descriptor, &bytes, &size));
  return {bytes, bytes + size};
}

const HurrayExtFields& fields_in(const HurrayExtTensor* tensor) {
  const HurrayDescriptor* descriptor = nullptr;
  const HurrayExtFields* fields = nullptr;
  EXPECT_C_OK(hurray_ext_tensor_descriptor(tensor, &descriptor));
  EXPECT_C_OK(hurray_ext_descriptor_fields(descriptor, &fields));
  return *fields;
}

template <typename T>
void fill(HurrayExtTensor* tensor, std::size_t index, const std::vector<T>& values) {
  void* data = nullptr;
  std::size_t size = 0;
  ASSERT_C_OK(hurray_ext_tensor_buffer_mut(tensor, index, &data, &size));
  ASSERT_EQ(size, values.size() * sizeof(T));
  std::memcpy(data, values.data(), size);
}

TEST(Descriptors, TheWorkedExampleIsBuiltByteForByte) {
  const Extents shape = {3, 4};
  const HurrayExtBufferEntry entry = {192, 64, 0, 0, 0};
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_FLOAT32, shape);
  fields.buffer_count = 1;
  fields.buffers = &entry;
  EXPECT_EQ(encoded(build(fields)), hurray::test::read_bytes(hurray::test::source_path(
                                        "vectors/data/descriptor/example/metadata.hrry")));
}

// A member that either direction forgot would change the bytes.
TEST(Descriptors, EveryVectorIsRebuiltFromItsFields) {
  std::set<int> layouts;
  std::set<int> schemes;
  std::uint8_t flags = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           hurray::test::source_path("vectors/data/descriptor"))) {
    if (!entry.is_regular_file()) continue;
    const Bytes bytes = hurray::test::read_bytes(entry.path());
    Descriptor decoded;
    if (hurray_ext_descriptor_decode(bytes.data(), bytes.size(), nullptr, decoded.out()) != 0) {
      continue;
    }
    const HurrayExtFields* fields = nullptr;
    ASSERT_C_OK(hurray_ext_descriptor_fields(decoded, &fields));
    // Some valid descriptors are ones that we do not write, or have bytes that are no field.
    Descriptor rebuilt;
    if (hurray_ext_descriptor_build(fields, rebuilt.out()) != HURRAY_OK || bytes[5] != 0) continue;
    const Bytes again = encoded(rebuilt);
    if (fields->quantization != nullptr && again.size() < encoded(decoded).size()) continue;
    EXPECT_EQ(again, Bytes(bytes.data(), bytes.data() + again.size())) << entry.path();
    layouts.insert(fields->layout->tag);
    if (fields->quantization != nullptr) schemes.insert(fields->quantization->scheme);
    flags |= again[10];
  }
  EXPECT_EQ(layouts.size(), 12U);
  EXPECT_EQ(schemes.size(), 5U);
  EXPECT_EQ(flags, 0x1F);
}

TEST(Descriptors, APrivateLayoutNeedsItsIdOrPermissiveMode) {
  const Extents shape = {2};
  const std::uint8_t data[] = {9, 8};
  const HurrayExtBufferEntry entry = {2, 64, 0, 0, 0};
  HurrayExtLayout layout = layout_of(0xF1);
  layout.private_id = 77;
  layout.private_data = data;
  layout.private_size = 2;
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_INT8, shape);
  fields.layout = &layout;
  fields.buffer_count = 1;
  fields.buffers = &entry;
  const Bytes bytes = encoded(build(fields));

  auto options = sized<HurrayExtDecodeOptions>();
  Descriptor decoded;
  const auto decode = [&] {
    decoded.reset();
    return hurray_ext_descriptor_decode(bytes.data(), bytes.size(), &options, decoded.out());
  };
  EXPECT_EQ(decode(), HURRAY_ERR_INVALID_LAYOUT);
  options.permissive = 1;
  EXPECT_C_OK(decode());
  options = {sizeof options, 0, 1, &layout.private_id};
  ASSERT_C_OK(decode());
  const HurrayExtFields* read = nullptr;
  ASSERT_C_OK(hurray_ext_descriptor_fields(decoded, &read));
  EXPECT_EQ(read->layout->private_id, 77U);
  EXPECT_EQ(Bytes(read->layout->private_data, read->layout->private_data + 2), Bytes({9, 8}));
}

TEST(Descriptors, StructSizeMustCoverThisVersionAndNothingUnknownMayBeSet) {
  const Extents shape = {2};
  struct {
    HurrayExtFields fields;
    std::uint64_t later;
  } newer = {fields_of(HURRAY_EXT_TYPE_INT8, shape), 1};
  const auto with_size = [&](std::size_t size) {
    newer.fields.struct_size = size;
    return hurray_ext_descriptor_build(&newer.fields, Descriptor().out());
  };
  EXPECT_EQ(with_size(0), HURRAY_ERR_EXT_INVALID_ARGUMENT);
  EXPECT_EQ(with_size(SIZE_MAX), HURRAY_ERR_EXT_INVALID_ARGUMENT);
  EXPECT_EQ(with_size(sizeof newer), HURRAY_ERR_EXT_UNSUPPORTED);
  newer.later = 0;
  EXPECT_C_OK(with_size(sizeof newer));
}

TEST(Descriptors, BadFieldsAreRefusedBeforeTheirArraysAreRead) {
  const Extents shape = {2};
  const auto status = [](const HurrayExtFields& fields) {
    return hurray_ext_descriptor_build(&fields, Descriptor().out());
  };
  HurrayExtFields fields = fields_of(0, shape);
  EXPECT_EQ(status(fields), HURRAY_ERR_INVALID_TYPE);
  fields.type = HURRAY_EXT_TYPE_INT8;
  HurrayExtLayout layout = layout_of(0x33);
  fields.layout = &layout;
  EXPECT_EQ(status(fields), HURRAY_ERR_INVALID_LAYOUT);
  layout.tag = HURRAY_EXT_LAYOUT_TILED;
  layout.tile_level_count = 1;
  EXPECT_EQ(status(fields), HURRAY_ERR_NULL_POINTER);
  fields.rank = UINT32_MAX;
  EXPECT_EQ(status(fields), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT_EQ(last_clause(), "shape.rank-limit");
}

TEST(Tensors, EachDepthFindsItsOwnFault) {
  const Extents shape = {1, 2};
  HurrayExtLayout csr = layout_of(HURRAY_EXT_LAYOUT_CSR);
  csr.nnz = 1;
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_INT8, shape);
  fields.layout = &csr;
  Tensor sparse;
  ASSERT_C_OK(hurray_ext_tensor_allocate(build(fields), sparse.out()));
  EXPECT_C_OK(hurray_ext_tensor_validate(sparse, HURRAY_EXT_DEPTH_VIEW));
  EXPECT_EQ(hurray_ext_tensor_validate(sparse, HURRAY_EXT_DEPTH_FULL), HURRAY_ERR_EXT_INVALID_DATA);
  fill<std::int8_t>(sparse, 0, {-5});
  fill<std::uint64_t>(sparse, 1, {1});
  fill<std::uint64_t>(sparse, 2, {0, 1});
  EXPECT_C_OK(hurray_ext_tensor_validate(sparse, HURRAY_EXT_DEPTH_FULL));
  EXPECT_EQ(values_of(sparse, 2), Doubles({0, -5}));
  EXPECT_EQ(hurray_ext_tensor_validate(sparse, 3), HURRAY_ERR_EXT_INVALID_ARGUMENT);

  Bytes bytes = encoded(build(fields_of(HURRAY_EXT_TYPE_INT8, shape)));
  bytes[20] = 9;
  Descriptor descriptor;
  Tensor undersized;
  ASSERT_C_OK(hurray_descriptor_decode(bytes.data(), bytes.size(), descriptor.out()));
  ASSERT_C_OK(hurray_ext_tensor_allocate(descriptor, undersized.out()));
  EXPECT_C_OK(hurray_ext_tensor_validate(undersized, HURRAY_EXT_DEPTH_PARSE));
  EXPECT_EQ(hurray_ext_tensor_validate(undersized, HURRAY_EXT_DEPTH_VIEW),
            HURRAY_ERR_EXT_INVALID_DATA);
  EXPECT_EQ(last_clause(), "view.buffer-extent");
}

TEST(Tensors, ATensorLargerThanMemoryIsAStatus) {
  const Extents shape = {INT64_MAX};
  EXPECT_EQ(
      hurray_ext_tensor_allocate(build(fields_of(HURRAY_EXT_TYPE_INT8, shape)), Tensor().out()),
      HURRAY_ERR_EXT_OUT_OF_MEMORY);
}

TEST(Tensors, ElementsComeExactly) {
  const Extents shape = {1};
  const std::uint64_t index[] = {0, 1};
  const auto read = [&](std::uint8_t type, const std::vector<std::uint64_t>& words) {
    Tensor tensor;
    View view;
    EXPECT_C_OK(hurray_ext_tensor_allocate(build(fields_of(type, shape)), tensor.out()));
    fill(tensor, 0, words);
    EXPECT_C_OK(hurray_ext_view_open(tensor, nullptr, view.out()));
    std::uint64_t bits[2] = {};
    EXPECT_C_OK(hurray_ext_view_bits(view, index, 1, &bits[0], &bits[1]));
    EXPECT_EQ(std::vector(bits, bits + words.size()), words);
    HurrayExtNumber number = {};
    EXPECT_EQ(hurray_ext_view_value(view, index + 1, 1, &number), HURRAY_ERR_INDEX_OUT_OF_BOUNDS);
    EXPECT_EQ(hurray_ext_view_value(view, index, 2, &number), HURRAY_ERR_EXT_INVALID_ARGUMENT);
    EXPECT_C_OK(hurray_ext_view_value(view, index, 1, &number));
    double parts[2] = {};
    EXPECT_EQ(hurray_ext_view_doubles(view, parts, words.size() - 1), HURRAY_ERR_BUFFER_TOO_SMALL);
    EXPECT_C_OK(hurray_ext_view_doubles(view, parts, words.size()));
    EXPECT_EQ(Doubles(parts, parts + 2), Doubles({number.real, number.imag}));
    return number;
  };
  HurrayExtNumber number = read(HURRAY_EXT_TYPE_UINT64, {UINT64_MAX});
  EXPECT_TRUE(number.kind == HURRAY_EXT_NUMBER_UNSIGNED && number.as_unsigned == UINT64_MAX);
  number = read(HURRAY_EXT_TYPE_INT64, {UINT64_MAX});
  EXPECT_TRUE(number.kind == HURRAY_EXT_NUMBER_SIGNED && number.as_signed == -1);
  number = read(HURRAY_EXT_TYPE_FLOAT64, {0x3FF8000000000000});
  EXPECT_TRUE(number.kind == HURRAY_EXT_NUMBER_REAL && number.real == 1.5);
  number = read(HURRAY_EXT_TYPE_COMPLEX128, {0x3FF8000000000000, 0xC000000000000000});
  EXPECT_TRUE(number.kind == HURRAY_EXT_NUMBER_COMPLEX && number.real == 1.5 && number.imag == -2);
}

TEST(Tensors, RelayoutKeepsTheValuesWithDefaultFields) {
  const Doubles values = {1, 0, 3, 4, 0, 6, 7, 8};
  const Tensor cube = tensor_of(HURRAY_EXT_TYPE_INT8, {2, 2, 2}, values);
  const Tensor matrix = tensor_of(HURRAY_EXT_TYPE_INT8, {2, 4}, values);
  const std::uint64_t tile[] = {1, 2, 2};
  const HurrayExtTileLevel level = {tile, nullptr, nullptr, 1, 2};
  for (const std::uint8_t tag : Bytes{1, 2, 3, 4, 5, 6, 7, 8, 9, 0x0A, 0x40}) {
    HurrayExtLayout layout = layout_of(tag);
    layout.tile_levels = &level;
    layout.tile_level_count = 1;
    layout.page_size = 2;
    Tensor moved;
    ASSERT_C_OK(hurray_ext_tensor_relayout(tag == 7 || tag == 8 ? matrix : cube, &layout, nullptr,
                                           moved.out()));
    EXPECT_EQ(fields_in(moved).layout->tag, tag);
    EXPECT_EQ(values_of(moved, 8), values);
    if (tag == HURRAY_EXT_LAYOUT_COLUMN_MAJOR) {
      EXPECT_EQ(std::memcmp(address_of(moved), "\1\0\3\7\0\6\4\10", 8), 0);
    }
  }
}

TEST(Tensors, ViewOptionsReachTheLibrary) {
  const Tensor tokens = tensor_of(HURRAY_EXT_TYPE_INT8, {4, 1, 1}, {1, 2, 3, 4});
  const std::uint64_t lengths[] = {1, 3};
  HurrayExtViewOptions options = {sizeof options, 0, 2, lengths, 0, 0, 0};
  HurrayExtLayout layout = layout_of(HURRAY_EXT_LAYOUT_BLOCK_PAGED);
  layout.page_size = 2;
  Tensor paged;
  ASSERT_C_OK(hurray_ext_tensor_relayout(tokens, &layout, &options, paged.out()));
  EXPECT_EQ(fields_in(paged).layout->num_pages, 3U);
  EXPECT_EQ(values_of(paged, 4, &options), Doubles({1, 2, 3, 4}));
  options = {sizeof options, 0, 0, nullptr, 8, 0, 0};
  EXPECT_EQ(hurray_ext_tensor_dequantize(tokens, HURRAY_EXT_TYPE_FLOAT64, &options, Tensor().out()),
            HURRAY_ERR_EXT_LIMIT_EXCEEDED);

  const Extents one = {1};
  Tensor scale;
  ASSERT_C_OK(
      hurray_ext_tensor_allocate(build(fields_of(HURRAY_EXT_TYPE_FLOAT8_E8M0, one)), scale.out()));
  options = {sizeof options, 1, 0, nullptr, 0, 0, 0};
  EXPECT_EQ(values_of(scale, 1, &options), Doubles({0x1p-127}));
}

TEST(Tensors, QuantizeAndDequantize) {
  // Each block's largest magnitude is 127 times a power of two, so every value is held exactly.
  const Doubles values = {127, -3, 254, 8};
  auto scheme = sized<HurrayExtQuantization>();
  scheme.scheme = HURRAY_EXT_SCHEME_PER_BLOCK_AFFINE;
  scheme.axis = 1;
  scheme.block_size = 2;
  scheme.scale_type = HURRAY_EXT_TYPE_FLOAT16;
  Tensor codes;
  ASSERT_C_OK(hurray_ext_tensor_quantize(tensor_of(HURRAY_EXT_TYPE_FLOAT32, {1, 4}, values),
                                         HURRAY_EXT_TYPE_INT8, &scheme, nullptr, codes.out()));
  EXPECT_EQ(std::memcmp(address_of(codes, 0), "\x7F\xFD\x7F\x04", 4), 0);
  EXPECT_EQ(std::memcmp(address_of(codes, 1), "\x00\x3C\x00\x40", 4), 0);
  Tensor back;
  ASSERT_C_OK(hurray_ext_tensor_dequantize(codes, HURRAY_EXT_TYPE_FLOAT64, nullptr, back.out()));
  EXPECT_EQ(fields_in(back).type, HURRAY_EXT_TYPE_FLOAT64);
  EXPECT_EQ(values_of(back, 4), values);

  scheme.has_zero_points = 1;
  Tensor shifted;
  ASSERT_C_OK(
      hurray_ext_tensor_quantize(back, HURRAY_EXT_TYPE_UINT8, &scheme, nullptr, shifted.out()));
  EXPECT_EQ(fields_in(shifted).buffer_count, 3U);
}

TEST(Tensors, ACompositeSharesItsMembersAndObeysItsHead) {
  const Tensor first = tensor_of(HURRAY_EXT_TYPE_INT8, {1}, {1});
  const Tensor second = tensor_of(HURRAY_EXT_TYPE_FLOAT16, {1}, {2});
  HurrayExtTensor* const members[] = {first, second};
  Tensor group;
  EXPECT_NE(hurray_ext_tensor_compose(group_head(3), members, 2, group.out()), HURRAY_OK);
  ASSERT_C_OK(hurray_ext_tensor_compose(group_head(2), members, 2, group.out()));
  Tensor member;
  EXPECT_EQ(hurray_ext_tensor_member(group, 2, member.out()), HURRAY_ERR_INDEX_OUT_OF_BOUNDS);
  ASSERT_C_OK(hurray_ext_tensor_member(group, 1, member.out()));
  EXPECT_EQ(address_of(member), address_of(second));
  EXPECT_EQ(hurray_ext_tensor_export(group, List().out(), Context().out()),
            HURRAY_ERR_EXT_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace capi_test
