// The messages of the network transport (interchange.md), as plain data: decode and encode.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "hurray/descriptor/descriptor.hpp"

namespace hurray::net {

/// What our HELLO declares. It is apart from the versions of descriptors and files.
inline constexpr std::uint32_t kProtocolVersion = 1;
/// The bytes before every payload: the type, the stream and the payload's length.
inline constexpr std::size_t kMessageHeaderSize = 12;

/// The bytes of a TENSOR_DATA payload that come before its data.
inline constexpr std::size_t kFramePrefixSize = 8;

/// @{
/// A bit of Hello::capabilities. It says that this end offers the feature.
inline constexpr std::uint64_t kTranscoding = 1U << 0;
inline constexpr std::uint64_t kParallelStreams = 1U << 1;
inline constexpr std::uint64_t kRdmaDataPlane = 1U << 2;
inline constexpr std::uint64_t kRdmaGpuDirect = 1U << 3;
/// @}

/// A bit of TensorRequest::flags: the server may convert the tensor to a layout that was asked for.
inline constexpr std::uint32_t kAllowTranscode = 1U << 0;
/// A bit of TensorRequest::flags: the server may answer in shards, on several streams.
inline constexpr std::uint32_t kParallelOk = 1U << 1;

/// Shard k of a request answers on the request's stream plus k (ruling network-profile).
inline constexpr std::uint32_t kMaxShards = 64;

/// The first field of a message's header. Private types have no enumerator.
enum class MessageType : std::uint32_t {
  ClientHello = 0x01,
  ServerHello = 0x02,
  TensorRequest = 0x03,
  TensorDescriptor = 0x04,
  TensorData = 0x05,
  TensorDataEnd = 0x06,
  TensorPut = 0x07,
  TensorPutAck = 0x08,
  Error = 0x09,
  Ping = 0x0A,
  Pong = 0x0B,
  RdmaRegister = 0x0C,
  RdmaReady = 0x0D,
};

/// Why an ERROR message was sent. The last three are ours, from the range that is left to
/// implementations.
enum class ErrorCode : std::uint32_t {
  ProtocolVersionMismatch = 0x01,
  UnknownTensor = 0x02,
  LayoutUnavailable = 0x03,
  TranscodeLimitExceeded = 0x04,
  DeviceUnavailable = 0x05,
  InvalidMessage = 0x06,
  MessageTooLarge = 0x07,
  ShardMismatch = 0x08,
  Refused = 0xF0,
  LimitExceeded = 0xF1,
  TimedOut = 0xF2,
  RdmaDeclined = 0xF3,  ///< In place of RDMA_READY: the stream goes on, with frames.
};

/// @{
/// The specification's name, such as "TENSOR_DATA", or else the number.
std::string name(MessageType type);
std::string name(ErrorCode code);
/// @}

/// The kMessageHeaderSize bytes that start every message.
struct MessageHeader {
  MessageType type = {};             ///< As it was read: see check_type().
  std::uint32_t stream = 0;          ///< Tells apart the exchanges on one connection.
  std::uint32_t payload_length = 0;  ///< In bytes, without this header.
};

/// A layout as a HELLO offers it or a request asks for it.
struct LayoutEntry {
  LayoutTag tag = LayoutTag::RowMajor;  ///< The tag alone: it has no tile shape or strides.
  Bytes metadata = {};                  ///< Only a private tag has any.

  friend bool operator==(const LayoutEntry&, const LayoutEntry&) = default;
};

/// What one end of a connection can do. Each sends one before anything else.
struct Hello {
  std::uint32_t protocol_version = kProtocolVersion;  ///< A server refuses one that it lacks.
  std::uint32_t max_message_size = 0;            ///< The largest payload that it accepts, in bytes.
  std::uint64_t capabilities = 0;                ///< kTranscoding and the like.
  std::vector<LayoutEntry> layouts = {};         ///< Those that it can handle.
  std::vector<Device> devices = {};              ///< Where it can hold buffers.
  std::vector<MemoryClass> memory_classes = {};  ///< None means Standard.
};
/// Opens a connection.
struct ClientHello : Hello {};
/// Accepts a connection, in answer to a ClientHello.
struct ServerHello : Hello {};

/// Asks a server for a tensor, on a stream that the client chooses.
struct TensorRequest {
  std::string key = {};                   ///< The name under which the server has it, in UTF-8.
  std::vector<LayoutEntry> layouts = {};  ///< The most preferred first.
  Device device = Device::Cpu;            ///< Where the client wants the buffers.
  std::uint32_t min_alignment =
      kMinAlignment;        ///< The least that the handles may declare, in bytes.
  std::uint32_t flags = 0;  ///< kAllowTranscode and kParallelOk.
};

/// Starts a server's answer. TensorData messages follow it.
struct TensorDescriptor {
  Descriptor descriptor = {};          ///< Of this shard, if the answer is in shards.
  std::uint64_t total_data_bytes = 0;  ///< In all the TensorData that belongs to it.
  /// @{
  /// Which part of the answer this is, counted from 0, and of how many. A whole tensor is 0 of 1.
  std::uint32_t shard_index = 0;
  std::uint32_t total_shards = 1;
  /// @}
};

/// One piece of a tensor's data, also called a frame.
struct TensorData {
  std::uint64_t offset = 0;  ///< In bytes. Each frame starts where the one before it ended.
  ByteSpan data = {};        ///< Borrowed from the payload.
};

/// Follows a tensor's last frame.
struct TensorDataEnd {};

/// Starts a client's upload. TensorData messages follow it.
struct TensorPut {
  std::string key = {};                ///< The name under which the server is to keep it, in UTF-8.
  Descriptor descriptor = {};          ///< The server takes it in this layout or refuses it.
  std::uint64_t total_data_bytes = 0;  ///< In all the TensorData that belongs to it.
};

/// Says that the server has received the whole tensor and accepted it.
struct TensorPutAck {};

/// Ends the exchange on its stream with a failure.
struct ErrorMessage {
  ErrorCode code = ErrorCode::InvalidMessage;  ///< What a program acts on.
  std::string text = {};                       ///< For people. Escape a peer's with printable().
};

/// Asks whether the peer is alive.
struct Ping {};
/// Answers a Ping, on the same stream.
struct Pong {};

/// Tells the peer of memory that it may reach directly, on the RDMA data plane.
struct RdmaRegister {
  std::uint64_t remote_address = 0;  ///< In the sender's address space.
  std::uint64_t length = 0;          ///< Of the region, in bytes.
  Bytes rkey = {};  ///< The RDMA library's key to the region, which is opaque here.
};

/// Says that the peer's RdmaRegister has been taken up, so that the transfer may start.
struct RdmaReady {};

/// Any one message, without its header. The alternatives are in the order of MessageType.
using Message = std::variant<ClientHello, ServerHello, TensorRequest, TensorDescriptor, TensorData,
                             TensorDataEnd, TensorPut, TensorPutAck, ErrorMessage, Ping, Pong,
                             RdmaRegister, RdmaReady>;

/// The type that the message's header has.
MessageType message_type(const Message& message);

/// Reads the first kMessageHeaderSize bytes, whatever type they name. As for decode_descriptor(), a
/// listener hears each field, and `origin` is added to every offset.
Result<MessageHeader> decode_header(ByteSpan input, Listener* listener = nullptr,
                                    std::uint64_t origin = 0);

/// Fails for a type that is invalid, private or unassigned.
Status check_type(MessageType type);

/// Decodes a whole payload, and checks every rule that the message alone decides.
Result<Message> decode_payload(MessageType type, ByteSpan payload,
                               const DescriptorOptions& options = {}, Listener* listener = nullptr,
                               std::uint64_t origin = 0);

/// The header and the payload. Refuses what decode_payload() would.
Result<Bytes> encode_message(std::uint32_t stream, const Message& message,
                             const DescriptorOptions& options = {});

/// The header and the offset of a TENSOR_DATA message, for a sender that does not copy the data.
/// `size` is less than 2^32 - kFramePrefixSize.
Bytes encode_frame_start(std::uint32_t stream, std::uint64_t offset, std::size_t size);

}  // namespace hurray::net
