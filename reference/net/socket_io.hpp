// What Client and Server share. Sockets never block here: Asio says when one is ready, and pump()
// then moves bytes between it and a session.
#pragma once

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "hurray/net/session.hpp"
#include "os/system.hpp"

namespace hurray::net {

using Clock = std::chrono::steady_clock;
using Protocol = asio::generic::stream_protocol;
using Socket = Protocol::socket;
using Addresses = std::vector<Protocol::endpoint>;

inline constexpr std::string_view kUnixPrefix = "unix:";
inline constexpr auto kPollInterval = std::chrono::milliseconds(100);

Clock::time_point after(std::chrono::milliseconds timeout);

Error io_error(const char* action, const std::error_code& code);
Error timed_out(std::chrono::milliseconds timeout);

Status check_options(const Options& options);

/// Runs `start`, naming `address` in its error. Asio throws when the system has no resources left.
template <typename T>
Result<T> at_address(const std::string& address, FunctionRef<Result<T>()> start) {
  try {
    Result<T> result = start();
    if (result) return result;
    return result.error().within(printable(address));
  } catch (const std::system_error& error) {
    return io_error("use it", error.code()).within(printable(address));
  }
}

/// A forked child shares its parent's sockets and has none of its threads, so it must leave their
/// owner alone: there, the object is never destroyed.
template <typename T, typename... Args>
std::shared_ptr<T> make_for_this_process(Args&&... args) {
  return {new T(std::forward<Args>(args)...), [creator = os::process_id()](T* object) {
            if (os::process_id() == creator) delete object;
          }};
}

/// At least one address, or an error.
Result<Addresses> resolve(asio::io_context& io, const std::string& address);

/// Only for an address that is no Unix socket's.
asio::ip::tcp::endpoint as_tcp(const Protocol::endpoint& endpoint);

/// A program that the caller starts must not keep our sockets open.
void close_on_exec(Socket::native_handle_type socket);

/// Readies a connected socket for pump().
void prepare(Socket& socket);

/// Ends the connection for the peer, even if a forked child still has the socket open.
void hang_up(Socket& socket);

/// A connection's data plane, if its options ask for one and it can be had.
struct RdmaLink {
  explicit RdmaLink(const Socket::executor_type& executor) : events(executor) {}

  /// For the connected `socket`. Notes a failure in `status`, and then frames are used.
  RdmaLink(Socket& socket, const RdmaOptions& options);

  Status status;
  std::shared_ptr<DataPlane> plane;
  Socket events;  ///< If it is open, it is readable when the session should be pumped.
};

/// Sends what the socket takes at once. Gives false if there was nothing to send, or no room.
bool write_once(Socket& socket, Session& session);

/// Moves bytes both ways for one turn, by RDMA too. Gives whether more could be moved at once.
bool pump(Socket& socket, Session& session);

}  // namespace hurray::net
