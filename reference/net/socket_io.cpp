#include "net/socket_io.hpp"

#ifdef _WIN32
#include <winsock2.h>
//
#include <afunix.h>
#else
#include <fcntl.h>
#endif

#include <algorithm>
#include <asio/local/stream_protocol.hpp>
#include <charconv>
#include <cstring>

#include "net/ucx.hpp"

namespace hurray::net {
namespace {

constexpr int kRoundsPerTurn = 64;

bool read_once(Socket& socket, Session& session) {
  const MutableByteSpan target = session.receive_buffer();
  if (target.empty()) return false;
  std::error_code code;
  const std::size_t count = socket.read_some(asio::buffer(target.data(), target.size()), code);
  if (code == asio::error::would_block) return false;
  if (!code) {
    session.received(count);
  } else if (code != asio::error::interrupted) {
    session.end_of_input();
  }
  return true;
}

Bytes ip_bytes(const Protocol::endpoint& endpoint) {
  const asio::ip::address address = as_tcp(endpoint).address();
  const auto listed = [](const auto& ip) { return Bytes(ip.begin(), ip.end()); };
  if (address.is_v4()) return listed(address.to_v4().to_bytes());
  if (!address.to_v6().is_v4_mapped()) return listed(address.to_v6().to_bytes());
  return listed(asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_bytes());
}

Result<UcxPlane> open_plane(const Socket& socket, RdmaTransport transport) {
  if (transport == RdmaTransport::SharedMemory) return open_shared_memory_plane();
  std::error_code code;
  const Protocol::endpoint local = socket.local_endpoint(code);
  const Protocol::endpoint peer = code ? local : socket.remote_endpoint(code);
  if (code) return io_error("find the connection's addresses", code);
  // A port on loopback would let in the users whom the socket's directory keeps out.
  if (local.protocol().family() == AF_UNIX)
    return Error(ErrorKind::Unsupported, "a Unix socket has no network interface for UCX to use");
  return open_network_plane({ip_bytes(local), ip_bytes(peer)});
}

}  // namespace

asio::ip::tcp::endpoint as_tcp(const Protocol::endpoint& endpoint) {
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), endpoint.data(), endpoint.size());
  return tcp;
}

RdmaLink::RdmaLink(Socket& socket, const RdmaOptions& options) : events(socket.get_executor()) {
  if (options.transport == RdmaTransport::Off) return;
  const Result<UcxPlane> opened = open_plane(socket, options.transport);
  if (!opened) {
    status = opened.error();
    return;
  }
  // It is no socket, but is only ever waited for and closed.
  if (opened->events != -1) events.assign(Protocol(AF_UNSPEC, 0), opened->events);
  plane = opened->plane;
}

Clock::time_point after(std::chrono::milliseconds timeout) {
  return Clock::now() + std::min<std::chrono::milliseconds>(timeout, std::chrono::years(100));
}

Error io_error(const char* action, const std::error_code& code) {
  return {ErrorKind::Io, cat("cannot ", action, ": ", code.message())};
}

Error timed_out(std::chrono::milliseconds timeout) {
  return {ErrorKind::TimedOut, cat("the peer made no progress for ", timeout.count(), " ms")};
}

Status check_options(const Options& options) {
  HURRAY_EXPECT(options.max_message_size > kFramePrefixSize, InvalidArgument, "max_message_size",
                "more than 8", options.max_message_size);
  HURRAY_EXPECT(options.timeout.count() > 0, InvalidArgument, "timeout", "at least 1 ms",
                options.timeout.count());
  return {};
}

Result<Addresses> resolve(asio::io_context& io, const std::string& address) {
  HURRAY_EXPECT(address.find('\0') == std::string::npos, InvalidArgument, "the address", "none",
                "one with a NUL");
  if (address.starts_with(kUnixPrefix)) {
    const std::string path = address.substr(kUnixPrefix.size());
    constexpr std::size_t kMost = sizeof(sockaddr_un::sun_path) - 1;
    HURRAY_EXPECT(!path.empty() && path.size() <= kMost, InvalidArgument, "the path's length",
                  cat("1 to ", kMost), path.size());
    return Addresses{asio::local::stream_protocol::endpoint(path)};
  }
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  std::uint16_t number = 0;
  const auto parsed = std::from_chars(port.data(), port.data() + port.size(), number);
  HURRAY_EXPECT(
      !host.empty() && parsed.ec == std::errc() && parsed.ptr == port.data() + port.size(),
      InvalidArgument, "the address", "HOST:PORT, with a port up to 65535, or unix:PATH",
      "malformed");
  std::error_code code;
  asio::ip::tcp::resolver resolver(io);
  Addresses found;
  for (const auto& entry : resolver.resolve(host, port, resolver.numeric_service, code)) {
    found.emplace_back(entry.endpoint());
  }
  if (found.empty()) return io_error("find the host", code);
  return found;
}

void close_on_exec(Socket::native_handle_type socket) {
#ifdef _WIN32
  SetHandleInformation(reinterpret_cast<HANDLE>(static_cast<SOCKET>(socket)), HANDLE_FLAG_INHERIT,
                       0);
#else
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
#endif
}

void prepare(Socket& socket) {
  close_on_exec(socket.native_handle());
  std::error_code ignored;  // A Unix socket has no such option.
  socket.set_option(asio::ip::tcp::no_delay(true), ignored);
  socket.non_blocking(true);
}

void hang_up(Socket& socket) {
  std::error_code ignored;
  socket.shutdown(Socket::shutdown_both, ignored);
  socket.close(ignored);
}

bool write_once(Socket& socket, Session& session) {
  std::vector<asio::const_buffer> parts;
  for (const ByteSpan part : session.send_buffers()) parts.emplace_back(part.data(), part.size());
  if (parts.empty()) return false;
  std::error_code code;
  const std::size_t count = socket.write_some(parts, code);
  if (code == asio::error::would_block) return false;
  // What cannot be sent is dropped. Reading finds the loss, after any ERROR that explains it.
  const bool lost = code && code != asio::error::interrupted;
  if (lost && session.receive_buffer().empty()) session.abort(io_error("send", code));
  session.sent(lost ? asio::buffer_size(parts) : count);
  return true;
}

bool pump(Socket& socket, Session& session) {
  for (int round = 0; round < kRoundsPerTurn; ++round) {
    const bool wrote = write_once(socket, session);
    if (!read_once(socket, session) && !wrote) return session.advance_rdma();
  }
  session.advance_rdma();
  return true;
}

}  // namespace hurray::net
