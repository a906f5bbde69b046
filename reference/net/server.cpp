// The server's sockets, threads and deadlines. What it says is server_session.cpp's business.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <asio/basic_socket_acceptor.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include "hurray/net/sockets.hpp"
#include "net/socket_io.hpp"

namespace hurray::net {
namespace {

constexpr std::size_t kSpareConnections = 64;  // For telling clients that the server is full.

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
    timer_.cancel();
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

}  // namespace hurray::net
