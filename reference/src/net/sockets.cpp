// The one translation unit that includes Asio. Sockets never block here: Asio says when one is
// ready, and pump() then moves bytes between it and a session.
#include "hurray/net/sockets.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <asio/basic_socket_acceptor.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <atomic>
#include <charconv>
#include <cstring>
#include <thread>
#include <utility>

namespace hurray::net {
namespace {

using Clock = std::chrono::steady_clock;
using Protocol = asio::generic::stream_protocol;
using Socket = Protocol::socket;
using Addresses = std::vector<Protocol::endpoint>;

constexpr std::string_view kUnixPrefix = "unix:";
constexpr auto kPollInterval = std::chrono::milliseconds(100);
constexpr int kRoundsPerTurn = 64;
constexpr std::size_t kRequestsAtOnce = 16;
constexpr std::size_t kSpareConnections = 64;  // For telling clients that the server is full.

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

// Runs `start`, naming `address` in its error. Asio throws when the system has no resources left.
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

// A program that the caller starts must not keep our sockets open.
void close_on_exec(int fd) { ::fcntl(fd, F_SETFD, FD_CLOEXEC); }

void prepare(Socket& socket) {
  close_on_exec(socket.native_handle());
  std::error_code ignored;  // A Unix socket has no such option.
  socket.set_option(asio::ip::tcp::no_delay(true), ignored);
  socket.non_blocking(true);
}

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

// Moves bytes both ways for one turn. Gives whether more could be moved at once.
bool pump(Socket& socket, Session& session) {
  for (int round = 0; round < kRoundsPerTurn; ++round) {
    const bool wrote = write_once(socket, session);
    if (!read_once(socket, session) && !wrote) return false;
  }
  return true;
}

// One client of a server. Everything after start() runs on its socket's strand.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const Service& service, std::atomic<std::size_t>& count)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        session_(service),
        options_(service.options()),
        count_(count) {
    if (++count_ > options_.max_connections) {
      session_.abort(Error(ErrorKind::LimitExceeded,
                           cat("the server has its ", options_.max_connections, " connections")));
    }
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(); }

  void start() {
    prepare(socket_);
    step_soon();
  }

 private:
  void step() {
    if (!socket_.is_open()) return;
    bool more = pump(socket_, session_);
    const bool sending = !session_.send_buffers().empty();
    if (!session_.status() && !sending) more = linger();
    if (!socket_.is_open()) return;
    renew_deadline();
    if (more) {
      step_soon();
      return;
    }
    if (lingering_ || !session_.receive_buffer().empty()) await(Socket::wait_read, reading_);
    if (sending) await(Socket::wait_write, writing_);
  }

  // Closing with input unread would reset the connection, and could lose our last ERROR.
  bool linger() {
    std::error_code code;
    if (!std::exchange(lingering_, true)) socket_.shutdown(Socket::shutdown_send, code);
    std::array<std::uint8_t, 16384> unwanted;  // NOLINT(*-member-init)
    socket_.read_some(asio::buffer(unwanted), code);
    if (code && code != asio::error::would_block) close();
    return !code;
  }

  void step_soon() {
    if (std::exchange(posted_, true)) return;
    asio::post(socket_.get_executor(), [self = shared_from_this()] {
      self->posted_ = false;
      self->step();
    });
  }

  void await(Socket::wait_type event, bool& waiting) {
    if (std::exchange(waiting, true)) return;
    socket_.async_wait(event, [self = shared_from_this(), &waiting](const std::error_code&) {
      waiting = false;
      self->step();
    });
  }

  void renew_deadline() {
    const bool busy = session_.is_busy() || lingering_;
    const std::pair state(session_.progress(), busy);
    if (std::exchange(deadline_for_, state) == state) return;
    timeout_ = busy ? options_.timeout : options_.idle_timeout;
    timer_.expires_at(after(timeout_));
    timer_.async_wait([self = shared_from_this()](const std::error_code& code) {
      if (!code) self->on_deadline();
    });
  }

  void on_deadline() {
    step();  // The delay may have been ours.
    if (!socket_.is_open() || timer_.expiry() > Clock::now()) return;
    session_.abort(timed_out(timeout_));
    write_once(socket_, session_);
    close();
  }

  void close() {
    if (!socket_.is_open()) return;
    --count_;
    std::error_code ignored;
    socket_.close(ignored);
    timer_.cancel(ignored);
  }

  Socket socket_;
  asio::steady_timer timer_;
  ServerSession session_;
  const ServerOptions& options_;
  std::atomic<std::size_t>& count_;
  std::optional<std::pair<std::uint64_t, bool>> deadline_for_;
  std::chrono::milliseconds timeout_ = {};
  bool reading_ = false;
  bool writing_ = false;
  bool posted_ = false;
  bool lingering_ = false;
};

}  // namespace

struct Server::State {
  // Destroying the context destroys the handlers, and with them the connections.
  struct Loop {
    asio::io_context io;
    asio::basic_socket_acceptor<Protocol> acceptor{io};
    asio::steady_timer pause{io};
  };

  explicit State(Service shared) : service(std::move(shared)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop(); }

  Status listen(const std::string& wanted) {
    HURRAY_ASSIGN(const Addresses found, resolve(loop->io, wanted));
    std::error_code code;
    loop->acceptor.open(found[0].protocol());
    close_on_exec(loop->acceptor.native_handle());
    loop->acceptor.set_option(Socket::reuse_address(true));
    loop->acceptor.bind(found[0], code);
    if (code) return io_error("listen", code);
    if (wanted.starts_with(kUnixPrefix)) {
      address = wanted;
      socket_path = wanted.substr(kUnixPrefix.size());
    } else {
      const Protocol::endpoint bound = loop->acceptor.local_endpoint();
      asio::ip::tcp::endpoint tcp;
      std::memcpy(tcp.data(), bound.data(), bound.size());
      const std::string host = tcp.address().to_string();
      address = cat(tcp.address().is_v6() ? cat("[", host, "]") : host, ":", tcp.port());
    }
    loop->acceptor.listen();
    accept();
    while (threads.size() < std::max(service.options().threads, 1U)) {
      threads.emplace_back([this] { run(); });
    }
    return {};
  }

  void accept() {
    const asio::any_io_executor strand = asio::make_strand(loop->io);
    loop->acceptor.async_accept(strand, [this](const std::error_code& code, Socket socket) {
      if (code) {  // Out of file descriptors, most likely: retrying at once would spin.
        loop->pause.expires_after(kPollInterval);
        loop->pause.async_wait([this](const std::error_code&) { accept(); });
        return;
      }
      accept();  // First, so that no failure below can end the accepting.
      if (connections < service.options().max_connections + kSpareConnections) {
        std::make_shared<Connection>(std::move(socket), service, connections)->start();
      }
    });
  }

  void run() const {
    while (!loop->io.stopped()) {
      try {
        loop->io.run();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // An allocation or a hook failed. That connection meets its deadline, and the others go on.
      }
    }
  }

  void stop() {
    if (!loop) return;
    loop->io.stop();
    for (std::thread& thread : threads) thread.join();
    loop.reset();
    if (!socket_path.empty()) ::unlink(socket_path.c_str());
  }

  Service service;
  std::atomic<std::size_t> connections = 0;
  std::unique_ptr<Loop> loop = std::make_unique<Loop>();
  std::vector<std::thread> threads;
  std::string address;
  std::string socket_path;
};

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

Result<Server> Server::listen(Store store, const std::string& address,
                              const ServerOptions& options) {
  HURRAY_TRY(check_options(options));
  return at_address<Server>(address, [&]() -> Result<Server> {
    auto state = std::make_unique<State>(Service(std::move(store), options));
    HURRAY_TRY(state->listen(address));
    return Server(std::move(state));
  });
}

const std::string& Server::address() const { return state_->address; }
const Service& Server::service() const { return state_->service; }
void Server::stop() { state_->stop(); }

struct Client::State {
  explicit State(const ClientOptions& given) : options(given), session(given) {}

  // Fails once the deadline has passed, or the caller has lost interest.
  Status check_patience(Clock::time_point deadline) {
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return timed_out(options.timeout);
    if (!options.interrupt || now < next_interrupt) return {};
    next_interrupt = now + kPollInterval;
    return options.interrupt();
  }

  void run_one(Clock::time_point deadline) {
    io.restart();
    io.run_one_until(std::min(deadline, after(kPollInterval)));
  }

  Status connect(const std::string& address) {
    HURRAY_ASSIGN(const Addresses found, resolve(io, address));
    for (const Protocol::endpoint& endpoint : found) {
      socket = Socket(io);
      connected.reset();
      socket.async_connect(endpoint, [this](const std::error_code& code) { connected = code; });
      for (const Clock::time_point deadline = after(options.timeout); !connected;) {
        HURRAY_TRY(check_patience(deadline));
        run_one(deadline);
      }
      if (!*connected) break;
    }
    if (*connected) return io_error("connect", *connected);
    prepare(socket);
    drive([&] { return session.peer() || !session.status(); });
    return session.peer() ? Status{} : session.status();
  }

  void await(Socket::wait_type event, bool& waiting) {
    if (std::exchange(waiting, true)) return;
    socket.async_wait(event, [&waiting](const std::error_code&) { waiting = false; });
  }

  // Until `done`, which must hold once the session has ended.
  void drive(FunctionRef<bool()> done) {
    std::uint64_t progress = session.progress();
    Clock::time_point deadline = after(options.timeout);
    while (!done()) {
      const bool more = pump(socket, session);
      if (std::exchange(progress, session.progress()) != session.progress()) {
        deadline = after(options.timeout);
      }
      if (done()) break;
      if (const Status patience = check_patience(deadline); !patience) {
        session.abort(patience.error());
      } else if (!more) {
        if (!session.receive_buffer().empty()) await(Socket::wait_read, reading);
        if (!session.send_buffers().empty()) await(Socket::wait_write, writing);
        run_one(deadline);
      }
    }
    if (!socket.is_open()) return;
    write_once(socket, session);  // An ERROR of ours should not wait for the next call.
    std::error_code ignored;
    if (!session.status()) socket.close(ignored);
  }

  Reply wait(const Result<std::uint32_t>& stream) {
    if (!stream) return {stream.error()};
    std::optional<Reply> reply;
    drive([&] { return reply || (reply = session.take(*stream)); });
    return std::move(reply).value_or(Reply{});
  }

  ClientOptions options;
  ClientSession session;
  std::optional<std::error_code> connected;
  bool reading = false;
  bool writing = false;
  Clock::time_point next_interrupt = after(kPollInterval);
  asio::io_context io;
  Socket socket{io};
};

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Result<Client> Client::connect(const std::string& address, const ClientOptions& options) {
  HURRAY_TRY(check_options(options));
  return at_address<Client>(address, [&]() -> Result<Client> {
    auto state = std::make_unique<State>(options);
    HURRAY_TRY(state->connect(address));
    return Client(std::move(state));
  });
}

const Hello& Client::server() const { return state_->session.peer().value(); }

Result<Tensor> Client::get(const TensorRequest& request) {
  Reply reply = state_->wait(state_->session.get(request));
  if (reply.tensor) return std::move(*reply.tensor);
  return reply.status.error();
}

std::vector<Reply> Client::get_many(std::span<const TensorRequest> requests) {
  std::vector<Result<std::uint32_t>> streams;
  std::vector<Reply> replies;
  while (replies.size() < requests.size()) {
    while (streams.size() < std::min(requests.size(), replies.size() + kRequestsAtOnce)) {
      streams.push_back(state_->session.get(requests[streams.size()]));
    }
    replies.push_back(state_->wait(streams[replies.size()]));
  }
  return replies;
}

Status Client::put(const std::string& key, const Tensor& tensor) {
  return state_->wait(state_->session.put(key, tensor)).status;
}

Status Client::ping() { return state_->wait(state_->session.ping()).status; }

}  // namespace hurray::net
