// Parts of tensors, the caller's memory and DLPack.
#include <array>

#include "handles.hpp"

namespace capi_test {
namespace {

using Floats = std::vector<float>;

// Each row has the scale 1 or 2, so that the values come back exactly.
Tensor quantized_rows() {
  auto scheme = sized<HurrayExtQuantization>();
  scheme.scheme = HURRAY_EXT_SCHEME_PER_CHANNEL_AFFINE;
  const Tensor rows = tensor_of(HURRAY_EXT_TYPE_FLOAT32, {2, 3}, {127, 1, -3, 254, 4, -6});
  Tensor codes;
  EXPECT_C_OK(
      hurray_ext_tensor_quantize(rows, HURRAY_EXT_TYPE_INT8, &scheme, nullptr, codes.out()));
  return codes;
}

TEST(Parts, ABoxComesFromAViewAndFromAFile) {
  const Tensor codes = quantized_rows();
  Bytes bytes;
  FileWriter writer;
  ASSERT_C_OK(hurray_ext_file_writer_from_callback(append_to, &bytes, nullptr, writer.out()));
  ASSERT_C_OK(hurray_ext_file_writer_write(writer, "t", codes));
  ASSERT_C_OK(hurray_ext_file_writer_finish(writer));
  File file;
  FileView stored;
  View view;
  ASSERT_C_OK(hurray_ext_file_from_memory(bytes.data(), bytes.size(), nullptr, nullptr, nullptr,
                                          file.out()));
  ASSERT_C_OK(hurray_ext_file_view_open(file, "t", nullptr, stored.out()));
  ASSERT_C_OK(hurray_ext_view_open(codes, nullptr, view.out()));
  file.reset();

  auto options = sized<HurrayExtViewOptions>();
  options.threads = HURRAY_EXT_ALL_THREADS;
  const HurrayExtRange box[] = {{0, 2, 0}, {2, 2, -1}};
  Floats out(4);
  EXPECT_C_OK(
      hurray_ext_view_read_box(view, box, 2, HURRAY_EXT_TYPE_FLOAT32, &options, out.data(), 16));
  EXPECT_EQ(out, (Floats{-3, 1, -6, 4}));
  const HurrayExtRange row = {1, 1, 0};
  EXPECT_C_OK(hurray_ext_file_view_read_box(stored, &row, 1, HURRAY_EXT_TYPE_FLOAT32, nullptr,
                                            out.data(), 16));
  EXPECT_EQ(out, (Floats{254, 4, -6, 4}));
  EXPECT_EQ(
      hurray_ext_view_read_box(view, &row, 1, HURRAY_EXT_TYPE_FLOAT32, nullptr, out.data(), 8),
      HURRAY_ERR_BUFFER_TOO_SMALL);
}

TEST(Parts, ASliceHasItsOwnScalesAndTypedArrays) {
  const HurrayExtRange row = {1, 1, 0};
  Tensor part;
  ASSERT_C_OK(hurray_ext_tensor_slice(quantized_rows(), &row, 1, part.out()));
  EXPECT_EQ(values_of(part, 3), (Doubles{254, 4, -6}));
  const void* data = nullptr;
  std::size_t count = 0;
  ASSERT_C_OK(hurray_ext_tensor_part(part, HURRAY_EXT_PART_SCALES, 0, HURRAY_EXT_TYPE_FLOAT32,
                                     &data, &count));
  EXPECT_EQ(std::pair(count, *static_cast<const float*>(data)), std::pair(std::size_t{1}, 2.0F));
  EXPECT_EQ(hurray_ext_tensor_part(part, HURRAY_EXT_PART_ELEMENTS, 0, HURRAY_EXT_TYPE_UINT8, &data,
                                   &count),
            HURRAY_ERR_EXT_INVALID_ARGUMENT);

  const std::uint32_t axes[] = {1, 0};
  Tensor turned;
  std::array<std::int64_t, 2> strides{};
  ASSERT_C_OK(hurray_ext_tensor_transpose(part, axes, 2, turned.out()));
  ASSERT_C_OK(hurray_ext_tensor_strided(turned, HURRAY_EXT_TYPE_INT8, &data, strides.data(), 2));
  EXPECT_EQ(static_cast<const std::int8_t*>(data)[2 * strides[0]], -3);
}

TEST(Parts, ConversionsFillTheCallersMemory) {
  Floats values(6);
  const HurrayExtMemory memory = {values.data(), 24};
  ASSERT_C_OK(hurray_ext_tensor_dequantize_into(&memory, 1, quantized_rows(),
                                                HURRAY_EXT_TYPE_FLOAT32, nullptr, nullptr));
  EXPECT_EQ(values, (Floats{127, 1, -3, 254, 4, -6}));
  EXPECT_EQ(hurray_ext_tensor_convert_into(&memory, 1, quantized_rows(), HURRAY_EXT_TYPE_FLOAT64,
                                           nullptr, nullptr),
            HURRAY_ERR_BUFFER_TOO_SMALL);
}

TEST(Dlpack, AFailureLeavesTheOfferAndASuccessTakesIt) {
  alignas(64) std::uint8_t data[4] = {1, 2, 3, 4};
  int released = 0;
  const Extents shape = {4};
  List list = list_of(data, 4, count_release, &released);
  Tensor source;
  ASSERT_C_OK(hurray_ext_tensor_import(build(fields_of(HURRAY_EXT_TYPE_UINT8, shape)), list.out(),
                                       source.out()));
  const HurrayExtRange tail = {1, 3, 0};
  Tensor unaligned;
  ASSERT_C_OK(hurray_ext_tensor_slice(source, &tail, 1, unaligned.out()));
  DLManagedTensorVersioned* managed = nullptr;
  ASSERT_C_OK(hurray_ext_tensor_to_dlpack(unaligned, HURRAY_EXT_COPY_NEVER, 0, &managed));
  source.reset();
  unaligned.reset();

  Tensor taken;
  EXPECT_EQ(hurray_ext_tensor_from_dlpack(&managed, HURRAY_EXT_COPY_NEVER, taken.out()),
            HURRAY_ERR_EXT_UNSUPPORTED);
  EXPECT_TRUE(managed != nullptr && released == 0);
  ASSERT_C_OK(hurray_ext_tensor_from_dlpack(&managed, HURRAY_EXT_COPY_IF_NEEDED, taken.out()));
  EXPECT_TRUE(managed == nullptr && released == 1);
  EXPECT_EQ(values_of(taken, 3), (Doubles{2, 3, 4}));
}

}  // namespace
}  // namespace capi_test
