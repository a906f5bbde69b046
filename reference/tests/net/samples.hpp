// Tensors and bytes for the network tests.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "hurray/net/sockets.hpp"
#include "support/support.hpp"

namespace hurray::test {

inline Bytes pattern(std::size_t size, std::size_t seed = 0) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>((i + seed) % 251);
  return bytes;
}

/// A uint8 matrix that holds pattern().
inline Tensor matrix(std::size_t rows, std::size_t columns, std::size_t seed = 0) {
  return *make_tensor(ElementType::UInt8, {rows, columns},
                      *Buffer::copy_of(pattern(rows * columns, seed)));
}

/// The contents of every buffer, members included.
inline Bytes data_of(const Tensor& tensor) {
  Bytes data;
  for (const Tensor* part : flatten(tensor)) {
    for (const Buffer& b : part->buffers)
      data.insert(data.end(), b.bytes().begin(), b.bytes().end());
  }
  return data;
}

inline Bytes wire(std::uint32_t stream, const std::vector<net::Message>& messages) {
  Bytes bytes;
  for (const net::Message& message : messages) {
    const Bytes one = *net::encode_message(stream, message);
    bytes.insert(bytes.end(), one.begin(), one.end());
  }
  return bytes;
}

inline net::Hello plain_hello(std::uint32_t max_message_size = 1 << 20) {
  return {.max_message_size = max_message_size, .devices = {Device::Cpu}};
}

/// "1 SERVER_HELLO, 2 ERROR UNKNOWN_TENSOR".
inline std::string transcript(ByteSpan bytes) {
  std::string text;
  while (!bytes.empty()) {
    const net::MessageHeader header = *net::decode_header(bytes);
    const net::Message message =
        *net::decode_payload(header.type, bytes.subspan(12, header.payload_length));
    text += cat(text.empty() ? "" : ", ", header.stream, " ", name(header.type));
    if (const auto* error = std::get_if<net::ErrorMessage>(&message))
      text += " " + name(error->code);
    bytes = bytes.subspan(12 + header.payload_length);
  }
  return text;
}

inline Bytes drain(net::Session& session) {
  Bytes bytes;
  for (auto parts = session.send_buffers(); !parts.empty(); parts = session.send_buffers()) {
    bytes.insert(bytes.end(), parts[0].begin(), parts[0].end());
    session.sent(parts[0].size());
  }
  return bytes;
}

inline std::string answer(net::Session& session, const Bytes& input) {
  session.feed(input);
  return transcript(drain(session));
}

inline net::ServerOptions taking_puts() {
  net::ServerOptions options;
  options.allow_put = true;
  return options;
}

inline net::Store store_of(const Tensor& tensor) {
  net::Store store;
  EXPECT_OK(store.add("t", tensor));
  return store;
}

}  // namespace hurray::test
