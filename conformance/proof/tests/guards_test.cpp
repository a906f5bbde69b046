// Checks that no vector can trip, because only a caller of the library can break their rule.
// beyond-vectors.tsv names these tests, and those of other programs that do the same.
#include "core/length.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "hurray/net/session.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/statistics.hpp"
#include "hurray_ext.h"
#include "net/negotiation.hpp"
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

template <typename R>
std::string field_at_fault(const R& result) {
  return result.ok() ? "ok" : result.error().field();
}

// How a request with `flags`, on stream 2, ends when the server sends `messages`.
Status client_verdict(std::uint32_t flags, const std::vector<Bytes>& messages) {
  net::ClientSession client;
  client.feed(*net::encode_message(1, net::ServerHello{{.max_message_size = 1 << 20}}));
  EXPECT_EQ(*client.get({.key = "t", .flags = flags}), 2U);
  for (const Bytes& message : messages) client.feed(message);
  return client.take(2).value_or(net::Reply{}).status;
}

Bytes announced(const Descriptor& descriptor, std::uint32_t index, std::uint32_t shards) {
  const std::uint64_t size = descriptor.buffers.empty() ? 0 : descriptor.buffers[0].byte_size;
  return *net::encode_message(2 + index, net::TensorDescriptor{descriptor, size, index, shards});
}

TEST(Guards, AClientNamesTheFirstFaultOfAShard) {
  const auto fault = [](const std::vector<Bytes>& messages) {
    return field_at_fault(client_verdict(net::kParallelOk, messages));
  };
  Descriptor first = zeros({1}).descriptor;
  first.shard = Shard{{2}, {0}};
  Descriptor second = first;
  second.shard = Shard{{3}, {1}};
  const Descriptor head{.shape = {1}, .layout = Composite{}, .shard = first.shard};
  EXPECT_EQ(field_at_fault(client_verdict(0, {announced(first, 0, 2)})), "total_shards");
  EXPECT_EQ(fault({announced(first, 0, net::kMaxShards + 1)}), "total_shards");
  EXPECT_EQ(fault({announced(head, 0, 2)}), "the shard");
  EXPECT_EQ(fault({announced(first, 0, 2), announced(second, 1, 2)}), "parent_shape");
}

TEST(Guards, AClientNamesTheFirstFaultOfAFrame) {
  const Bytes frame = *net::encode_message(2, net::TensorData{});
  const Descriptor head{.shape = {0}, .layout = Composite{.member_count = 1}};
  const Bytes end = *net::encode_message(2, net::TensorDataEnd{});
  EXPECT_EQ(cited(client_verdict(0, {announced(head, 0, 1), end, frame})),
            "transfer.descriptor-first");
  Bytes cut = frame;
  cut[8] = 7;  // Its payload_length.
  cut.pop_back();
  EXPECT_EQ(cited(client_verdict(0, {announced(zeros({1}).descriptor, 0, 1), cut})),
            "transfer.encoding");
}

TEST(Guards, AServerWithNoCpuSaysSo) {
  EXPECT_EQ(cited(net::select_device({.offered = {Device::Cuda}}, {}, Device::Cpu, 1)),
            "negotiation.cpu-unavailable");
}

TEST(Guards, AStreamInMemoryHandsOutNoCutTensor) {
  Bytes stream = *encode_stream(std::vector<Tensor>{zeros({2})});
  stream.pop_back();
  EXPECT_EQ(cited(StreamReader(Buffer::borrow(stream)).next()), "stream.truncated");
}

TEST(Guards, AKvSectionAfterTheIndexIsAWritersFault) {
  Bytes file = *encode_file({});
  const std::size_t kv = file.size() - kFileTrailerSize;
  file.insert(file.begin() + static_cast<std::ptrdiff_t>(kv), 8, 0);
  file[12] |= kHasKvMetadata;
  store_le<std::uint64_t>(&file[kv + 8 + 16], kv);
  store_le<std::uint32_t>(&file[kv + 8 + 24], 4);
  const std::vector<Error> faults = file_writer_faults(file);
  ASSERT_EQ(faults.size(), 1U);
  EXPECT_EQ(faults[0].clause().id, "file.structure");
}

TEST(Guards, APagedTensorNamesTheArgumentAtFault) {
  const Result<Tensor> paged = relayout(zeros({2, 1, 1}), BlockPaged{.page_size = 2},
                                        {.sequence_lengths = SequenceLengths{1, 1}});
  ASSERT_OK(paged);
  EXPECT_EQ(field_at_fault(View::open(*paged)), "sequence_lengths");
  EXPECT_EQ(field_at_fault(PagedView::open(*paged)->bits(2, {0, 0, 0})), "the sequence");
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
