// Each fast path is called itself, so that none can pass by leaving the work to the plain one.
#include "io/fast_index.hpp"
#include "io/fast_stream.hpp"
#include "io/records.hpp"
#include "io/samples.hpp"

namespace hurray::test {
namespace {

std::vector<Tensor> tensors_of_each_size(const Descriptor& descriptor) {
  std::vector<Tensor> tensors;
  for (const std::size_t size : {0, 1, 2, 3, 4, 5, 11, 12, 23, 24, 47, 48, 95, 96, 97}) {
    Tensor& tensor = tensors.emplace_back(Tensor{descriptor, {*Buffer::allocate(size)}});
    tensor.descriptor.buffers = {{.byte_size = size}};
  }
  return tensors;
}

TEST(FastStream, WritesOnlyWhatIsValidAndAllOfThatWhichIsCommon) {
  const std::vector<Shape> shapes = {{},
                                     {1},
                                     {2, 3},
                                     {5},
                                     {2, 0},
                                     {kDynamic},
                                     {1ULL << 61, 8},
                                     {1ULL << 63},
                                     Shape(8, 1),
                                     Shape(9, 1),
                                     {1ULL << 32, 1ULL << 32}};
  for (const ElementTypeInfo& info : kElementTypes) {
    for (const Shape& shape : shapes) {
      for (const Layout& layout : {Layout(RowMajor{}), Layout(ColumnMajor{}), Layout(Csr{})}) {
        for (const Tensor& tensor : tensors_of_each_size({info.type, shape, layout})) {
          io::FastDescriptor room;
          const auto [encoded, data] = io::fast_parts(tensor, room);
          const bool common = info.type != ElementType::Float8E8M0 && shape.size() <= 8 &&
                              !is_empty(shape) && !is_dynamic(shape);
          ASSERT_EQ(!encoded.empty(), common && validate_for_writing(tensor).ok())
              << info.name << cat(shape) << tensor.buffers[0].size();
          if (encoded.empty()) continue;
          ASSERT_EQ(*decode_descriptor(encoded), tensor.descriptor);
          ASSERT_EQ(data.data(), tensor.buffers[0].address());
          ASSERT_EQ(data.size(), tensor.buffers[0].size());
        }
      }
    }
  }
}

TEST(FastStream, AnExceptionOrAnErrorFromTheSinkSticks) {
  StreamWriter thrown([](auto) -> Status { throw std::runtime_error("full"); });
  EXPECT_THROW(static_cast<void>(thrown.write(floats({2}))), std::runtime_error);
  EXPECT_SAYS(thrown.write(floats({2})), "an earlier call ended in an exception");

  int calls = 0;
  StreamWriter failed([&](auto) { return ++calls == 1 ? Status{} : Error(ErrorKind::Io, "full"); });
  EXPECT_OK(failed.write(floats({2})));
  const std::uint64_t offset = failed.offset();
  EXPECT_SAYS(failed.write(floats({2})), "full");
  EXPECT_SAYS(failed.write(floats({2})), "full");
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(failed.offset(), offset);
}

TEST(FastStream, ReadsAnItemOnlyWholeAndWithinTheLimits) {
  const Tensor tensor = floats({2, 3});
  const Bytes stream = *encode_stream({&tensor, 1});
  const auto length = [&](std::size_t size, const Limits& limits) {
    Descriptor descriptor;
    const std::size_t found = io::fast_item(ByteSpan(stream).first(size), limits, descriptor);
    EXPECT_TRUE(found == 0 || descriptor == tensor.descriptor);
    return found;
  };
  for (std::size_t size = 0; size < 61 + 24; ++size) EXPECT_EQ(length(size, {}), 0U);
  EXPECT_EQ(length(85, {.descriptor_size = 61, .tensor_count = 1, .stream_buffer_size = 24}), 61U);
  EXPECT_EQ(length(85, {.descriptor_size = 60}), 0U);
  EXPECT_EQ(length(85, {.tensor_count = 0}), 0U);
  EXPECT_EQ(length(85, {.stream_buffer_size = 23}), 0U);
}

void expect_scanned_as_parsed(const Bytes& index, const Limits& limits = {}) {
  std::vector<std::size_t> parsed;
  std::vector<std::size_t> scanned;
  const bool sound = io::parse_index({index}, 0, limits, parsed).ok();
  const io::IndexScan scan = io::fast_index(index, limits, scanned);
  ASSERT_EQ(scan != io::IndexScan::Unusual, sound) << hex_bytes(index);
  if (!sound) return;
  ASSERT_EQ(scanned, parsed);
  const auto name = [&](std::size_t start) { return io::entry_at(index, start).name; };
  const bool ascending =
      std::ranges::adjacent_find(parsed, std::greater_equal{}, name) == parsed.end();
  ASSERT_EQ(scan == io::IndexScan::Ascending, ascending) << hex_bytes(index);
}

// The fields after each name are all ones, or all zeros, so that reading past a name would show.
Bytes index_of(const std::vector<std::string>& names, std::uint64_t fields) {
  std::vector<IndexEntry> entries;
  entries.reserve(names.size());
  for (const std::string& name : names) entries.push_back({name, fields});
  return io::encode_index(entries);
}

TEST(FastIndex, AgreesOnNamesThatDifferAtEachPlace) {
  for (std::size_t length = 1; length <= 26; ++length) {
    const std::string name(length, 'm');
    for (std::size_t at = 0; at <= length; ++at) {
      for (const std::string_view change : {"", "a", "m", "z", "\x7F", "\x80", "é", "\xC3"}) {
        const std::string other = std::string(name).replace(at, 1, change);
        for (const std::uint64_t fields : {std::uint64_t{0}, UINT64_MAX}) {
          expect_scanned_as_parsed(index_of({name, other}, fields));
          expect_scanned_as_parsed(index_of({other, name, "~"}, fields));
        }
      }
    }
  }
}

TEST(FastIndex, AgreesOnEachByteChangedOrCut) {
  const Bytes index = index_of({"bias", "layers.0.weight", "权重"}, 64);
  expect_scanned_as_parsed(index, {.tensor_count = 3});
  expect_scanned_as_parsed(index, {.tensor_count = 2});
  for (std::size_t i = 0; i < index.size(); ++i) {
    for (const int flip : {0x01, 0x04, 0x80}) {
      Bytes changed = index;
      changed[i] = static_cast<std::uint8_t>(changed[i] ^ flip);
      expect_scanned_as_parsed(changed);
    }
    expect_scanned_as_parsed({index.begin(), index.begin() + static_cast<std::ptrdiff_t>(i)});
  }
}

}  // namespace
}  // namespace hurray::test
