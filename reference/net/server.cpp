// The server's sockets, threads and deadlines. What it says is server_session.cpp's business.
#include <algorithm>
#include <array>
#include <asio/basic_socket_acceptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <atomic>
#include <functional>
#include <thread>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/net/sockets.hpp"
#include "net/socket_io.hpp"
#include "net/socket_path.hpp"

namespace hurray::net {
namespace {

constexpr std::size_t kSpareConnections = 64;  // For telling clients that the server is full.

// The threads for long work. Each kind has its own, so that reading never waits for a transcoding.
class Workers {
 public:
  explicit Workers(std::uint32_t threads) : reading_(threads), transcoding_(threads) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { stop(); }

  asio::thread_pool& pool(Work kind) { return kind == Work::Reading ? reading_ : transcoding_; }

  // Runs `work` so that stop() ends it. When an allocation or a hook fails in it, one client gets
  // an error or meets its deadline, and the others go on.
  void run(FunctionRef<void()> work) const {
    try {
      const StopScope scope([this] { return stopping_.load(); });
      work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void stop() {
    stopping_ = true;
    for (asio::thread_pool* threads : {&reading_, &transcoding_}) {
      threads->stop();
      threads->join();
    }
  }

 private:
  std::atomic<bool> stopping_ = false;
  asio::thread_pool reading_;
  asio::thread_pool transcoding_;
};

// One client of a server. Everything after start() runs on its socket's strand.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const Service& service, Workers& workers,
             std::atomic<std::size_t>& count)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        rdma_(socket_, service.options().rdma),
        session_(service, std::bind_front(&Connection::offload, this), rdma_.plane),
        options_(service.options()),
        workers_(workers),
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
  void offload(Work kind, std::function<void()> work, std::function<void()> done) {
    auto finish = [self = shared_from_this(), done = std::move(done)] {
      done();
      self->step();
    };
    asio::post(workers_.pool(kind), [&workers = workers_, strand = socket_.get_executor(),
                                     work = std::move(work), finish = std::move(finish)]() mutable {
      workers.run(std::exchange(work, {}));
      workers.run([&] { asio::post(strand, std::move(finish)); });
    });
  }

  void step() {
    if (!socket_.is_open()) return;
    bool more = pump(socket_, session_);
    const bool sending = !session_.send_buffers().empty();
    if (!session_.status() && !sending && !session_.is_working()) more = linger();
    if (!socket_.is_open()) return;
    renew_deadline();
    if (more) {
      step_soon();
      return;
    }
    if (lingering_ || !session_.receive_buffer().empty())
      await(socket_, Socket::wait_read, reading_);
    if (sending) await(socket_, Socket::wait_write, writing_);
    if (rdma_.events.is_open()) await(rdma_.events, Socket::wait_read, awaiting_rdma_);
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

  void await(Socket& socket, Socket::wait_type event, bool& waiting) {
    if (std::exchange(waiting, true)) return;
    socket.async_wait(event, [self = shared_from_this(), &waiting](const std::error_code&) {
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
    hang_up(socket_);
    timer_.cancel();
    std::error_code ignored;
    rdma_.events.close(ignored);
    if (session_.is_working()) session_.abort(Error(ErrorKind::Io, "the connection is closed"));
  }

  Socket socket_;
  asio::steady_timer timer_;
  RdmaLink rdma_;
  ServerSession session_;
  const ServerOptions& options_;
  Workers& workers_;
  std::atomic<std::size_t>& count_;
  std::optional<std::pair<std::uint64_t, bool>> deadline_for_;
  std::chrono::milliseconds timeout_ = {};
  bool reading_ = false;
  bool writing_ = false;
  bool awaiting_rdma_ = false;
  bool posted_ = false;
  bool lingering_ = false;
};

}  // namespace

struct Server::State {
  // Destroying the context destroys the handlers, and with them the connections.
  struct Loop {
    explicit Loop(std::uint32_t threads) : workers(threads) {}

    asio::io_context io;
    asio::basic_socket_acceptor<Protocol> acceptor{io};
    asio::steady_timer pause{io};
    Workers workers;
  };

  explicit State(Service shared) : service(std::move(shared)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop(); }

  Status listen(const std::string& wanted) {
    HURRAY_ASSIGN(const Addresses found, resolve(loop->io, wanted));
    loop->acceptor.open(found[0].protocol());
    close_on_exec(loop->acceptor.native_handle());
#ifndef _WIN32  // There it would let a second server take the port of one that is running.
    loop->acceptor.set_option(Socket::reuse_address(true));
#endif
    const auto bind_and_listen = [&] {
      std::error_code code;
      loop->acceptor.bind(found[0], code);
      if (!code) loop->acceptor.listen(Socket::max_listen_connections, code);
      return code;
    };
    const bool is_unix = wanted.starts_with(kUnixPrefix);
    const std::error_code code =
        is_unix ? socket_path.claim(wanted.substr(kUnixPrefix.size()), bind_and_listen)
                : bind_and_listen();
    if (code) return io_error("listen", code);
    if (is_unix) {
      address = wanted;
    } else {
      const asio::ip::tcp::endpoint tcp = as_tcp(loop->acceptor.local_endpoint());
      const std::string host = tcp.address().to_string();
      address = cat(tcp.address().is_v6() ? cat("[", host, "]") : host, ":", tcp.port());
    }
    accept();
    while (threads.size() < thread_count) {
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
        std::make_shared<Connection>(std::move(socket), service, loop->workers, connections)
            ->start();
      }
    });
  }

  void run() const {
    while (!loop->io.stopped()) loop->workers.run([this] { loop->io.run(); });
  }

  void stop() {
    if (!loop) return;
    loop->io.stop();
    loop->workers.stop();
    for (std::thread& thread : threads) thread.join();
    socket_path.remove();
    // Stops the listening, even if a forked child still has the socket open.
    ::shutdown(loop->acceptor.native_handle(), Socket::shutdown_both);
    loop.reset();
  }

  std::int64_t process = os::process_id();
  Service service;
  std::uint32_t thread_count = std::max(service.options().threads, 1U);
  std::atomic<std::size_t> connections = 0;
  std::unique_ptr<Loop> loop = std::make_unique<Loop>(thread_count);
  std::vector<std::thread> threads;
  std::string address;
  SocketPath socket_path;
};

Server::Server(std::shared_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

Result<Server> Server::listen(Store store, const std::string& address,
                              const ServerOptions& options) {
  HURRAY_TRY(check_options(options));
  // Now, so that no thread of ours reads the environment. If it fails, connections use frames.
  static_cast<void>(check_rdma(options.rdma.transport));
  return at_address<Server>(address, [&]() -> Result<Server> {
    auto state = make_for_this_process<State>(Service(std::move(store), options));
    HURRAY_TRY(state->listen(address));
    return Server(std::move(state));
  });
}

const std::string& Server::address() const { return state_->address; }
const Service& Server::service() const { return state_->service; }

void Server::stop() {
  if (state_->process == os::process_id()) state_->stop();
}

}  // namespace hurray::net
