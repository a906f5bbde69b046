// Checks that no vector can trip, because only a caller of the library can break their rule.
// beyond-vectors.tsv names these tests, and those of other programs that do the same.
#include "core/length.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "hurray/net/session.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/statistics.hpp"
#include "hurray_ext.h"
#include "support/support.hpp"

namespace hurray::test {
namespace {

const DescriptorOptions kPermissive{.mode = Mode::Permissive};

Tensor zeros(const Shape& shape) {
  return *make_tensor(ElementType::Float32, shape, *Buffer::allocate(*element_count(shape) * 4));
}

Descriptor with_layout(const Layout& layout) {
  Descriptor descriptor = zeros({2}).descriptor;
  descriptor.layout = layout;
  return descriptor;
}

std::string first_fault(const Tensor& tensor) {
  const std::vector<Error> faults = writer_faults(tensor);
  return faults.empty() ? "ok" : std::string(faults[0].clause().id);
}

TEST(Guards, ALengthMustFit32Bits) {
  EXPECT_OK(require_length_fits(UINT32_MAX, "kv_length", "kv.encoding"_clause));
  EXPECT_EQ(cited(require_length_fits(std::uint64_t{1} << 32, "kv_length", "kv.encoding"_clause)),
            "kv.encoding");
}

TEST(Guards, FieldsThatNoBytesCouldHoldAreRefused) {
  Descriptor shard = zeros({2}).descriptor;
  shard.shard = Shard{{2, 2}, {0, 0}};
  EXPECT_EQ(cited(validate(shard)), "shard.encoding");
  EXPECT_EQ(cited(validate(with_layout(PrivateLayout{LayoutTag::RowMajor}), kPermissive)),
            "layout.private-encoding");
  const TileLevel flat{.tile_shape = {2}};
  EXPECT_EQ(cited(validate(with_layout(Tiled{{flat, flat}}))), "tiled.encoding");
  const net::Hello hello{.layouts = {{LayoutTag::RowMajor, {1}}}};
  EXPECT_EQ(cited(net::encode_message(1, net::ClientHello{hello})), "hello.layout-entry");
}

TEST(Guards, TileStridesWithGapsAreNotWritten) {
  const TileLevel gapped{
      .tile_shape = {1}, .outer_layout = LayoutTag::Strided, .outer_strides = {2}};
  EXPECT_EQ(cited(Tiled{{gapped}}.check_writable({2})), "tiled.writable");
}

TEST(Guards, AnUnknownLayoutIsNotCarriedWithoutItsBuffers) {
  const Descriptor unknown{.shape = {2}, .layout = UnknownLayout{}};
  EXPECT_EQ(cited(validate_for_writing({unknown}, kPermissive)), "layout.unknown-tag");
  const Bytes stream = *encode(unknown, kPermissive);
  EXPECT_EQ(cited(read_stream(Buffer::borrow(stream), {.descriptor = kPermissive})),
            "layout.unknown-tag");

  net::ClientOptions options;
  options.descriptor = kPermissive;
  net::ClientSession client(options);
  client.feed(*net::encode_message(1, net::ServerHello{{.max_message_size = 1 << 20}}));
  const std::uint32_t id = *client.get({.key = "t"});
  client.feed(*net::encode_message(id, net::TensorDescriptor{unknown}, kPermissive));
  const std::optional<net::Reply> reply = client.take(id);
  EXPECT_EQ(reply ? cited(reply->status) : "no reply", "layout.unknown-tag");
}

TEST(Guards, APutThatItsDeviceCannotTakeIsRefused) {
  net::ServerOptions options;
  options.allow_put = true;
  options.devices.offered = {Device::Cpu, Device::Cuda};
  options.devices.upload = [](const Buffer&, const BufferHandle&) -> Result<Buffer> {
    return Error(ErrorKind::OutOfMemory, "the device is full");
  };
  options.devices.download = [](const Tensor& tensor) -> Result<Tensor> { return tensor; };
  const net::Store store;
  const net::Service service(store, options);
  net::ServerSession server(service);
  Descriptor descriptor = zeros({0}).descriptor;
  descriptor.buffers[0].device = Device::Cuda;
  server.feed(*net::encode_message(1, net::ClientHello{{.max_message_size = 1 << 20}}));
  server.feed(*net::encode_message(2, net::TensorPut{"t", descriptor}));
  server.feed(*net::encode_message(2, net::TensorDataEnd{}));
  std::string sent;
  for (auto parts = server.send_buffers(); !parts.empty(); parts = server.send_buffers()) {
    sent.append(parts[0].begin(), parts[0].end());
    server.sent(parts[0].size());
  }
  EXPECT_NE(sent.find("the device is full"), std::string::npos);
  EXPECT_TRUE(store.keys().empty());
}

TEST(Guards, APrivateRuleGivesNoValues) {
  const Tensor head{{.shape = {0}, .layout = Composite{CompositionRule{0xF0}}}};
  EXPECT_EQ(cited(validate(head, Depth::View, kPermissive)), "composite.rule-private");
}

TEST(Guards, TokenCountsMustMatchTheTensor) {
  const Tensor dense = zeros({3, 1, 1});
  const BlockPaged pages{.page_size = 2};
  EXPECT_EQ(cited(relayout(dense, pages, {.sequence_lengths = SequenceLengths{4}})),
            "paged.token-counts");
  const Result<Tensor> paged = relayout(dense, pages);
  ASSERT_OK(paged);
  EXPECT_EQ(cited(View::open(*paged, {.sequence_lengths = SequenceLengths{3, 0}})),
            "paged.token-counts");
}

TEST(Guards, OnlyKnownSchemesQuantize) {
  EXPECT_EQ(cited(quantize(zeros({2}), {.scheme = Scheme{0x40}})), "quant.unknown-scheme");
}

TEST(Guards, StatisticsAreHeldToTheirRangesAndTheData) {
  Tensor tensor = zeros({2});
  Statistics& stats = tensor.descriptor.statistics.emplace();
  stats = {.computed_mask = Statistics::kValueStatsValid, .value_stddev = -1};
  EXPECT_EQ(first_fault(tensor), "statistics.stddev");
  stats = {.computed_mask = Statistics::kSparsityValid, .sparsity_ratio = 1.5};
  EXPECT_EQ(first_fault(tensor), "statistics.sparsity-range");
  stats = {.computed_mask = Statistics::kNanInfValid, .has_nan = true};
  EXPECT_EQ(kind(check_statistics(tensor)), "InvalidStatistics");
}

TEST(Guards, APrivateFloatHasOneSignBitAtMost) {
  Tensor tensor = zeros({2});
  tensor.descriptor.type = ElementType{0xF0};
  ExtensionType& type = tensor.descriptor.extension_type.emplace();
  type = {.bit_width = 32, .packing_factor = 1, .is_float = true, .is_signed = true};
  EXPECT_EQ(first_fault(tensor), "extension.float-unsigned");
  type = {.bit_width = 32, .packing_factor = 1, .is_float = true, .sign_bits = 2};
  EXPECT_EQ(first_fault(tensor), "extension.sign-bits");
}

TEST(Guards, AnEmptyFileIsCalledEmpty) {
  EXPECT_NE(outcome(FileReader::open(Buffer())).find("the file is empty"), std::string::npos);
}

TEST(Guards, TheSequentialReaderHoldsTheIndexToWhatItFound) {
  Bytes original = *encode_file(std::vector<NamedTensor>{{"a", zeros({2})}});
  original[12] = kSortedIndex;  // With no checksum, so that the index can be edited.
  store_le<std::uint32_t>(&original[original.size() - 12], 0);
  const std::size_t trailer = original.size() - kFileTrailerSize;
  const std::size_t fields = trailer - 32;
  const auto with_byte = [&](std::size_t offset, std::uint8_t value) {
    Bytes bytes = original;
    bytes[offset] = value;
    Result<SequentialFileReader> reader = SequentialFileReader::open(memory_source(bytes));
    EXPECT_OK(reader->next());
    return cited(reader->next());
  };
  EXPECT_EQ(with_byte(fields, 64), "ok");
  EXPECT_EQ(with_byte(fields, 72), "file.buffer-placement");
  EXPECT_EQ(with_byte(fields + 8, 99), "index.descriptor-length");
  EXPECT_EQ(with_byte(fields + 13, 0), "file.buffer-placement");
  EXPECT_EQ(with_byte(fields + 20, 7), "file.data-length");
  EXPECT_EQ(with_byte(trailer + 16, 64), "file.overlap");
}

TEST(Guards, TheSequentialReaderHandsOutNoCutTensor) {
  const Bytes file = *encode_file(std::vector<NamedTensor>{{"a", zeros({2})}});
  const ByteSpan cut = ByteSpan(file).first(kMinFileAlignment + 7);
  EXPECT_EQ(cited(SequentialFileReader::open(memory_source(cut))->next()), "file.truncated");
}

TEST(Guards, TheCAbiRefusesAFalseCountAndAnotherTypeOfHandle) {
  const HurrayExtBufferEntry only{};
  HurrayExtFields fields{};
  fields.struct_size = sizeof fields;
  fields.type = HURRAY_EXT_TYPE_INT8;
  fields.buffer_count = 256;
  fields.buffers = &only;
  HurrayDescriptor* descriptor = nullptr;
  EXPECT_NE(hurray_ext_descriptor_build(&fields, &descriptor), HURRAY_OK);
  EXPECT_STREQ(hurray_ext_error_clause(), "buffers.count-limit");
  EXPECT_EQ(std::string(hurray_ext_error_message()).find("invalid argument"), 0U);

  HurrayBufferList* list = nullptr;
  ASSERT_EQ(hurray_buffer_list_new(0, &list), HURRAY_OK);
  std::uint64_t size = 0;
  EXPECT_NE(hurray_buffer_byte_size(reinterpret_cast<HurrayBuffer*>(list), &size), HURRAY_OK);
  EXPECT_STREQ(hurray_ext_error_clause(), "abi.opaque-handles");
  EXPECT_EQ(hurray_buffer_list_destroy(&list), HURRAY_OK);
}

}  // namespace
}  // namespace hurray::test
