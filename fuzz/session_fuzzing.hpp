// What the client's and the server's fuzzers share.
#pragma once

#include <cstdlib>

#include "hurray/net/session.hpp"

namespace hurray::fuzz {

inline void expect(bool property) {
  if (!property) std::abort();
}

/// Takes all that `session` has to send, which must be whole messages that decode.
inline void drain(net::Session& session) {
  Bytes sent;
  for (auto parts = session.send_buffers(); !parts.empty(); parts = session.send_buffers()) {
    sent.insert(sent.end(), parts[0].begin(), parts[0].end());
    session.sent(parts[0].size());
  }
  for (ByteSpan rest = sent; !rest.empty();) {
    const net::MessageHeader header = *net::decode_header(rest);
    rest = rest.subspan(net::kMessageHeaderSize);
    expect(header.payload_length <= rest.size() &&
           net::decode_payload(header.type, rest.first(header.payload_length)).ok());
    rest = rest.subspan(header.payload_length);
  }
}

/// Feeds `input`. A session with nothing to send must take more, unless it has ended.
inline void converse(net::Session& session, ByteSpan input) {
  drain(session);
  while (!input.empty() && session.status()) {
    const std::size_t taken = session.feed(input);
    expect(taken > 0);
    input = input.subspan(taken);
    drain(session);
  }
}

}  // namespace hurray::fuzz
