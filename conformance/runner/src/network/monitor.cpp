#include "network/monitor.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "support/text.hpp"

namespace hurray::runner::network {
namespace {

// Hundreds of times the largest tensor of any case.
constexpr std::uint64_t kMostBytes = 16 << 20;

bool may_send(Role role, Type type, bool has_rdma) {
  switch (type) {
    case Type::ClientHello:
    case Type::Request:
    case Type::Put: return role == Role::Client;
    case Type::ServerHello:
    case Type::Descriptor:
    case Type::PutAck: return role == Role::Server;
    case Type::RdmaRegister:
    case Type::RdmaReady: return has_rdma;
    default: return type >= Type::ClientHello && type <= Type::Pong;
  }
}

Descriptor descriptor_in(ByteSpan bytes) {
  Result<Descriptor> decoded = decode_descriptor(bytes);
  if (!decoded) {
    throw Violation{std::string(decoded.error().clause().id), decoded.error().message()};
  }
  for (const BufferHandle& handle : decoded->buffers) {
    require(handle.sync_mode == SyncMode::ProducerSynced, "net.sync-mode"_clause,
            "a buffer's sync_mode is not 0");
  }
  return std::move(*decoded);
}

Event on_request(const Message& message) {
  const TensorRequest request = TensorRequest::parse(message);
  require(message.stream != 0, "net.header"_clause, "a request is on the reserved stream 0");
  require(std::has_single_bit(request.min_alignment), "request.alignment"_clause,
          fmt::format("min_alignment is {}", request.min_alignment));
  require(request.flags < 4, "request.reserved-flags"_clause,
          fmt::format("request_flags is {:#x}", request.flags));
  return {"request",
          message.stream,
          {{"key", to_hex(request.key)}, {"parallel", request.allows_shards() ? "1" : "0"}}};
}

}  // namespace

void Monitor::sent(const Message& message) {
  try {
    if (message.type == Type::ClientHello || message.type == Type::ServerHello) {
      our_hello_ = Hello::parse(message);
    } else if (message.type == Type::Put) {
      streams_[message.stream].awaits_ack = true;
    } else if (message.type == Type::Request) {
      streams_[message.stream] = {.owed = 1};
      if (TensorRequest::parse(message).allows_shards()) parallel_request_ = message.stream;
    }
  } catch (const Violation&) {
    return;  // A malformed message of ours promises the peer nothing.
  }
}

bool Monitor::both_have(std::uint64_t flags) const {
  return our_hello_ && their_hello_ &&
         (our_hello_->capabilities & their_hello_->capabilities & flags) == flags;
}

void Monitor::check_header(const Message& message) const {
  const auto tag = static_cast<std::uint32_t>(message.type);
  const std::string what = name(message.type);
  require(tag != 0xFF, "net.invalid-type"_clause, "it sent " + what);
  require(tag < 0xF0 || tag > 0xFE, "net.private-type"_clause, "it sent " + what + " unasked");
  if (!their_hello_ && peer_ == Role::Client) {
    require(message.type == Type::ClientHello, "hello.client-first"_clause,
            "it began with " + what);
  } else if (!their_hello_) {
    require(message.type == Type::ServerHello || message.type == Type::Error,
            "hello.server-first"_clause, "it began with " + what);
  }
  require(may_send(peer_, message.type, both_have(kRdmaDataPlane)), "net.header"_clause,
          fmt::format("it sent {}, which has no place here", what));
  // A peer cannot keep to a limit too small for a refusal.
  const bool is_limited = our_hello_ && their_hello_ && message.type != Type::Error;
  const std::uint64_t limit = is_limited ? our_hello_->max_message_size : kMostBytes;
  require(message.length <= limit, "net.message-size"_clause,
          fmt::format("{} has {} bytes, and our limit is {}", what, message.length, limit));
}

std::optional<Event> Monitor::received(const Message& message) {
  switch (message.type) {
    case Type::ClientHello:
    case Type::ServerHello: return on_hello(message);
    case Type::Request: return on_request(message);
    case Type::Descriptor: on_descriptor(message); break;
    case Type::Put: on_put(message); break;
    case Type::Data: on_data(message); break;
    case Type::DataEnd: return on_end(message);
    case Type::PutAck:
      Fields(message, "put.encoding"_clause).finish();
      require(std::exchange(stream_of(message).awaits_ack, false), "net.header"_clause,
              fmt::format("TENSOR_PUT_ACK is on stream {}, where nothing was put", message.stream));
      require(!our_offer(message.stream), "rdma.read-after-end"_clause,
              "TENSOR_PUT_ACK came before our TENSOR_DATA_END");
      return Event{"ack", message.stream};
    case Type::RdmaRegister: return on_register(message);
    case Type::RdmaReady: return on_ready(message);
    case Type::Error: return on_error(message);
    case Type::Pong:
      return Event{"pong", message.stream, {{"pong_stream", std::to_string(message.stream)}}};
    default: break;
  }
  return std::nullopt;
}

Event Monitor::on_hello(const Message& message) {
  const Hello hello = Hello::parse(message);
  require(hello.capabilities < 16, "hello.reserved-flags"_clause,
          fmt::format("capability_flags is {:#x}", hello.capabilities));
  require((hello.capabilities & (kRdmaDataPlane | kRdmaGpuDirect)) != kRdmaGpuDirect,
          "hello.gpudirect-flag"_clause, "it offers RDMA_GPUDIRECT without RDMA_DATA_PLANE");
  if (peer_ == Role::Server && our_hello_) {
    require(hello.version <= our_hello_->version, "hello.version"_clause,
            fmt::format("it answered version {} with {}", our_hello_->version, hello.version));
  }
  their_hello_ = hello;
  return {"hello",
          message.stream,
          {{"protocol_version", std::to_string(hello.version)},
           {"hello_stream", std::to_string(message.stream)}}};
}

Monitor::Stream& Monitor::stream_of(const Message& message) {
  if (parallel_request_ && message.type == Type::Descriptor) {
    streams_.try_emplace(message.stream, Stream{.owed = 1});
  }
  const auto found = streams_.find(message.stream);
  require(found != streams_.end(), "net.header"_clause,
          fmt::format("{} is on stream {}, which was never opened", name(message.type),
                      message.stream));
  require(!found->second.failed, "net.error-closes"_clause,
          fmt::format("{} follows its ERROR on stream {}", name(message.type), message.stream));
  return found->second;
}

void Monitor::begin(Stream& stream, Arrival tensor) {
  require(!stream.open,
          stream.owed > 1 || !stream.done.empty() ? "transfer.composite-order"_clause
                                                  : "transfer.order"_clause,
          "a descriptor came before the last one's TENSOR_DATA_END");
  require(stream.owed != 0, "transfer.order"_clause, "a descriptor came after the whole answer");
  require(tensor.total_bytes <= kMostBytes, "transfer.frames-total"_clause,
          fmt::format("total_data_bytes is {}, far more than the tensor has", tensor.total_bytes));
  if (const auto* head = std::get_if<Composite>(&tensor.descriptor.layout)) {
    stream.owed += head->member_count;
  }
  stream.open = std::move(tensor);
}

void Monitor::on_descriptor(const Message& message) {
  constexpr std::size_t kBeforeLength = 6;
  Stream& stream = stream_of(message);
  Arrival tensor{descriptor_in(message.payload)};
  Fields in(message, "transfer.encoding"_clause);
  in.bytes(load_le<std::uint32_t>(message.payload.data() + kBeforeLength));
  tensor.total_bytes = in.integer<std::uint64_t>();
  tensor.shard_index = in.integer<std::uint32_t>();
  tensor.total_shards = in.integer<std::uint32_t>();
  in.finish();

  const std::string place = fmt::format("shard {} of {}", tensor.shard_index, tensor.total_shards);
  if (parallel_request_ && tensor.total_shards > 1) {
    require(tensor.shard_index < tensor.total_shards && tensor.descriptor.shard,
            "parallel.shard-fields"_clause, place + " is out of range, or has no shard section");
  } else {
    require(tensor.shard_index == 0 && tensor.total_shards == 1, "transfer.encoding"_clause,
            "a transfer that is not parallel says " + place);
  }
  // Every case asks for standard host memory, or for a device that the server does not have.
  for (const BufferHandle& handle : tensor.descriptor.buffers) {
    require(handle.device == Device::Cpu, "negotiation.preferred-device"_clause,
            fmt::format("a buffer is on device {}", static_cast<int>(handle.device)));
    require(handle.memory_class == MemoryClass::Standard, "negotiation.memory-class"_clause,
            "a buffer is in a memory class that the client did not list");
  }
  begin(stream, std::move(tensor));
}

void Monitor::on_put(const Message& message) {
  Fields in(message, "put.encoding"_clause);
  Bytes key = in.counted<std::uint32_t>();
  const Bytes descriptor = in.counted<std::uint32_t>();
  const auto total = in.integer<std::uint64_t>();
  in.finish();
  Stream& stream = streams_[message.stream];
  if (stream.owed == 0) stream = {.owed = 1, .key = std::move(key)};
  begin(stream, {descriptor_in(descriptor), total});
}

Arrival& Monitor::open_tensor(const Message& message) {
  Stream& stream = stream_of(message);
  if (!stream.open) {
    throw Violation{std::string(("transfer.order"_clause).id),
                    name(message.type) + " follows no descriptor"};
  }
  return *stream.open;
}

void Monitor::on_data(const Message& message) {
  Arrival& tensor = open_tensor(message);
  if (const auto& offer = their_offer(message.stream)) offer->check_frame();
  require(tensor.total_bytes != 0, "transfer.empty-no-frames"_clause,
          "a frame came although total_data_bytes is 0");
  Fields in(message, "transfer.encoding"_clause);
  const auto offset = in.integer<std::uint64_t>();
  require(offset == tensor.data.size(), "transfer.frames-contiguous"_clause,
          fmt::format("a frame starts at {}, expected {}", offset, tensor.data.size()));
  require(in.rest().size() <= tensor.total_bytes - offset, "transfer.frames-total"_clause,
          fmt::format("the frames run past total_data_bytes, {}", tensor.total_bytes));
  tensor.data.insert(tensor.data.end(), in.rest().begin(), in.rest().end());
}

std::optional<Event> Monitor::on_register(const Message& message) {
  Region region = Region::parse(message);
  if (std::optional<OurOffer>& ours = our_offer(message.stream)) {
    ours->take_destination(std::move(region), both_have(kRdmaGpuDirect));
    return std::nullopt;
  }
  const Stream& stream = streams_[message.stream];
  require(!stream.failed, "net.error-closes"_clause,
          fmt::format("RDMA_REGISTER follows its ERROR on stream {}", message.stream));
  if (!stream.open || !stream.open->data.empty() || stream.their_offer) {
    throw Violation{
        std::string(("rdma.register-order"_clause).id),
        fmt::format("RDMA_REGISTER does not come straight after a descriptor on stream {}",
                    message.stream)};
  }
  for (const BufferHandle& handle : stream.open->descriptor.buffers) {
    require(handle.byte_size == 0 || handle.alignment >= 4096, "handle.page-alignment"_clause,
            fmt::format("it offers RDMA for a buffer whose alignment is {}", handle.alignment));
  }
  their_offer(message.stream).emplace(region, stream.open->total_bytes);
  return Event{"offer", message.stream};
}

Event Monitor::on_ready(const Message& message) {
  Fields(message, "rdma.encoding"_clause).finish();
  std::optional<OurOffer>& ours = our_offer(message.stream);
  require(ours && ours->take_answer(), "rdma.destination-order"_clause,
          fmt::format("RDMA_READY answers no offer on stream {}", message.stream));
  return {"ready", message.stream};
}

// In place of RDMA_READY it leaves the stream open (ruling network-profile).
Event Monitor::on_error(const Message& message) {
  Fields in(message, "net.error-encoding"_clause);
  const auto code = in.integer<std::uint32_t>();
  const Bytes text = in.counted<std::uint32_t>();
  in.finish();
  Stream& stream = streams_[message.stream];
  const bool declines = stream.our_offer && stream.our_offer->take_answer();
  if (!declines) stream.failed = true;
  return {declines ? "declined" : "error",
          message.stream,
          {{"error_code", std::to_string(code)}, {"error_message", {text.begin(), text.end()}}}};
}

std::optional<Event> Monitor::on_end(const Message& message) {
  Arrival tensor = std::move(open_tensor(message));
  Fields(message, "transfer.encoding"_clause).finish();
  if (const auto offer = std::exchange(their_offer(message.stream), {})) offer->end(tensor.data);
  require(tensor.data.size() == tensor.total_bytes,
          tensor.data.empty() ? "transfer.has-frames"_clause : "transfer.frames-total"_clause,
          fmt::format("the frames hold {} bytes, and total_data_bytes is {}", tensor.data.size(),
                      tensor.total_bytes));
  Stream& stream = stream_of(message);
  stream.open.reset();
  --stream.owed;
  if (tensor.total_shards > 1) return on_shard(std::move(tensor));
  stream.done.push_back(std::move(tensor));
  if (stream.owed != 0) return std::nullopt;
  Event event{"tensor", message.stream, {}, std::exchange(stream.done, {})};
  if (peer_ == Role::Client) event.values["key"] = to_hex(stream.key);
  return event;
}

std::optional<Event> Monitor::on_shard(Arrival shard) {
  for (const Arrival& other : shards_) {
    require(other.shard_index != shard.shard_index && other.total_shards == shard.total_shards,
            "parallel.shard-fields"_clause, "two shards share an index, or differ in total_shards");
  }
  shards_.push_back(std::move(shard));
  if (shards_.size() < shards_.back().total_shards) return std::nullopt;
  return Event{"tensor", parallel_request_.value_or(0), {}, std::exchange(shards_, {})};
}

}  // namespace hurray::runner::network
