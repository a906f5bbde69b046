// What the opaque key of RDMA_REGISTER holds (docs/network.md, The RDMA profile).
#pragma once

#include <array>
#include <cstdint>

#include "hurray/net/messages.hpp"
#include "hurray/net/options.hpp"

namespace hurray::net::ucx {

/// The sender's random bytes, which the receiver puts at the end of its region. They show the
/// sender that a destination is the peer's own, and the receiver that the write reached its end.
using Token = std::array<std::uint8_t, 16>;

struct DestinationKey {
  Bytes packed_key;
  Bytes worker_address = {};
};

Token random_token();

Bytes encode_key(RdmaTransport transport, const Token& token);
Bytes encode_key(RdmaTransport transport, const DestinationKey& key);

/// These refuse a key of another profile or transport.
Result<Token> decode_source_key(RdmaTransport transport, const RdmaRegister& source);
Result<DestinationKey> decode_destination_key(RdmaTransport transport, ByteSpan key);

/// A region must have room for a token, and fit in this process's addresses.
Status check_length(std::uint64_t length);

Status check_token_is_gone(const Token& token, ByteSpan region);

}  // namespace hurray::net::ucx
