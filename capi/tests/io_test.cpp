// Streams and files through hurray_ext.h.
#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <filesystem>

#include "handles.hpp"
#include "support/support.hpp"

namespace capi_test {
namespace {

using hurray::test::read_bytes;
using hurray::test::source_path;

// One int8 tensor of 256 elements, written by the vectors' generator: 0 to 127, then -128 to -1.
Bytes golden_stream() {
  return read_bytes(source_path("vectors/data/tensor/type/int8/every-value.hrrs"));
}

std::string text(const HurrayExtString& string) {
  EXPECT_EQ(string.data[string.size], '\0');
  return {string.data, string.size};
}

TEST(Streams, AGoldenStreamIsReadByteByByteAndWrittenBack) {
  struct Input {
    Bytes bytes = golden_stream();
    std::size_t next = 0;
  } input;
  const auto read = [](void* context, std::uint8_t* target, std::size_t, std::size_t* count) {
    auto& in = *static_cast<Input*>(context);
    *count = in.next < in.bytes.size() ? 1 : 0;
    if (*count != 0) *target = in.bytes[in.next++];
    return 0;
  };
  StreamReader reader;
  Tensor tensor;
  ASSERT_C_OK(hurray_ext_stream_reader_from_callback(read, &input, nullptr, reader.out()));
  ASSERT_C_OK(hurray_ext_stream_reader_next(reader, tensor.out()));
  EXPECT_EQ(values_of(tensor, 256)[128], -128);
  HurrayExtTensor* end = tensor;
  ASSERT_C_OK(hurray_ext_stream_reader_next(reader, &end));
  EXPECT_EQ(end, nullptr);

  Bytes output;
  StreamWriter writer;
  ASSERT_C_OK(hurray_ext_stream_writer_from_callback(append_to, &output, nullptr, writer.out()));
  ASSERT_C_OK(hurray_ext_stream_writer_write(writer, tensor));
  EXPECT_EQ(output, input.bytes);
}

TEST(Streams, AReaderLeavesTheRestOfAPipe) {
  int ends[2] = {};
  ASSERT_EQ(pipe(ends), 0);
  StreamWriter writer;
  ASSERT_C_OK(hurray_ext_stream_writer_from_fd(ends[1], nullptr, writer.out()));
  ASSERT_C_OK(
      hurray_ext_stream_writer_write(writer, tensor_of(HURRAY_EXT_TYPE_INT4, {2}, {-8, 7})));
  ASSERT_EQ(write(ends[1], "x", 1), 1);
  close(ends[1]);
  StreamReader reader;
  Tensor tensor;
  ASSERT_C_OK(hurray_ext_stream_reader_from_fd(ends[0], nullptr, reader.out()));
  ASSERT_C_OK(hurray_ext_stream_reader_next(reader, tensor.out()));
  EXPECT_EQ(values_of(tensor, 2), Doubles({-8, 7}));
  char rest = 0;
  EXPECT_EQ(read(ends[0], &rest, 1), 1);
  close(ends[0]);
}

TEST(Streams, FaultsHaveTheirStatuses) {
  const Bytes bytes = golden_stream();
  auto options = sized<HurrayExtReadOptions>();
  const auto first = [&](std::size_t size) {
    StreamReader reader;
    EXPECT_C_OK(hurray_ext_stream_reader_from_memory(bytes.data(), size, &options, reader.out()));
    return hurray_ext_stream_reader_next(reader, Tensor().out());
  };
  EXPECT_EQ(first(bytes.size() - 1), HURRAY_ERR_EXT_INVALID_DATA);
  EXPECT_EQ(last_clause(), "stream.truncated");
  options.max_stream_buffer_size = 255;
  EXPECT_EQ(first(bytes.size()), HURRAY_ERR_EXT_LIMIT_EXCEEDED);

  const auto failing = [](void*, std::uint8_t*, std::size_t, std::size_t*) { return 5; };
  const auto lying = [](void*, std::uint8_t*, std::size_t room, std::size_t* count) {
    *count = room + 1;
    return 0;
  };
  StreamReader reader;
  ASSERT_C_OK(hurray_ext_stream_reader_from_callback(failing, nullptr, nullptr, reader.out()));
  EXPECT_EQ(hurray_ext_stream_reader_next(reader, Tensor().out()), HURRAY_ERR_EXT_IO);
  reader.reset();
  ASSERT_C_OK(hurray_ext_stream_reader_from_callback(lying, nullptr, nullptr, reader.out()));
  EXPECT_EQ(hurray_ext_stream_reader_next(reader, Tensor().out()), HURRAY_ERR_EXT_INVALID_ARGUMENT);
  EXPECT_EQ(hurray_ext_stream_writer_from_fd(-1, nullptr, StreamWriter().out()),
            HURRAY_ERR_EXT_INVALID_ARGUMENT);
}

TEST(Files, TensorsComeBackByNameAndInWriteOrder) {
  const hurray::test::ScratchDirectory directory;
  const std::string path = directory / "t.hrry";
  Tensor member = tensor_of(HURRAY_EXT_TYPE_BFLOAT16, {2}, {1.5, -2});
  Tensor group;
  ASSERT_C_OK(hurray_ext_tensor_compose(group_head(1), member.out(), 1, group.out()));
  const Extents shape = {3};
  const std::uint8_t pieces[] = {4, 5, 6};
  FileWriter writer;
  ASSERT_C_OK(hurray_ext_file_writer_create(path.c_str(), nullptr, writer.out()));
  ASSERT_C_OK(hurray_ext_file_writer_write(writer, "z", group));
  EXPECT_NE(hurray_ext_file_writer_write(writer, "z", member), HURRAY_OK);
  ASSERT_C_OK(
      hurray_ext_file_writer_begin(writer, "a", build(fields_of(HURRAY_EXT_TYPE_UINT8, shape))));
  ASSERT_C_OK(hurray_ext_file_writer_append(writer, pieces, 1));
  ASSERT_C_OK(hurray_ext_file_writer_append(writer, pieces + 1, 2));
  EXPECT_FALSE(std::filesystem::exists(path));
  ASSERT_C_OK(hurray_ext_file_writer_finish(writer));

  for (const std::uint32_t access : {0U, 1U, 2U}) {
    auto options = sized<HurrayExtReadOptions>();
    options.access = access;
    File file;
    ASSERT_C_OK(hurray_ext_file_open(path.c_str(), &options, file.out()));
    const HurrayExtString* names = nullptr;
    const std::size_t* top = nullptr;
    std::size_t count = 0;
    ASSERT_C_OK(hurray_ext_file_names(file, &names, &count));
    ASSERT_EQ(count, 3U);
    EXPECT_EQ(text(names[0]) + " " + text(names[1]) + " " + text(names[2]), "z z.0 a");
    ASSERT_C_OK(hurray_ext_file_top_level(file, &top, &count));
    EXPECT_EQ(std::vector(top, top + count), std::vector<std::size_t>({0, 2}));

    Descriptor head;
    std::uint8_t tag = 0;
    ASSERT_C_OK(hurray_ext_file_descriptor(file, 0, head.out()));
    ASSERT_C_OK(hurray_descriptor_layout_tag(head, &tag));
    EXPECT_EQ(tag, HURRAY_EXT_LAYOUT_COMPOSITE);
    Tensor by_name;
    Tensor by_index;
    EXPECT_EQ(hurray_ext_file_read(file, "b", by_name.out()), HURRAY_ERR_EXT_NOT_FOUND);
    EXPECT_EQ(hurray_ext_file_read_at(file, 3, by_index.out()), HURRAY_ERR_INDEX_OUT_OF_BOUNDS);
    ASSERT_C_OK(hurray_ext_file_read(file, "a", by_name.out()));
    ASSERT_C_OK(hurray_ext_file_read_at(file, 1, by_index.out()));
    file.reset();
    EXPECT_EQ(values_of(by_name, 3), Doubles({4, 5, 6}));
    EXPECT_EQ(values_of(by_index, 2), Doubles({1.5, -2}));
  }
}

TEST(Files, MetadataOfEveryTypeComesBack) {
  const HurrayExtString strings[] = {{"a\0b", 3}, {nullptr, 0}};
  const std::int64_t integers[] = {INT64_MIN, 2};
  const std::uint64_t naturals[] = {UINT64_MAX, 3};
  const double reals[] = {0.5, -1};
  const std::uint8_t bools[] = {1, 0};
  const void* const values[] = {strings, integers, naturals, reals, bools, strings};
  const char* const keys = "abcdefghijkl";
  std::vector<HurrayExtKv> kv;
  for (std::uint8_t i = 0; i < 12; ++i) {
    kv.push_back({{keys + i, 1},
                  static_cast<std::uint8_t>(i / 2 + 1),
                  static_cast<std::uint8_t>(i % 2),
                  i % 2 + 1U,
                  values[i / 2]});
  }
  HurrayExtWriteOptions options = {sizeof options, nullptr, 8192, 1, kv.data(), kv.size(), 0};
  Bytes bytes;
  FileWriter writer;
  EXPECT_EQ(
      hurray_ext_stream_writer_from_callback(append_to, &bytes, &options, StreamWriter().out()),
      HURRAY_ERR_EXT_INVALID_ARGUMENT);
  ASSERT_C_OK(hurray_ext_file_writer_from_callback(append_to, &bytes, &options, writer.out()));
  ASSERT_C_OK(hurray_ext_file_writer_finish(writer));
  // file_flags has KV and CRC without SORTED_INDEX; then data_buffer_alignment.
  EXPECT_EQ(Bytes(&bytes[12], &bytes[20]), Bytes({5, 0, 0, 0, 0, 0x20, 0, 0}));

  File file;
  const HurrayExtKv* read = nullptr;
  std::size_t count = 0;
  ASSERT_C_OK(hurray_ext_file_from_memory(bytes.data(), bytes.size(), nullptr, nullptr, nullptr,
                                          file.out()));
  ASSERT_C_OK(hurray_ext_file_kv(file, &read, &count));
  ASSERT_EQ(count, kv.size());
  for (std::size_t i = 0; i < count; ++i) {
    EXPECT_EQ(text(read[i].key), std::string(1, keys[i]));
    ASSERT_EQ(std::tie(read[i].type, read[i].is_array, read[i].count),
              std::tie(kv[i].type, kv[i].is_array, kv[i].count));
    if (kv[i].values == strings) {
      EXPECT_EQ(text(*static_cast<const HurrayExtString*>(read[i].values)), std::string("a\0b", 3));
    } else {
      const std::size_t width = kv[i].values == bools ? 1 : 8;
      EXPECT_EQ(std::memcmp(read[i].values, kv[i].values, width * kv[i].count), 0) << i;
    }
  }

  kv[0].count = 2;
  EXPECT_EQ(hurray_ext_file_writer_from_callback(append_to, &bytes, &options, FileWriter().out()),
            HURRAY_ERR_EXT_INVALID_ARGUMENT);
}

TEST(Files, DigestsAreStoredOnRequest) {
  HurrayExtWriteOptions options = {};
  options.digests = 1;
  // A caller that was built before the member was added asks for none.
  for (const std::size_t size : {sizeof options, offsetof(HurrayExtWriteOptions, digests)}) {
    options.struct_size = size;
    Bytes bytes;
    FileWriter writer;
    ASSERT_C_OK(hurray_ext_file_writer_from_callback(append_to, &bytes, &options, writer.out()));
    ASSERT_C_OK(hurray_ext_file_writer_finish(writer));
    const std::string text(bytes.begin(), bytes.end());
    EXPECT_EQ(text.find("hurray.digests.crc32c") != std::string::npos, size == sizeof options);
  }
}

TEST(Files, MemoryIsSharedAndReleasedAfterItsLastTensor) {
  Bytes bytes;
  FileWriter writer;
  ASSERT_C_OK(hurray_ext_file_writer_from_callback(append_to, &bytes, nullptr, writer.out()));
  ASSERT_C_OK(hurray_ext_file_writer_write(writer, "t", tensor_of(HURRAY_EXT_TYPE_INT8, {1}, {9})));
  ASSERT_C_OK(hurray_ext_file_writer_finish(writer));
  alignas(4096) static std::uint8_t image[8192];
  std::memcpy(image, bytes.data(), bytes.size());

  int releases = 0;
  File file;
  Tensor tensor;
  EXPECT_NE(hurray_ext_file_from_memory(image, 200, &releases, count_owner, nullptr, file.out()),
            HURRAY_OK);
  ASSERT_C_OK(hurray_ext_file_from_memory(image, bytes.size(), &releases, count_owner, nullptr,
                                          file.out()));
  ASSERT_C_OK(hurray_ext_file_read(file, "t", tensor.out()));
  EXPECT_EQ(address_of(tensor), image + 4096);
  file.reset();
  EXPECT_EQ(releases, 0);
  tensor.reset();
  EXPECT_EQ(releases, 1);
}

// A file of one uint8 tensor "a" of `size` elements, which are all `value`.
Bytes file_of(std::size_t size, double value) {
  Bytes bytes;
  FileWriter writer;
  EXPECT_C_OK(hurray_ext_file_writer_from_callback(append_to, &bytes, nullptr, writer.out()));
  EXPECT_C_OK(hurray_ext_file_writer_write(
      writer, "a", tensor_of(HURRAY_EXT_TYPE_UINT8, {size}, Doubles(size, value))));
  EXPECT_C_OK(hurray_ext_file_writer_finish(writer));
  return bytes;
}

TEST(Files, OneThatChangesInPlaceChangesNoTensor) {
  const hurray::test::ScratchDirectory directory;
  const std::string path = directory / "t.hrry";
  hurray::test::write_bytes(path, file_of(3, 1));
  // As a program passes them that was built before the struct grew.
  auto options = sized<HurrayExtReadOptions>();
  options.struct_size = offsetof(HurrayExtReadOptions, read_ahead);
  File file;
  Tensor early;
  ASSERT_C_OK(hurray_ext_file_open(path.c_str(), &options, file.out()));
  ASSERT_C_OK(hurray_ext_file_read(file, "a", early.out()));
  hurray::test::write_bytes(path, file_of(3, 2));
  EXPECT_EQ(values_of(early, 3), Doubles(3, 1));
  EXPECT_EQ(hurray_ext_file_read(file, "a", Tensor().out()), HURRAY_ERR_EXT_IO);
}

}  // namespace
}  // namespace capi_test
