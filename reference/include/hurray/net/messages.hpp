// The messages of the network transport (interchange.md), as plain data: decode and encode.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "hurray/descriptor/descriptor.hpp"

namespace hurray::net {

inline constexpr std::uint32_t kProtocolVersion = 1;
inline constexpr std::size_t kMessageHeaderSize = 12;

/// The bytes of a TENSOR_DATA payload that come before its data.
inline constexpr std::size_t kFramePrefixSize = 8;

/// Capability flags.
inline constexpr std::uint64_t kTranscoding = 1U << 0;
inline constexpr std::uint64_t kParallelStreams = 1U << 1;
inline constexpr std::uint64_t kRdmaDataPlane = 1U << 2;
inline constexpr std::uint64_t kRdmaGpuDirect = 1U << 3;

/// Request flags.
inline constexpr std::uint32_t kAllowTranscode = 1U << 0;
inline constexpr std::uint32_t kParallelOk = 1U << 1;

/// Shard k of a request answers on the request's stream plus k (ruling network-profile).
inline constexpr std::uint32_t kMaxShards = 64;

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

/// The last four are ours, from the range that is left to implementations.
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

/// The specification's name, such as "TENSOR_DATA", or else the number.
std::string name(MessageType type);
std::string name(ErrorCode code);

struct MessageHeader {
  MessageType type = {};
  std::uint32_t stream = 0;
  std::uint32_t payload_length = 0;
};

struct LayoutEntry {
  LayoutTag tag = LayoutTag::RowMajor;
  Bytes metadata = {};  ///< Only a private tag has any.

  friend bool operator==(const LayoutEntry&, const LayoutEntry&) = default;
};

struct Hello {
  std::uint32_t protocol_version = kProtocolVersion;
  std::uint32_t max_message_size = 0;
  std::uint64_t capabilities = 0;
  std::vector<LayoutEntry> layouts = {};
  std::vector<Device> devices = {};
  std::vector<MemoryClass> memory_classes = {};  ///< None means Standard.
};
struct ClientHello : Hello {};
struct ServerHello : Hello {};

struct TensorRequest {
  std::string key = {};
  std::vector<LayoutEntry> layouts = {};  ///< The most preferred first.
  Device device = Device::Cpu;
  std::uint32_t min_alignment = kMinAlignment;
  std::uint32_t flags = 0;
};

struct TensorDescriptor {
  Descriptor descriptor = {};
  std::uint64_t total_data_bytes = 0;
  std::uint32_t shard_index = 0;
  std::uint32_t total_shards = 1;
};

struct TensorData {
  std::uint64_t offset = 0;
  ByteSpan data = {};  ///< Borrowed from the payload.
};

struct TensorDataEnd {};

struct TensorPut {
  std::string key = {};
  Descriptor descriptor = {};
  std::uint64_t total_data_bytes = 0;
};

struct TensorPutAck {};

struct ErrorMessage {
  ErrorCode code = ErrorCode::InvalidMessage;
  std::string text = {};
};

struct Ping {};
struct Pong {};

struct RdmaRegister {
  std::uint64_t remote_address = 0;
  std::uint64_t length = 0;
  Bytes rkey = {};
};

struct RdmaReady {};

/// In the order of MessageType.
using Message = std::variant<ClientHello, ServerHello, TensorRequest, TensorDescriptor, TensorData,
                             TensorDataEnd, TensorPut, TensorPutAck, ErrorMessage, Ping, Pong,
                             RdmaRegister, RdmaReady>;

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
