// What is waiting to be sent. Streams take turns, a frame at a time, and no data is copied.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "hurray/net/messages.hpp"
#include "hurray/tensor/tensor.hpp"
#include "net/budget.hpp"

namespace hurray::net {

/// All that one stream has to send.
struct Transfer {
  /// An encoded message, or else data to be cut into frames.
  struct Step {
    Bytes message = {};
    Buffer data = {};
    std::uint64_t offset = 0;
  };

  /// Appends `opening`, the frames of `tensor`'s own buffers, and TENSOR_DATA_END.
  void add_tensor(Bytes opening, const Tensor& tensor);

  std::uint32_t stream = 0;
  std::deque<Step> steps = {};
  std::shared_ptr<Lease> lease = {};  ///< Held until the last byte has gone.
};

class Outbox {
 public:
  /// `limit` is the peer's max_message_size.
  void set_message_limit(std::uint32_t limit);

  /// Queues an answer ahead of the frames that have not been cut yet.
  void add_reply(Bytes message);
  void add(Transfer transfer);

  /// Drops what has not been cut yet, of one stream or of all.
  void cancel(std::uint32_t stream);
  void cancel_all() { transfers_.clear(); }

  /// Whether `stream` has steps left.
  bool is_sending(std::uint32_t stream) const;
  std::size_t streams() const { return transfers_.size(); }
  bool is_empty() const { return queue_.empty(); }

  /// The bytes of replies that the peer has not taken.
  std::size_t reply_backlog() const { return reply_bytes_; }

  std::vector<ByteSpan> front() const;

  /// Drops the first `count` bytes, and gives how many of them belonged to transfers.
  std::size_t consume(std::size_t count);

 private:
  struct Piece {
    Buffer bytes;
    bool is_reply;
    std::shared_ptr<Lease> lease;
  };

  void enqueue(Buffer bytes, bool is_reply, std::shared_ptr<Lease> lease);
  void refill();

  std::deque<Transfer> transfers_;
  std::deque<Piece> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t reply_bytes_ = 0;
  std::size_t frame_size_ = 1;
};

}  // namespace hurray::net
