// What is waiting to be sent. Streams take turns, a frame at a time, and no data is copied.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "hurray/net/data_plane.hpp"
#include "hurray/net/messages.hpp"
#include "hurray/tensor/tensor.hpp"
#include "net/budget.hpp"

namespace hurray::net {

/// An RDMA write, from its offer to its completion.
struct Handshake {
  std::unique_ptr<RdmaSource> source;
  std::uint64_t length = 0;
  std::optional<RdmaRegister> destination = {};
  bool is_writing = false;
};

/// All that one stream has to send.
struct Transfer {
  /// An encoded message, or else data to be cut into frames.
  struct Step {
    Bytes message = {};
    Buffer data = {};
    std::uint64_t offset = 0;
    std::shared_ptr<Handshake> handshake = {};  ///< That which the message begins.
  };

  /// Appends `opening`, the frames of `tensor`'s own buffers, and TENSOR_DATA_END. With a `source`,
  /// its offer comes before the frames, which a write may then replace.
  void add_tensor(Bytes opening, const Tensor& tensor, std::unique_ptr<RdmaSource> source);

  std::uint32_t stream = 0;
  std::deque<Step> steps = {};
  std::shared_ptr<Lease> lease = {};          ///< Held until the last byte has gone.
  std::shared_ptr<Handshake> handshake = {};  ///< That for which it is held back.
  bool has_offers = false;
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
  void cancel_all();

  /// A transfer is held back once its offer is queued. Null if that of `stream` is not.
  Transfer* held(std::uint32_t stream);
  std::vector<std::uint32_t> held_streams() const;

  /// These end the handshake of a transfer that is held back.
  void resume_with_frames(std::uint32_t stream);
  void resume_after_write(std::uint32_t stream);

  /// Whether `stream` has steps left.
  bool is_sending(std::uint32_t stream) const;
  bool is_empty() const { return queue_.empty() && held_.empty(); }

  /// The streams with steps left: all, those that are not held back, and those that offer RDMA.
  std::size_t streams() const { return transfers_.size() + held_.size(); }
  std::size_t flowing_streams() const { return transfers_.size(); }
  std::size_t offering_streams() const;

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
  std::map<std::uint32_t, Transfer> held_;
  std::deque<Piece> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t reply_bytes_ = 0;
  std::size_t frame_size_ = 1;
};

}  // namespace hurray::net
