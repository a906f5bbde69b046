// One RDMA handshake, with the peer as its sender or its receiver (docs/network-suite.md). What
// breaks a rule throws a Violation, and what the runner cannot follow throws OutOfReach.
#pragma once

#include <optional>
#include <vector>

#include "network/message.hpp"
#include "network/script.hpp"
#include "network/segment.hpp"

namespace hurray::runner::network {

class TheirOffer {
 public:
  /// `total` is the descriptor's total_data_bytes.
  TheirOffer(const Region& source, std::uint64_t total);

  bool has_our_key() const { return token_.has_value(); }

  /// The messages of our answer. `may_register`: both hellos have RDMA_GPUDIRECT.
  std::vector<Message> answer(Answer answer, std::uint32_t stream, bool may_register);

  /// These take what the peer sends next. At the end, what it wrote becomes the tensor's `data`.
  void check_frame() const;
  void take_error() const;
  void end(Bytes& data) const;

 private:
  std::uint64_t total_;
  std::optional<Token> token_;
  Answer answer_ = Answer::None;
  std::optional<Segment> segment_;
};

class OurOffer {
 public:
  explicit OurOffer(std::uint64_t total) : total_(total) {}

  Region source(Manner manner) const;
  void take_destination(Region destination, bool may_register);

  /// Takes RDMA_READY or ERROR. False if the peer had answered already.
  bool take_answer();

  bool has_destination() const { return destination_.has_value(); }

  /// The peer's destination, attached.
  Segment segment() const;

 private:
  std::uint64_t total_;
  Token token_ = new_token();
  std::optional<Region> destination_;
  bool is_answered_ = false;
};

}  // namespace hurray::runner::network
