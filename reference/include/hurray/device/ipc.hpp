// Handing a device's tensor to another process, over a connected Unix socket. Linux only.
#pragma once

#include <chrono>
#include <memory>

#include "hurray/device/context.hpp"
#include "hurray/io/shared_memory.hpp"

namespace hurray::device {

/// A consumer's hold on a tensor. Dropping it early is safe: the memory is then released by a later
/// send() that finds the loan ended, or with the process.
class TensorLoan {
 public:
  /// Whether the consumer uses device memory of the producer's process, and not a staged copy.
  bool is_shared() const;

  /// Returns once the consumer has done with the memory, or has died. TimedOut if it has not.
  Status wait(std::chrono::milliseconds timeout = kHandoverTimeout) const;

  /// @cond
  struct State;
  /// @endcond

 private:
  friend struct Access;
  explicit TensorLoan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Sends `tensor` as it will be after the work on `stream`. Standard CUDA memory goes as IPC
/// handles with an event, and nobody waits for `stream`. A whole allocation of ours of 1 MiB or
/// more goes in place; any other buffer is first copied on the device, since its handle would open
/// its neighbours too. Whatever cannot be exported is waited for and staged through shared host
/// memory (sync.ipc-fallback).
Result<TensorLoan> send(int socket, const Stream& stream, const Tensor& tensor,
                        std::chrono::milliseconds timeout = kHandoverTimeout);

/// The next tensor from `socket`: in event mode if it is shared, and otherwise producer-synced.
/// The producer's process must outlive a shared one.
Result<Tensor> receive(int socket, const Context& context,
                       std::chrono::milliseconds timeout = kHandoverTimeout);

}  // namespace hurray::device
