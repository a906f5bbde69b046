#include "hurray/net/messages.hpp"

#include <array>
#include <bit>
#include <utility>

#include "core/length.hpp"
#include "stream/common.hpp"

namespace hurray::net {
namespace {

constexpr std::array kTypeNames = {"CLIENT_HELLO",   "SERVER_HELLO",
                                   "TENSOR_REQUEST", "TENSOR_DESCRIPTOR",
                                   "TENSOR_DATA",    "TENSOR_DATA_END",
                                   "TENSOR_PUT",     "TENSOR_PUT_ACK",
                                   "ERROR",          "PING",
                                   "PONG",           "RDMA_REGISTER",
                                   "RDMA_READY"};
constexpr std::array kCodeNames = {"PROTOCOL_VERSION_MISMATCH", "UNKNOWN_TENSOR",
                                   "LAYOUT_UNAVAILABLE",        "TRANSCODE_LIMIT_EXCEEDED",
                                   "DEVICE_UNAVAILABLE",        "INVALID_MESSAGE",
                                   "MESSAGE_TOO_LARGE",         "SHARD_MISMATCH"};

Clause encoding_clause(MessageType type) {
  switch (type) {
    case MessageType::ClientHello:
    case MessageType::ServerHello: return "hello.encoding"_clause;
    case MessageType::TensorRequest: return "request.encoding"_clause;
    case MessageType::TensorPut:
    case MessageType::TensorPutAck: return "put.encoding"_clause;
    case MessageType::Error: return "net.error-encoding"_clause;
    case MessageType::RdmaRegister:
    case MessageType::RdmaReady: return "rdma.encoding"_clause;
    default: return "transfer.encoding"_clause;
  }
}

// The rules that a message alone decides, for both directions.

Status check_layouts(const std::vector<LayoutEntry>& layouts) {
  HURRAY_EXPECT(layouts.size() <= UINT16_MAX, InvalidArgument, "layout_count", "at most 65535",
                layouts.size());
  for (const LayoutEntry& entry : layouts) {
    const std::size_t most = is_private(entry.tag) ? UINT16_MAX : 0;
    HURRAY_REQUIRE(entry.metadata.size() <= most, "hello.layout-entry"_clause, InvalidArgument,
                   "ext_metadata_length", cat("at most ", most), entry.metadata.size());
  }
  return {};
}

Status check_text(const char* field, const std::string& text, MessageType type) {
  HURRAY_REQUIRE(is_utf8(text), encoding_clause(type), InvalidMessage, field, "UTF-8",
                 io::in_quotes(text.substr(0, 64)));
  return {};
}

Status check_sync_modes(const Descriptor& descriptor) {
  for (std::size_t i = 0; i < descriptor.buffers.size(); ++i) {
    const SyncMode mode = descriptor.buffers[i].sync_mode;
    HURRAY_REQUIRE(mode == SyncMode::ProducerSynced, "net.sync-mode"_clause, InvalidSyncMode,
                   indexed("buffer", i, "sync_mode"), "0 on a network", name(mode));
  }
  return {};
}

Status check(const Hello& hello) {
  HURRAY_TRY(check_layouts(hello.layouts));
  HURRAY_EXPECT(hello.devices.size() <= UINT16_MAX && hello.memory_classes.size() <= UINT16_MAX,
                InvalidArgument, "device_count or class_count", "at most 65535", "more");
  const std::uint64_t flags = hello.capabilities;
  // A later version may give the reserved bits a meaning.
  HURRAY_REQUIRE(flags >> 4 == 0 || hello.protocol_version > kProtocolVersion,
                 "hello.reserved-flags"_clause, InvalidMessage, "capability_flags",
                 "bits 4 to 63 clear", hex(flags));
  HURRAY_REQUIRE((flags & kRdmaGpuDirect) == 0 || (flags & kRdmaDataPlane) != 0,
                 "hello.gpudirect-flag"_clause, InvalidMessage, "capability_flags",
                 "RDMA_DATA_PLANE along with RDMA_GPUDIRECT", hex(flags));
  return {};
}

Status check(const TensorRequest& request) {
  HURRAY_TRY(check_text("tensor_key", request.key, MessageType::TensorRequest));
  HURRAY_TRY(check_layouts(request.layouts));
  HURRAY_REQUIRE(std::has_single_bit(request.min_alignment), "request.alignment"_clause,
                 InvalidMessage, "min_alignment", "a power of two", request.min_alignment);
  HURRAY_REQUIRE(request.flags >> 2 == 0, "request.reserved-flags"_clause, InvalidMessage,
                 "request_flags", "bits 2 to 31 clear", hex(request.flags));
  return {};
}

Status check(const TensorDescriptor& message) {
  HURRAY_REQUIRE(message.shard_index < message.total_shards, "parallel.shard-fields"_clause,
                 InvalidMessage, "shard_index",
                 cat("less than total_shards, ", message.total_shards), message.shard_index);
  return check_sync_modes(message.descriptor);
}

Status check(const TensorPut& put) {
  HURRAY_TRY(check_text("tensor_key", put.key, MessageType::TensorPut));
  return check_sync_modes(put.descriptor);
}

Status check(const ErrorMessage& error) {
  return check_text("message", error.text, MessageType::Error);
}

Status check_message(const Message& message) {
  return std::visit(
      [](const auto& m) {
        if constexpr (requires { check(m); }) {
          return check(m);
        } else {
          return Status{};
        }
      },
      message);
}

// Reading.

std::string read_text(WireReader& in, const char* length, const char* field) {
  const auto size = in.read<std::uint32_t>(length);
  return std::string(io::text_of(in.read_bytes(field, size, io::show_quoted)));
}

std::vector<LayoutEntry> read_layouts(WireReader& in, const char* field) {
  std::vector<LayoutEntry> entries;
  const auto count = in.read<std::uint16_t>("layout_count");
  for (std::size_t i = 0; i < count && in.status(); ++i) {
    LayoutEntry entry{in.read<LayoutTag>({field, i, "layout_tag"}, show_tag<LayoutTag>)};
    if (is_private(entry.tag)) {
      const auto size = in.read<std::uint16_t>({field, i, "ext_metadata_length"});
      const ByteSpan metadata = in.read_bytes({field, i, "ext_metadata"}, size);
      entry.metadata.assign(metadata.begin(), metadata.end());
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

template <typename Tag>
std::vector<Tag> read_tags(WireReader& in, const char* count_field, const char* field) {
  std::vector<Tag> tags;
  const auto count = in.read<std::uint16_t>(count_field);
  for (std::size_t i = 0; i < count && in.status(); ++i) {
    tags.push_back(in.read<Tag>({field, i}, show_tag<Tag>));
  }
  return tags;
}

Hello read_hello(WireReader& in) {
  Hello hello{in.read<std::uint32_t>("protocol_version"),
              in.read<std::uint32_t>("max_message_size"),
              in.read<std::uint64_t>("capability_flags", show_hex<16>),
              read_layouts(in, "supported_layouts"),
              read_tags<Device>(in, "device_count", "supported_devices")};
  if (!in.rest().empty()) {
    hello.memory_classes = read_tags<MemoryClass>(in, "class_count", "supported_memory_classes");
  }
  if (hello.protocol_version > kProtocolVersion) in.read_bytes("later fields", in.rest().size());
  return hello;
}

Result<Descriptor> read_descriptor(WireReader& in, std::uint32_t size, Clause clause,
                                   const DescriptorOptions& options) {
  const std::uint64_t origin = in.offset();
  const ByteSpan bytes =
      in.read_part("descriptor", size, {ErrorKind::InvalidMessage, clause}).rest();
  HURRAY_TRY(in.status());
  HURRAY_ASSIGN(Descriptor descriptor, decode_descriptor(bytes, options, in.listener(), origin));
  const std::uint32_t length = *peek_descriptor_length(bytes);
  HURRAY_REQUIRE_AT(origin, length == size, clause, InvalidMessage, "descriptor_length",
                    cat("its prefix, ", size), length);
  return descriptor;
}

Result<Message> read_message(WireReader& in, MessageType type, const DescriptorOptions& options) {
  const Clause clause = encoding_clause(type);
  switch (type) {
    case MessageType::ClientHello: return ClientHello{read_hello(in)};
    case MessageType::ServerHello: return ServerHello{read_hello(in)};
    case MessageType::TensorRequest:
      return TensorRequest{read_text(in, "tensor_key_length", "tensor_key"),
                           read_layouts(in, "preferred_layouts"),
                           in.read<Device>("preferred_device", show_tag<Device>),
                           in.read<std::uint32_t>("min_alignment"),
                           in.read<std::uint32_t>("request_flags", show_hex<8>)};
    case MessageType::TensorDescriptor: {
      HURRAY_ASSIGN(const auto size, peek_descriptor_length(in.rest(), nullptr, in.offset()));
      HURRAY_ASSIGN(Descriptor descriptor, read_descriptor(in, size, clause, options));
      return TensorDescriptor{std::move(descriptor), in.read<std::uint64_t>("total_data_bytes"),
                              in.read<std::uint32_t>("shard_index"),
                              in.read<std::uint32_t>("total_shards")};
    }
    case MessageType::TensorData:
      return TensorData{in.read<std::uint64_t>("byte_offset_in_buffer"),
                        in.read_bytes("data", in.rest().size())};
    case MessageType::TensorDataEnd: return TensorDataEnd{};
    case MessageType::TensorPut: {
      std::string key = read_text(in, "tensor_key_length", "tensor_key");
      const auto size = in.read<std::uint32_t>("descriptor_size");
      HURRAY_ASSIGN(Descriptor descriptor, read_descriptor(in, size, clause, options));
      return TensorPut{std::move(key), std::move(descriptor),
                       in.read<std::uint64_t>("total_data_bytes")};
    }
    case MessageType::TensorPutAck: return TensorPutAck{};
    case MessageType::Error:
      return ErrorMessage{in.read<ErrorCode>("error_code", show_tag<ErrorCode>),
                          read_text(in, "message_length", "message")};
    case MessageType::Ping:
    case MessageType::Pong:
      in.read_bytes("content", in.rest().size());  // Ruling network-profile.
      return type == MessageType::Ping ? Message(Ping{}) : Message(Pong{});
    case MessageType::RdmaRegister: {
      RdmaRegister region{in.read<std::uint64_t>("remote_addr", show_hex<16>),
                          in.read<std::uint64_t>("length")};
      const ByteSpan rkey = in.read_bytes("rkey", in.read<std::uint32_t>("rkey_length"));
      region.rkey.assign(rkey.begin(), rkey.end());
      return region;
    }
    case MessageType::RdmaReady: return RdmaReady{};
  }
  return check_type(type).error();
}

// Writing.

struct PayloadWriter {
  template <typename Count>
  void counted(ByteSpan bytes) const {
    out.write(static_cast<Count>(bytes.size()));
    out.write_bytes(bytes);
  }

  template <typename Tag>
  void list(const std::vector<Tag>& tags) const {
    out.write(static_cast<std::uint16_t>(tags.size()));
    for (const Tag tag : tags) out.write(tag);
  }

  void list(const std::vector<LayoutEntry>& entries) const {
    out.write(static_cast<std::uint16_t>(entries.size()));
    for (const LayoutEntry& entry : entries) {
      out.write(entry.tag);
      if (is_private(entry.tag)) counted<std::uint16_t>(entry.metadata);
    }
  }

  void operator()(const Hello& hello) const {
    out.write(hello.protocol_version);
    out.write(hello.max_message_size);
    out.write(hello.capabilities);
    list(hello.layouts);
    list(hello.devices);
    list(hello.memory_classes);
  }
  void operator()(const TensorRequest& request) const {
    counted<std::uint32_t>(io::bytes_of(request.key));
    list(request.layouts);
    out.write(request.device);
    out.write(request.min_alignment);
    out.write(request.flags);
  }
  void operator()(const TensorDescriptor& message) const {
    out.write_bytes(descriptor);
    out.write(message.total_data_bytes);
    out.write(message.shard_index);
    out.write(message.total_shards);
  }
  void operator()(const TensorData& frame) const {
    out.write(frame.offset);
    out.write_bytes(frame.data);
  }
  void operator()(const TensorPut& put) const {
    counted<std::uint32_t>(io::bytes_of(put.key));
    counted<std::uint32_t>(descriptor);
    out.write(put.total_data_bytes);
  }
  void operator()(const ErrorMessage& error) const {
    out.write(error.code);
    counted<std::uint32_t>(io::bytes_of(error.text));
  }
  void operator()(const RdmaRegister& region) const {
    out.write(region.remote_address);
    out.write(region.length);
    counted<std::uint32_t>(region.rkey);
  }
  template <typename Empty>
    requires std::is_empty_v<Empty>
  void operator()(const Empty& /*message*/) const {}

  WireWriter& out;
  ByteSpan descriptor;
};

void write_header(WireWriter& out, MessageType type, std::uint32_t stream, std::size_t size) {
  out.write(type);
  out.write(stream);
  out.write(static_cast<std::uint32_t>(size));
}

Result<Bytes> encode_descriptor_of(const Message& message, const DescriptorOptions& options) {
  if (const auto* m = std::get_if<TensorDescriptor>(&message))
    return encode(m->descriptor, options);
  if (const auto* m = std::get_if<TensorPut>(&message)) return encode(m->descriptor, options);
  return Bytes{};
}

}  // namespace

std::string name(MessageType type) {
  const auto tag = static_cast<std::uint32_t>(type);
  return tag - 1 < kTypeNames.size() ? kTypeNames[tag - 1] : hex(tag);
}

std::string name(ErrorCode code) {
  const auto tag = static_cast<std::uint32_t>(code);
  return tag - 1 < kCodeNames.size() ? kCodeNames[tag - 1] : hex(tag);
}

MessageType message_type(const Message& message) {
  return static_cast<MessageType>(message.index() + 1);
}

Result<MessageHeader> decode_header(ByteSpan input, Listener* listener, std::uint64_t origin) {
  WireReader in(input, {ErrorKind::InvalidMessage, "net.header"_clause}, listener, origin);
  const MessageHeader header{in.read<MessageType>("message_type", show_tag<MessageType>),
                             in.read<std::uint32_t>("stream_id"),
                             in.read<std::uint32_t>("payload_length")};
  HURRAY_TRY(in.status());
  return header;
}

Status check_type(MessageType type) {
  const auto tag = static_cast<std::uint32_t>(type);
  HURRAY_REQUIRE(tag != 0xFF, "net.invalid-type"_clause, InvalidMessage, "message_type",
                 "0x01 to 0x0D", hex(tag));
  HURRAY_REQUIRE(tag < 0xF0 || tag > 0xFE, "net.private-type"_clause, InvalidMessage,
                 "message_type", "no private type, since none was agreed", hex(tag));
  HURRAY_REQUIRE(tag - 1 < kTypeNames.size(), "net.unknown-type"_clause, InvalidMessage,
                 "message_type", "0x01 to 0x0D", hex(tag));
  return {};
}

Result<Message> decode_payload(MessageType type, ByteSpan payload, const DescriptorOptions& options,
                               Listener* listener, std::uint64_t origin) {
  WireReader in(payload, {ErrorKind::InvalidMessage, encoding_clause(type)}, listener, origin);
  HURRAY_ASSIGN(Message message, read_message(in, type, options));
  HURRAY_TRY(in.status());
  HURRAY_REQUIRE_AT(in.offset(), in.rest().empty(), encoding_clause(type), InvalidMessage,
                    cat("the payload_length of ", name(type)), in.offset() - origin,
                    payload.size());
  HURRAY_TRY(check_message(message));
  return message;
}

Result<Bytes> encode_message(std::uint32_t stream, const Message& message,
                             const DescriptorOptions& options) {
  HURRAY_TRY(check_message(message));
  HURRAY_ASSIGN(const Bytes descriptor, encode_descriptor_of(message, options));
  WireWriter counter;
  std::visit(PayloadWriter{counter, descriptor}, message);
  HURRAY_TRY(require_length_fits(counter.size(), "payload_length", "net.header"_clause));
  return written_by([&](WireWriter& out) {
    write_header(out, message_type(message), stream, counter.size());
    std::visit(PayloadWriter{out, descriptor}, message);
  });
}

Bytes encode_frame_start(std::uint32_t stream, std::uint64_t offset, std::size_t size) {
  return written_by([&](WireWriter& out) {
    write_header(out, MessageType::TensorData, stream, kFramePrefixSize + size);
    out.write(offset);
  });
}

}  // namespace hurray::net
