#include "network/socket.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/files.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner::network {
namespace {

constexpr int kPollMilliseconds = 10;
constexpr unsigned long kHighestPort = 65535;

void prepare(int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  fcntl(fd, F_SETFL, O_NONBLOCK);
}

bool is_transient() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Deadline::Deadline(double seconds, const std::atomic<bool>* stop)
    : end_(std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::nanoseconds>(
                                                  std::chrono::duration<double>(seconds))),
      stop_(stop) {}

bool Deadline::wait(int fd, short events) const {
  while (true) {
    throw_if_interrupted();
    // Decided before the poll, so that whatever came before the end is still seen.
    const bool is_last = expired() || (stop_ != nullptr && *stop_);
    pollfd wanted = {fd, events, 0};
    if (poll(&wanted, 1, kPollMilliseconds) > 0) return true;
    if (is_last) return false;
  }
}

Address Address::parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  Address address{text.substr(0, colon), colon == std::string::npos ? "" : text.substr(colon + 1)};
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  const unsigned long port = std::strtoul(address.port.c_str(), nullptr, 10);
  if (address.host.empty() || port == 0 || port > kHighestPort ||
      address.port.find_first_not_of("0123456789") != std::string::npos) {
    throw CannotRun("\"" + text + "\" is not HOST:PORT, with a port from 1 to 65535");
  }
  return address;
}

Connection::Connection(int fd) {
  fd_.reset(fd);
  prepare(fd);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

std::unique_ptr<Connection> Connection::open(const Address& address, const Deadline& deadline,
                                             std::string& why) {
  addrinfo hints = {};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(address.host.c_str(), address.port.c_str(), &hints, &first)) {
    why = gai_strerror(code);
    return nullptr;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* place = first; place != nullptr; place = place->ai_next) {
    const int fd = socket(place->ai_family, place->ai_socktype, place->ai_protocol);
    if (fd < 0) {
      why = std::strerror(errno);
      continue;
    }
    auto connection = std::make_unique<Connection>(fd);
    int error = connect(fd, place->ai_addr, place->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      socklen_t size = sizeof error;
      error = ETIMEDOUT;
      if (deadline.wait(fd, POLLOUT)) getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) return connection;
    why = std::strerror(error);
  }
  return nullptr;
}

bool Connection::send(ByteSpan bytes, const Deadline& deadline, std::size_t piece) {
  while (!bytes.empty()) {
    if (!deadline.wait(fd_.get(), POLLOUT)) return false;
    const ssize_t size = ::send(fd_.get(), bytes.data(), std::min(piece, bytes.size()), 0);
    if (size >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(size));
    } else if (!is_transient()) {
      reset_ = reset_ || errno == ECONNRESET;
      return false;
    }
  }
  return true;
}

Connection::Got Connection::receive(Bytes& bytes, const Deadline& deadline) {
  while (deadline.wait(fd_.get(), POLLIN)) {
    std::uint8_t buffer[1 << 14];
    const ssize_t size = recv(fd_.get(), buffer, sizeof buffer, 0);
    if (size > 0) {
      bytes.insert(bytes.end(), buffer, buffer + size);
      return Got::Bytes;
    }
    if (size < 0 && is_transient()) continue;
    reset_ = reset_ || size < 0;
    return Got::End;
  }
  return Got::Nothing;
}

void Connection::hang_up() { shutdown(fd_.get(), SHUT_WR); }

Listener::Listener() {
  fd_.reset(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in place = {};
  place.sin_family = AF_INET;
  place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof place;
  auto* generic = reinterpret_cast<sockaddr*>(&place);
  if (!fd_.is_open() || bind(fd_.get(), generic, size) != 0 || listen(fd_.get(), 4) != 0 ||
      getsockname(fd_.get(), generic, &size) != 0) {
    throw CannotRun(std::string("cannot listen on the loopback address: ") + std::strerror(errno));
  }
  prepare(fd_.get());
  address_ = {"127.0.0.1", std::to_string(ntohs(place.sin_port))};
}

std::unique_ptr<Connection> Listener::accept(const Deadline& deadline) {
  while (deadline.wait(fd_.get(), POLLIN)) {
    const int fd = ::accept(fd_.get(), nullptr, nullptr);
    if (fd >= 0) return std::make_unique<Connection>(fd);
    if (!is_transient() && errno != ECONNABORTED) {
      throw CannotRun(std::string("cannot accept a connection: ") + std::strerror(errno));
    }
  }
  return nullptr;
}

}  // namespace hurray::runner::network
