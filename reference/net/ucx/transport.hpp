// The two ways of using UCX, and the one writer that they share.
//
// UCX was made for peers that trust each other. A worker that makes progress carries out any put or
// get that reaches it, at any address and with any key, over tcp and over its shared-memory queues
// alike. So shared memory has no worker that makes progress, and a network must be trusted.
#pragma once

#include <memory>
#include <vector>

#include "net/ucx.hpp"
#include "net/ucx/keys.hpp"
#include "net/ucx/library.hpp"

namespace hurray::net::ucx {

/// An endpoint with the key of one region, on which one operation is under way at a time.
class Remote {
 public:
  /// Without `makes_progress`, an operation that does not end at once is an error.
  Remote(Worker worker, bool makes_progress)
      : worker_(std::move(worker)), makes_progress_(makes_progress) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote();

  Status connect(const DestinationKey& key);

  Status get(MutableByteSpan bytes, std::uint64_t address);
  Status put(ByteSpan bytes, std::uint64_t address);
  Status flush();

  enum class State : std::uint8_t { Idle, Busy, Waiting };

  /// Works on the operation, which has ended once this gives Idle.
  Result<State> advance();

 private:
  Status begin(ucs_status_ptr_t request);

  Worker worker_;
  bool makes_progress_;
  ucp_ep_h endpoint_ = nullptr;
  ucp_rkey_h key_ = nullptr;
  void* request_ = nullptr;
};

class Transport {
 public:
  virtual ~Transport() = default;

  /// A region of `size` bytes that ends with `token`.
  virtual Result<std::unique_ptr<RdmaDestination>> receive(std::uint64_t size, const Token& token,
                                                           DataPlane::Allocate allocate) = 0;

  /// The way to a peer's region, if that is one to which we may write.
  virtual Result<std::unique_ptr<Remote>> reach(const RdmaRegister& region, DestinationKey key) = 0;
};

std::shared_ptr<Transport> shared_memory_transport();

/// Takes over the epoll descriptor `events`.
std::shared_ptr<Transport> network_transport(ByteSpan local_ip, int events);

}  // namespace hurray::net::ucx
