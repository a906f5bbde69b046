#pragma once

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "hurray/net/data_plane.hpp"
#include "net/ucx/keys.hpp"

namespace hurray::net::ucx {

/// What the senders of both transports share: the offer, and the buffers as one run of bytes.
class Source : public RdmaSource {
 public:
  Source(RdmaTransport transport, std::vector<Buffer> buffers)
      : transport_(transport), buffers_(std::move(buffers)) {
    for (const Buffer& buffer : buffers_) {
      unread_.push_back(buffer.bytes());
      length_ += buffer.size();
    }
  }

  RdmaRegister registration() const final { return {0, length_, encode_key(transport_, token_)}; }
  std::uint64_t length() const { return length_; }

 protected:
  const Token& token() const { return token_; }

  /// Copies the next bytes, as many as fit and are left, and gives their number.
  std::size_t read(MutableByteSpan target) {
    std::size_t filled = 0;
    while (filled < target.size() && !unread_.empty()) {
      ByteSpan& rest = unread_.front();
      const std::size_t count = std::min(rest.size(), target.size() - filled);
      std::copy_n(rest.data(), count, target.data() + filled);
      filled += count;
      rest = rest.subspan(count);
      if (rest.empty()) unread_.pop_front();
    }
    return filled;
  }

 private:
  RdmaTransport transport_;
  std::vector<Buffer> buffers_;
  std::deque<ByteSpan> unread_;
  std::uint64_t length_ = 0;
  Token token_ = random_token();
};

}  // namespace hurray::net::ucx
