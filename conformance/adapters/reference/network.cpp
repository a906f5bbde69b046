#include "network.hpp"

#include <utility>

#include "hurray/io/stream.hpp"
#include "hurray/net/sockets.hpp"

namespace hurray::conformance {
namespace {

using namespace net;

std::string text_of(ByteSpan bytes) { return {bytes.begin(), bytes.end()}; }
Bytes copy_of(ByteSpan bytes) { return {bytes.begin(), bytes.end()}; }

Result<Client> connect(const Request& request) {
  ClientOptions options;
  options.retry_in_frames = false;  // An operation makes one transfer.
  if (request.get("rdma") != 0) options.rdma = {RdmaTransport::SharedMemory, /*threshold=*/1024};
  return Client::connect(cat(request.text("host"), ":", request.text("port")), options);
}

// A message's fields under their names, once for reading and for writing.
template <typename Fields, typename M>
void visit_fields(Fields& field, M& m) {
  if constexpr (std::is_base_of_v<Hello, M>) {
    field("protocol_version", m.protocol_version);
    field("max_message_size", m.max_message_size);
    field("capability_flags", m.capabilities);
    field("layout", m.layouts);
    field.list("devices", m.devices);
    field.list("memory_classes", m.memory_classes);
  } else if constexpr (std::is_same_v<M, TensorRequest>) {
    field("key", m.key);
    field("layout", m.layouts);
    field("preferred_device", m.device);
    field("min_alignment", m.min_alignment);
    field("request_flags", m.flags);
  } else if constexpr (std::is_same_v<M, TensorDescriptor>) {
    field("descriptor", m.descriptor);
    field("total_data_bytes", m.total_data_bytes);
    field("shard_index", m.shard_index);
    field("total_shards", m.total_shards);
  } else if constexpr (std::is_same_v<M, TensorData>) {
    field("byte_offset_in_buffer", m.offset);
    field("data", m.data);
  } else if constexpr (std::is_same_v<M, TensorPut>) {
    field("key", m.key);
    field("descriptor", m.descriptor);
    field("total_data_bytes", m.total_data_bytes);
  } else if constexpr (std::is_same_v<M, ErrorMessage>) {
    field("error_code", m.code);
    field("error_message", m.text);
  } else if constexpr (std::is_same_v<M, RdmaRegister>) {
    field("remote_addr", m.remote_address);
    field("length", m.length);
    field("rkey", m.rkey);
  }
}

struct ToReply {
  template <typename T>
    requires std::is_scalar_v<T>
  void operator()(const std::string& name, T value) {
    values.emplace_back(name, cat(static_cast<std::uint64_t>(value)));
  }
  void operator()(const std::string& name, ByteSpan bytes) {
    values.emplace_back(name, to_hex(bytes));
  }
  void operator()(const std::string& name, const std::string& text) {
    (*this)(name, Bytes(text.begin(), text.end()));
  }
  void operator()(const std::string& name, const Descriptor& d) { (*this)(name, *encode(d)); }
  void operator()(const std::string& name, const std::vector<LayoutEntry>& entries) {
    (*this)(name + "_count", entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      (*this)(indexed(name, i, "tag"), entries[i].tag);
      if (is_private(entries[i].tag)) (*this)(indexed(name, i, "metadata"), entries[i].metadata);
    }
  }
  template <typename List>
  void list(const std::string& name, const List& items) {
    std::string text;
    for (const auto item : items) append_item(text, cat(static_cast<std::uint64_t>(item)));
    values.emplace_back(name, text);
  }

  NamedValues values;
};

struct FromRequest {
  template <typename T>
    requires std::is_scalar_v<T>
  void operator()(const std::string& name, T& value) const {
    request.read(name, value);
  }
  void operator()(const std::string& name, ByteSpan& bytes) const { bytes = request.bytes(name); }
  void operator()(const std::string& name, Bytes& bytes) const {
    bytes = copy_of(request.bytes(name));
  }
  void operator()(const std::string& name, std::string& text) const {
    text = text_of(request.bytes(name));
  }
  void operator()(const std::string& name, Descriptor& descriptor) {
    if (Result<Descriptor> decoded = decode_descriptor(request.bytes(name))) {
      descriptor = std::move(*decoded);
    } else {
      status = decoded.error();
    }
  }
  void operator()(const std::string& name, std::vector<LayoutEntry>& entries) const {
    for (std::size_t i = 0; i < request.get(name + "_count"); ++i) {
      entries.push_back({request.get<LayoutTag>(indexed(name, i, "tag")),
                         copy_of(request.bytes(indexed(name, i, "metadata")))});
    }
  }
  template <typename Tag>
  void list(const std::string& name, std::vector<Tag>& tags) const {
    for (const std::uint64_t item : request.list(name)) tags.push_back(static_cast<Tag>(item));
  }

  const Request& request;
  Status status = {};
};

// `type` has passed check_type().
template <std::size_t Position = 0>
Message blank_message(MessageType type) {
  if constexpr (Position + 1 < std::variant_size_v<Message>) {
    if (static_cast<std::size_t>(type) != Position + 1) return blank_message<Position + 1>(type);
  }
  return Message(std::in_place_index<Position>);
}

}  // namespace

std::string network_features() {
  return cat("network.messages network.client network.client.parallel network.client.put",
             check_rdma(RdmaTransport::SharedMemory)
                 ? " network.client.rdma network.client.rdma.profile"
                 : "");
}

Result<NamedValues> answer_client_get(const Request& request) {
  const bool parallel = request.get("parallel") != 0;
  HURRAY_ASSIGN(Client client, connect(request));
  HURRAY_ASSIGN(const Tensor tensor, client.get({.key = text_of(request.bytes("key")),
                                                 .flags = parallel ? kParallelOk : 0}));
  if (!parallel) {
    HURRAY_ASSIGN(const Bytes stream, encode_stream({&tensor, 1}));
    return stream_contents(stream);
  }
  ToReply reply;
  reply.list("shape", tensor.descriptor.shape);
  HURRAY_ASSIGN(std::string elements, elements_text(tensor));
  reply.values.emplace_back("elements", std::move(elements));
  return reply.values;
}

Result<NamedValues> answer_client_put(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, request.tensors());
  HURRAY_EXPECT(tensors.size() == 1, InvalidArgument, "the number of tensors", 1, tensors.size());
  HURRAY_ASSIGN(Client client, connect(request));
  HURRAY_TRY(client.put(text_of(request.bytes("key")), tensors[0]));
  return NamedValues{};
}

Result<NamedValues> answer_decode_message(const Request& request) {
  const ByteSpan bytes = request.bytes("bytes");
  HURRAY_ASSIGN(const MessageHeader header, decode_header(bytes));
  const ByteSpan rest = bytes.subspan(kMessageHeaderSize);
  HURRAY_REQUIRE(rest.size() >= header.payload_length, "net.payload-length"_clause, InvalidMessage,
                 "what there is of the payload", header.payload_length, rest.size());
  HURRAY_ASSIGN(Message message, decode_payload(header.type, rest.first(header.payload_length), {},
                                                nullptr, kMessageHeaderSize));
  ToReply reply;
  reply("message_type", header.type);
  reply("stream_id", header.stream);
  reply("payload_length", header.payload_length);
  std::visit([&](auto& m) { visit_fields(reply, m); }, message);
  return reply.values;
}

Result<NamedValues> answer_encode_message(const Request& request) {
  const auto type = request.get<MessageType>("message_type");
  HURRAY_TRY(check_type(type));
  Message message = blank_message(type);
  FromRequest fields{request};
  std::visit([&](auto& m) { visit_fields(fields, m); }, message);
  HURRAY_TRY(fields.status);
  HURRAY_ASSIGN(const Bytes bytes,
                encode_message(request.get<std::uint32_t>("stream_id"), message));
  return NamedValues{{"bytes", to_hex(bytes)}};
}

}  // namespace hurray::conformance
