// The two ends of one connection, as state machines that do no I/O and read no clock. Client and
// Server drive them over sockets; any other ordered byte stream will do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hurray/net/data_plane.hpp"
#include "hurray/net/messages.hpp"
#include "hurray/net/options.hpp"
#include "hurray/net/store.hpp"

namespace hurray::net {

class Endpoint;
class MemoryBudget;

/// One thread at a time may use a session. A span that it gives is valid until the next call that
/// is not const.
class Session {
 public:
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Where the peer's next bytes go: for tensor data, straight into the final buffer. Empty when
  /// the session has ended, or must send before it takes more.
  MutableByteSpan receive_buffer();

  /// The first `count` bytes of receive_buffer() have been filled.
  void received(std::size_t count);

  /// Copies `input` in, and gives how much was taken before receive_buffer() became empty.
  std::size_t feed(ByteSpan input);

  /// The peer will send no more. Whatever was arriving fails. Answers that are owed still go out,
  /// but a long transcoding ends, since the peer has probably left.
  void end_of_input();

  /// Fails everything under way, and leaves at most an ERROR and what precedes it to be sent.
  void abort(const Error& reason);

  /// The next bytes for the peer, in order. Tensor data is not copied.
  std::vector<ByteSpan> send_buffers() const;

  /// The first `count` bytes of send_buffers() have gone.
  void sent(std::size_t count);

  /// Does a small part of each RDMA write, and gives whether more can be done at once. With a
  /// DataPlane, call it after receiving or sending, and when the plane's library has an event.
  bool advance_rdma();

  /// What went by RDMA so far, and why anything did not.
  const RdmaReport& rdma_report() const;

  /// The peer's HELLO, once it has been accepted.
  const std::optional<Hello>& peer() const;

  /// Why the session ended; ok until it has. Close the connection once nothing is left to send.
  const Status& status() const;

  /// Whether a handshake, a message or a transfer is under way.
  bool is_busy() const;

  /// Changes whenever the peer has earned a new deadline. Pings and single bytes do not keep a
  /// stalled transfer alive.
  std::uint64_t progress() const;

 protected:
  explicit Session(std::unique_ptr<Endpoint> endpoint);
  Endpoint& endpoint() const { return *endpoint_; }

 private:
  std::unique_ptr<Endpoint> endpoint_;
};

/// How a get, a put or a ping ended.
struct Reply {
  Status status = {};                  ///< Ok if the exchange succeeded.
  std::optional<Tensor> tensor = {};   ///< After a get: whole, and valid to the Full depth.
  std::optional<ErrorCode> code = {};  ///< If the server sent ERROR.
};

/// Starts with CLIENT_HELLO to send. Once peer() is known, any number of exchanges may be under way
/// at once; each of these functions starts one and gives its stream.
class ClientSession : public Session {
 public:
  /// With a `plane`, it advertises RDMA.
  explicit ClientSession(const ClientOptions& options = {}, std::shared_ptr<DataPlane> plane = {});

  /// Shards are put together again, in row-major order.
  Result<std::uint32_t> get(const TensorRequest& request);

  /// The tensor must pass validate_for_writing(). Its buffers are shared until they have been sent.
  Result<std::uint32_t> put(const std::string& key, const Tensor& tensor);

  /// The reply has only a status, and comes with the server's PONG.
  Result<std::uint32_t> ping();

  /// The reply on `stream`, once and only when the exchange has ended.
  std::optional<Reply> take(std::uint32_t stream);
};

/// What the sessions of one server share. Copies share it too.
class Service {
 public:
  /// The store stays shared with the caller's copy, which may go on changing it.
  explicit Service(Store store, const ServerOptions& options = {});

  /// @{
  /// As given to the constructor.
  const Store& store() const { return store_; }
  const ServerOptions& options() const { return options_; }
  /// @}

  /// The bytes that count against `memory_limit` now.
  std::uint64_t memory_in_flight() const;

 private:
  friend class ServerSession;

  Store store_;
  ServerOptions options_;
  std::shared_ptr<MemoryBudget> budget_;
};

/// What a server does for a request that may take long.
enum class Work : std::uint8_t { Reading, Transcoding };

/// Runs `work` on another thread. Afterwards, also if that throws, it runs `done` wherever the
/// session is used; the session may then have more to send.
using Offload =
    std::function<void(Work kind, std::function<void()> work, std::function<void()> done)>;

/// Answers one client.
class ServerSession : public Session {
 public:
  /// Without `offload`, each request is worked on as it is received. With a `plane`, it
  /// advertises RDMA.
  explicit ServerSession(const Service& service, Offload offload = {},
                         std::shared_ptr<DataPlane> plane = {});

  /// Whether offloaded work has yet to give something to send.
  bool is_working() const;
};

}  // namespace hurray::net
