#include "network/message.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "hurray/core/wire.hpp"
#include "support/text.hpp"

namespace hurray::runner::network {

std::string name(Type type) {
  constexpr std::array kNames = {"CLIENT_HELLO",   "SERVER_HELLO",
                                 "TENSOR_REQUEST", "TENSOR_DESCRIPTOR",
                                 "TENSOR_DATA",    "TENSOR_DATA_END",
                                 "TENSOR_PUT",     "TENSOR_PUT_ACK",
                                 "ERROR",          "PING",
                                 "PONG",           "RDMA_REGISTER",
                                 "RDMA_READY"};
  const auto tag = static_cast<std::uint32_t>(type);
  return tag - 1 < kNames.size() ? kNames[tag - 1] : fmt::format("type {:#x}", tag);
}

void require(bool holds, Clause clause, const std::string& message) {
  if (!holds) throw Violation{std::string(clause.id), message};
}

Message Message::parse(ByteSpan bytes) {
  Message message{static_cast<Type>(load_entry<std::uint32_t>(bytes, 0)),
                  load_entry<std::uint32_t>(bytes, 1), load_entry<std::uint32_t>(bytes, 2)};
  const ByteSpan rest = bytes.subspan(kHeaderSize);
  const ByteSpan payload = rest.first(std::min<std::size_t>(rest.size(), message.length));
  message.payload.assign(payload.begin(), payload.end());
  return message;
}

Message Message::of(Type type, std::uint32_t stream, Bytes payload) {
  return {type, stream, static_cast<std::uint32_t>(payload.size()), std::move(payload)};
}

Bytes Message::encode() const {
  Bytes bytes(kHeaderSize + payload.size());
  store_entry(bytes, 0, static_cast<std::uint32_t>(type));
  store_entry(bytes, 1, stream);
  store_entry(bytes, 2, length);
  std::copy(payload.begin(), payload.end(), bytes.begin() + kHeaderSize);
  return bytes;
}

std::string Message::to_string() const {
  constexpr std::size_t kShown = 32;
  const ByteSpan start = ByteSpan(payload).first(std::min(kShown, payload.size()));
  return fmt::format("{}, stream {}, {}{}{}{}", name(type), stream, runner::counted(length, "byte"),
                     start.empty() ? "" : ": ", to_hex(start),
                     start.size() < payload.size() ? "..." : "");
}

ByteSpan Fields::bytes(std::size_t size) {
  require(size <= rest_.size(), clause_, name(type_) + " is too short for its fields");
  const ByteSpan taken = rest_.first(size);
  rest_ = rest_.subspan(size);
  return taken;
}

Bytes Fields::layouts() {
  Bytes tags;
  for (auto left = integer<std::uint16_t>(); left > 0; --left) {
    tags.push_back(integer<std::uint8_t>());
    if (tags.back() >= 0xF0 && tags.back() <= 0xFE) counted<std::uint16_t>();
  }
  return tags;
}

void Fields::finish() const {
  require(rest_.empty(), clause_,
          fmt::format("{} has {} too many", name(type_), runner::counted(rest_.size(), "byte")));
}

// A later version may add fields, so bytes after the last list are let through.
Hello Hello::parse(const Message& message) {
  Fields in(message, "hello.encoding"_clause);
  Hello hello{in.integer<std::uint32_t>(), in.integer<std::uint32_t>(), in.integer<std::uint64_t>(),
              in.layouts(), in.counted<std::uint16_t>()};
  if (!in.rest().empty()) in.counted<std::uint16_t>();  // The memory classes may be absent.
  return hello;
}

TensorRequest TensorRequest::parse(const Message& message) {
  Fields in(message, "request.encoding"_clause);
  Bytes key = in.counted<std::uint32_t>();
  in.layouts();
  TensorRequest request{std::move(key), in.integer<std::uint8_t>(), in.integer<std::uint32_t>(),
                        in.integer<std::uint32_t>()};
  in.finish();
  return request;
}

Region Region::parse(const Message& message) {
  Fields in(message, "rdma.encoding"_clause);
  Region region{in.integer<std::uint64_t>(), in.integer<std::uint64_t>(),
                in.counted<std::uint32_t>()};
  in.finish();
  return region;
}

Message Region::on(std::uint32_t stream) const {
  return Message::of(Type::RdmaRegister, stream, written_by([&](WireWriter& out) {
                       out.write(address);
                       out.write(length);
                       out.write(static_cast<std::uint32_t>(key.size()));
                       out.write_bytes(key);
                     }));
}

}  // namespace hurray::runner::network
