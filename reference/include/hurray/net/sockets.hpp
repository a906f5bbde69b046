// A client and a server over TCP and Unix sockets. The protocol has no authentication and no
// encryption. An address is "HOST:PORT", "[IPV6]:PORT" or "unix:PATH".
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hurray/net/session.hpp"

namespace hurray::net {

/// Says why this build or this machine cannot use `transport`, so that frames would be used.
Status check_rdma(RdmaTransport transport);

/// One connection, for one thread at a time. Calls block, up to the options' timeout or until a
/// StopScope ends them. After a refusal the connection can go on; after a timeout, a stop or a
/// loss, every call gives that error. In a forked child, the first call makes a connection of its
/// own.
class Client {
 public:
  /// Connects and exchanges HELLOs.
  static Result<Client> connect(const std::string& address, const ClientOptions& options = {});

  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  /// What the server offers.
  const Hello& server() const;

  /// What went by RDMA so far, and why anything did not.
  RdmaReport rdma_report() const;

  /// A whole tensor, valid to the Full depth. NotFound for a key that the server lacks.
  Result<Tensor> get(const TensorRequest& request);

  /// As get(), several at a time over the one connection. One reply for each request, in order.
  std::vector<Reply> get_many(std::span<const TensorRequest> requests);

  /// Returns once the server has acknowledged the tensor.
  Status put(const std::string& key, const Tensor& tensor);

  /// Returns once the server has answered.
  Status ping();

 private:
  struct State;
  explicit Client(std::shared_ptr<State> state);
  Status connect_after_fork();

  std::shared_ptr<State> state_;
};

/// Serves on threads of its own until it is stopped or destroyed. A forked child's copy serves
/// nobody, and stopping or destroying it does nothing.
class Server {
 public:
  /// Port 0 takes any free port. A Unix socket's path must be new or hold the socket of a dead
  /// server, and is removed by stop().
  static Result<Server> listen(Store store, const std::string& address = "127.0.0.1:0",
                               const ServerOptions& options = {});

  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  ~Server();

  /// Where it listens, with the port that it got.
  const std::string& address() const;

  /// The store, the options and the memory in use, which all its connections share.
  const Service& service() const;

  /// Closes every connection and joins the threads. Puts that are unfinished are dropped.
  void stop();

 private:
  struct State;
  explicit Server(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace hurray::net
