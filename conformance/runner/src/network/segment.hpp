// Our RDMA profile over shared memory (docs/network.md), from System V's own calls and without UCX.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "network/message.hpp"

namespace hurray::runner::network {

using Token = std::array<std::uint8_t, 16>;

Token new_token();
Bytes source_key(const Token& token);

/// Nothing if the source is not of this profile.
std::optional<Token> token_in(const Region& source);

bool ends_with(ByteSpan bytes, const Token& token);

/// A region in an attached segment. Both ways of making one throw OutOfReach if they fail.
class Segment {
 public:
  static Segment create(std::size_t size, const Token& token);

  /// Only a region that ends with `token`, so that a peer cannot make us write to another's memory.
  static Segment attach(const Region& destination, const Token& token);

  MutableByteSpan bytes() const { return {start_.get(), size_}; }

  /// What registers it as a destination.
  Region region() const;

 private:
  Segment(int id, std::size_t size);

  int id_;
  std::size_t size_;
  std::shared_ptr<std::uint8_t> start_;
};

}  // namespace hurray::runner::network
