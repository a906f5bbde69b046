#include "net/ucx/keys.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "hurray/core/wire.hpp"

namespace hurray::net::ucx {
namespace {

std::array<std::uint8_t, 5> key_prefix(RdmaTransport transport) {
  const std::uint8_t tag = transport == RdmaTransport::SharedMemory ? 1 : 2;
  return {'H', 'U', 'C', 'X', tag};
}

Result<ByteSpan> after_prefix(RdmaTransport transport, ByteSpan key) {
  const auto prefix = key_prefix(transport);
  HURRAY_EXPECT(key.size() >= prefix.size() && std::ranges::equal(key.first(prefix.size()), prefix),
                Unsupported, "the peer's RDMA key", "one of our profile and transport", "another");
  return key.subspan(prefix.size());
}

}  // namespace

Token random_token() {
  std::random_device device;
  Token token;
  std::ranges::generate(token, [&] { return static_cast<std::uint8_t>(device()); });
  return token;
}

Bytes encode_key(RdmaTransport transport, const Token& token) {
  return written_by([&](WireWriter& out) {
    out.write_bytes(key_prefix(transport));
    out.write_bytes(token);
  });
}

Bytes encode_key(RdmaTransport transport, const DestinationKey& key) {
  return written_by([&](WireWriter& out) {
    out.write_bytes(key_prefix(transport));
    for (const Bytes* part : {&key.packed_key, &key.worker_address}) {
      out.write(static_cast<std::uint32_t>(part->size()));
      out.write_bytes(*part);
    }
  });
}

Result<Token> decode_source_key(RdmaTransport transport, const RdmaRegister& source) {
  HURRAY_TRY(check_length(source.length));
  HURRAY_ASSIGN(const ByteSpan rest, after_prefix(transport, source.rkey));
  Token token;
  HURRAY_EXPECT(rest.size() == token.size(), InvalidMessage, "the token's size", token.size(),
                rest.size());
  std::ranges::copy(rest, token.begin());
  return token;
}

Result<DestinationKey> decode_destination_key(RdmaTransport transport, ByteSpan key) {
  HURRAY_ASSIGN(const ByteSpan rest, after_prefix(transport, key));
  WireReader in(rest, {ErrorKind::InvalidMessage, "rdma.encoding"_clause});
  const ByteSpan packed = in.read_bytes("packed key", in.read<std::uint32_t>("its length"));
  const ByteSpan worker = in.read_bytes("worker address", in.read<std::uint32_t>("its length"));
  HURRAY_TRY(in.status());
  return DestinationKey{{packed.begin(), packed.end()}, {worker.begin(), worker.end()}};
}

Status check_length(std::uint64_t length) {
  HURRAY_EXPECT(length >= sizeof(Token) && std::in_range<std::ptrdiff_t>(length), Unsupported,
                "the tensor's size", cat("at least ", sizeof(Token), " and addressable, for RDMA"),
                length);
  return {};
}

Status check_token_is_gone(const Token& token, ByteSpan region) {
  HURRAY_REQUIRE(!std::ranges::equal(region.last(token.size()), token), "rdma.completion"_clause,
                 InvalidMessage, "the region at TENSOR_DATA_END", "written to its end", "not so");
  return {};
}

}  // namespace hurray::net::ucx
