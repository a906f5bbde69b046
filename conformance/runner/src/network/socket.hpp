// TCP through plain POSIX sockets, with an end to every wait.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "hurray/core/bytes.hpp"
#include "support/owned_fd.hpp"

namespace hurray::runner::network {

/// When to stop waiting: after some time, or once another thread has set `stop`.
class Deadline {
 public:
  explicit Deadline(double seconds, const std::atomic<bool>* stop = nullptr);

  /// Whether `fd` became ready for one of poll()'s `events` in time.
  bool wait(int fd, short events) const;

  bool expired() const { return std::chrono::steady_clock::now() >= end_; }

 private:
  std::chrono::steady_clock::time_point end_;
  const std::atomic<bool>* stop_;
};

struct Address {
  std::string host;
  std::string port;

  /// "HOST:PORT" or "[HOST]:PORT". Throws CannotRun.
  static Address parse(const std::string& text);
};

/// Needs an InterruptScope, for SIGPIPE.
class Connection {
 public:
  enum class Got : std::uint8_t { Bytes, End, Nothing };

  /// Takes over a socket.
  explicit Connection(int fd);

  /// Null if it fails, with the reason in `why`.
  static std::unique_ptr<Connection> open(const Address& address, const Deadline& deadline,
                                          std::string& why);

  /// Writes at most `piece` bytes at a time. False if the peer did not take them all.
  bool send(ByteSpan bytes, const Deadline& deadline, std::size_t piece = SIZE_MAX);

  /// Appends what comes next.
  Got receive(Bytes& bytes, const Deadline& deadline);

  /// Ends our direction only.
  void hang_up();

  /// A reset can destroy what the peer had last sent.
  bool was_reset() const { return reset_; }

 private:
  OwnedFd fd_;
  bool reset_ = false;
};

/// An ephemeral port on the loopback address.
class Listener {
 public:
  Listener();
  const Address& address() const { return address_; }

  /// Null if nobody came.
  std::unique_ptr<Connection> accept(const Deadline& deadline);

 private:
  OwnedFd fd_;
  Address address_;
};

}  // namespace hurray::runner::network
