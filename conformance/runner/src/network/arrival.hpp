// The tensors that a peer sent, as the `sent.` values of docs/network-suite.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hurray/descriptor/descriptor.hpp"
#include "testee/protocol.hpp"

namespace hurray::runner::network {

/// One descriptor and the bytes of its frames.
struct Arrival {
  Descriptor descriptor = {};
  std::uint64_t total_bytes = 0;
  std::uint32_t shard_index = 0;
  std::uint32_t total_shards = 1;
  Bytes data = {};
};

/// Adds the values of one tensor, each name after `prefix`.
void add_values(const Arrival& tensor, const std::string& prefix, ReplyValues& values);

/// As add_values(), for the tensor that `shards` make up. Throws a Violation if they make none.
void add_reassembled(const std::vector<Arrival>& shards, const std::string& prefix,
                     ReplyValues& values);

}  // namespace hurray::runner::network
