// The client's socket and deadlines. What it says is client_session.cpp's business.
#include <algorithm>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/net/sockets.hpp"
#include "net/socket_io.hpp"

namespace hurray::net {

struct Client::State {
  State(std::string where, const ClientOptions& given)
      : address(std::move(where)), options(given), session(given) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { hang_up(socket); }

  // Fails once the deadline has passed, or the caller has lost interest.
  Status check_patience(Clock::time_point deadline) {
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return timed_out(options.timeout);
    if (now < next_question) return {};
    next_question = now + kPollInterval;
    return check_stop();
  }

  void run_one(Clock::time_point deadline) {
    io.restart();
    io.run_one_until(std::min(deadline, after(kPollInterval)));
  }

  Status connect() {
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
    rdma = RdmaLink(socket, options.rdma);
    session = ClientSession(options, rdma.plane);
    drive([&] { return session.peer() || !session.status(); });
    return session.peer() ? Status{} : session.status();
  }

  static void await(Socket& source, Socket::wait_type event, bool& waiting) {
    if (std::exchange(waiting, true)) return;
    source.async_wait(event, [&waiting](const std::error_code&) { waiting = false; });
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
        if (!session.receive_buffer().empty()) await(socket, Socket::wait_read, reading);
        if (!session.send_buffers().empty()) await(socket, Socket::wait_write, writing);
        if (rdma.events.is_open()) await(rdma.events, Socket::wait_read, awaiting_rdma);
        run_one(deadline);
      }
    }
    if (!socket.is_open()) return;
    write_once(socket, session);  // An ERROR of ours should not wait for the next call.
    if (!session.status()) hang_up(socket);
  }

  Reply wait(const Result<std::uint32_t>& stream) {
    if (!stream) return {stream.error()};
    std::optional<Reply> reply;
    drive([&] { return reply || (reply = session.take(*stream)); });
    return std::move(reply).value_or(Reply{});
  }

  // Waits for an exchange that `start` began, when `failures` writes had failed. One more is the
  // likely cause of an error, and has turned RDMA off.
  Reply finish(const Result<std::uint32_t>& stream, std::uint64_t failures,
               FunctionRef<Result<std::uint32_t>()> start) {
    Reply reply = wait(stream);
    const bool retries =
        options.retry_in_frames && !reply.status && session.status() && failed_writes() > failures;
    return retries ? wait(start()) : std::move(reply);
  }

  Reply exchange(FunctionRef<Result<std::uint32_t>()> start) {
    return finish(start(), failed_writes(), start);
  }

  std::uint64_t failed_writes() const { return session.rdma_report().failures; }

  std::int64_t process = os::process_id();
  std::string address;
  ClientOptions options;
  ClientSession session;
  std::optional<std::error_code> connected;
  bool reading = false;
  bool writing = false;
  bool awaiting_rdma = false;
  Clock::time_point next_question = after(kPollInterval);
  asio::io_context io;
  Socket socket{io};
  RdmaLink rdma{io.get_executor()};
};

Client::Client(std::shared_ptr<State> state) : state_(std::move(state)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Result<Client> Client::connect(const std::string& address, const ClientOptions& options) {
  HURRAY_TRY(check_options(options));
  return at_address<Client>(address, [&]() -> Result<Client> {
    auto state = make_for_this_process<State>(address, options);
    HURRAY_TRY(state->connect());
    return Client(std::move(state));
  });
}

// On their parent's connection, two processes would take each other's answers.
Status Client::connect_after_fork() {
  if (state_->process == os::process_id()) return {};
  HURRAY_ASSIGN(*this, connect(state_->address, state_->options));
  return {};
}

const Hello& Client::server() const { return state_->session.peer().value(); }

RdmaReport Client::rdma_report() const {
  return state_->rdma.status ? state_->session.rdma_report()
                             : RdmaReport{.fallback = state_->rdma.status};
}

Result<Tensor> Client::get(const TensorRequest& request) {
  HURRAY_TRY(connect_after_fork());
  Reply reply = state_->exchange([&] { return state_->session.get(request); });
  if (reply.tensor) return std::move(*reply.tensor);
  return reply.status.error();
}

std::vector<Reply> Client::get_many(std::span<const TensorRequest> requests) {
  constexpr std::size_t kRequestsAtOnce = 16;
  if (const Status status = connect_after_fork(); !status) {
    return std::vector<Reply>(requests.size(), Reply{status});
  }
  std::vector<Result<std::uint32_t>> streams;
  std::vector<Reply> replies;
  const std::uint64_t failures = state_->failed_writes();
  while (replies.size() < requests.size()) {
    while (streams.size() < std::min(requests.size(), replies.size() + kRequestsAtOnce)) {
      streams.push_back(state_->session.get(requests[streams.size()]));
    }
    const std::size_t next = replies.size();
    replies.push_back(state_->finish(streams[next], failures,
                                     [&] { return state_->session.get(requests[next]); }));
  }
  return replies;
}

Status Client::put(const std::string& key, const Tensor& tensor) {
  HURRAY_TRY(connect_after_fork());
  return state_->exchange([&] { return state_->session.put(key, tensor); }).status;
}

Status Client::ping() {
  HURRAY_TRY(connect_after_fork());
  return state_->wait(state_->session.ping()).status;
}

}  // namespace hurray::net
