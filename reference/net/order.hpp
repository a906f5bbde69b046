// The work of answering one request, which may be done on another thread than its session's.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hurray/net/session.hpp"
#include "hurray/tensor/view.hpp"
#include "net/budget.hpp"

namespace hurray::net {

class Order {
 public:
  /// The tensor as it is to be sent: whole, and as the shards to send instead if there is room.
  struct Answer {
    Tensor whole;
    std::vector<Tensor> shards;
  };

  Order(Offer offer, const TensorRequest& request, Device device, std::uint32_t most_shards,
        const ServerOptions& options, std::shared_ptr<MemoryBudget> budget);

  /// The kind of work that fill() is, or nothing if it is too quick to delay anybody.
  std::optional<Work> work() const { return work_; }

  /// Reads, downloads, transcodes and cuts the tensor, as far as it must.
  void fill();

  /// Any thread may call these. With no transcoding, the answer is in the stored layout.
  void cancel() { cancelled_ = true; }
  void skip_transcoding() { skips_transcoding_ = true; }

  bool is_cancelled() const { return cancelled_; }
  const Result<Answer>& answer() const { return answer_; }
  const std::shared_ptr<Lease>& lease() const { return lease_; }
  Device device() const { return device_; }
  std::uint32_t min_alignment() const { return request_.min_alignment; }

 private:
  std::optional<Work> classify() const;
  Result<Tensor> load();

  Offer offer_;
  TensorRequest request_;
  Device device_;
  std::uint32_t most_shards_;
  ViewOptions limits_;
  decltype(Devices::download) download_;
  std::shared_ptr<Lease> lease_;
  std::optional<Work> work_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> skips_transcoding_ = false;
  Result<Answer> answer_ = Error(ErrorKind::Refused, "the server could not prepare the tensor");
};

}  // namespace hurray::net
