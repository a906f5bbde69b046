// The messages of interchange.md. The runner shares no transport code with the library it grades.
#pragma once

#include <cstdint>
#include <string>

#include "hurray/core/bytes.hpp"
#include "hurray/core/error.hpp"

namespace hurray::runner::network {

enum class Type : std::uint32_t {
  ClientHello = 1,
  ServerHello,
  Request,
  Descriptor,
  Data,
  DataEnd,
  Put,
  PutAck,
  Error,
  Ping,
  Pong,
  RdmaRegister,
  RdmaReady,
};

/// "TENSOR_DATA", or "type 0xf0".
std::string name(Type type);

inline constexpr std::size_t kHeaderSize = 12;
inline constexpr std::uint64_t kTranscoding = 1;
inline constexpr std::uint64_t kParallelStreams = 2;
inline constexpr std::uint64_t kRdmaDataPlane = 4;
inline constexpr std::uint64_t kRdmaGpuDirect = 8;

/// What is thrown at the first rule that the peer breaks.
struct Violation {
  std::string clause;
  std::string message;
};

/// What is thrown when the peer has broken no rule, but the case can show nothing.
struct OutOfReach {
  std::string why;
};

void require(bool holds, Clause clause, const std::string& message);

struct Message {
  Type type = Type::Ping;
  std::uint32_t stream = 0;
  std::uint32_t length = 0;  ///< As declared.
  Bytes payload = {};

  /// From a whole header and whatever there is of its payload.
  static Message parse(ByteSpan bytes);
  static Message of(Type type, std::uint32_t stream, Bytes payload = {});
  Bytes encode() const;

  /// "PING, stream 1, 0 bytes", and the start of the payload.
  std::string to_string() const;
};

/// Reads a payload's fields in turn. One that is cut short violates `clause`.
class Fields {
 public:
  Fields(const Message& message, Clause clause)
      : type_(message.type), rest_(message.payload), clause_(clause) {}

  ByteSpan bytes(std::size_t size);

  template <typename T>
  T integer() {
    return load_le<T>(bytes(sizeof(T)).data());
  }

  /// Bytes behind a length of type T.
  template <typename T>
  Bytes counted() {
    const ByteSpan found = bytes(integer<T>());
    return {found.begin(), found.end()};
  }

  /// The tags of a layout list.
  Bytes layouts();

  ByteSpan rest() const { return rest_; }
  void finish() const;

 private:
  Type type_;
  ByteSpan rest_;
  Clause clause_;
};

struct Hello {
  std::uint32_t version = 0;
  std::uint32_t max_message_size = 0;
  std::uint64_t capabilities = 0;
  Bytes layouts = {};
  Bytes devices = {};

  static Hello parse(const Message& message);
};

struct TensorRequest {
  Bytes key = {};
  std::uint8_t device = 0;
  std::uint32_t min_alignment = 0;
  std::uint32_t flags = 0;

  bool allows_shards() const { return (flags & 2U) != 0; }
  static TensorRequest parse(const Message& message);
};

/// The payload of RDMA_REGISTER.
struct Region {
  std::uint64_t address = 0;
  std::uint64_t length = 0;
  Bytes key = {};

  static Region parse(const Message& message);
  Message on(std::uint32_t stream) const;
};

}  // namespace hurray::runner::network
