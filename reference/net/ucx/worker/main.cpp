// The program in which UCX runs, for one end of one transfer (docs/network.md, What a peer can
// reach). The library holds it as bytes, so it uses nothing but the C library. It releases nothing:
// the end of the process does that.
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "net/ucx/pages.hpp"
#include "net/ucx/worker/confinement.hpp"
#include "net/ucx/worker/library.hpp"
#include "net/ucx/worker/protocol.hpp"

namespace hurray::net::ucx {
namespace {

constexpr std::int64_t kMillisecondsPerReport = 20;

Job job;
Library api;
Blob allowed_host;  // None, until a sender makes its endpoint.

void tell(const Report& report) {
  if (send(kControlFd, &report, sizeof report, MSG_NOSIGNAL) < 0) _exit(1);
}

[[noreturn]] void fail(const char* action, const char* cause) {
  Report report;
  std::snprintf(report.reason.data(), report.reason.size(), "cannot %s: %s", action, cause);
  tell(report);
  _exit(1);
}

void require(bool has_succeeded, const char* action) {
  if (!has_succeeded) fail(action, std::strerror(errno));
}

void check(ucs_status_t status, const char* action) {
  if (status != UCS_OK) fail(action, api.ucs_status_string(status));
}

template <typename T>
void hear(T& message) {
  if (recv(kControlFd, &message, sizeof message, 0) != sizeof message) _exit(1);
}

Blob blob_of(const void* start, std::size_t size) {
  Blob blob{size};
  if (size > blob.bytes.size()) fail("register memory", "its key is too long");
  std::memcpy(blob.bytes.data(), start, size);
  return blob;
}

std::int64_t milliseconds() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

// Whether `address` is an IP address other than `ip`.
bool is_elsewhere(const sockaddr* address, const Blob& ip) {
  const auto differs = [&](const auto& found) {
    return sizeof found != ip.size || std::memcmp(&found, ip.bytes.data(), ip.size) != 0;
  };
  switch (address->sa_family) {
    case AF_INET: return differs(reinterpret_cast<const sockaddr_in*>(address)->sin_addr);
    case AF_INET6: return differs(reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
    default: return false;
  }
}

// UCX's worker, and the one piece of memory that this process shares.
class End {
 public:
  explicit End(std::size_t size) : room_(size) {
    require(room_.is_made() && mmap(memory(), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                    kMemoryFd, 0) != MAP_FAILED,
            "map its memory");
    close(kMemoryFd);

    ucp_params_t features = {};
    features.field_mask = UCP_PARAM_FIELD_FEATURES;
    features.features = UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP;
    check(api.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &features, nullptr, &context_),
          "start");
    ucp_mem_map_params_t region = {};
    region.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH;
    region.address = memory();
    region.length = size;
    check(api.ucp_mem_map(context_, &region, &registration_), "register memory");
    const ucp_worker_params_t plain = {};
    check(api.ucp_worker_create(context_, &plain, &worker_), "open an endpoint");
    check(api.ucp_worker_get_efd(worker_, &events_), "wait for events");

    // For its first endpoint UCX reads things about this machine that confinement hides, and it
    // remembers them. So it tries one to itself now, which need not succeed.
    ucp_ep_h unused = nullptr;
    static_cast<void>(reach(target(), unused));
    require(restrict_calls(), "confine itself");
  }

  std::uint8_t* memory() const { return room_.region(); }

  Target target() const {
    Target target{reinterpret_cast<std::uintptr_t>(memory())};
    void* key = nullptr;
    ucp_address_t* address = nullptr;
    std::size_t size = 0;
    check(api.ucp_rkey_pack(context_, registration_, &key, &size), "pack a key");
    target.packed_key = blob_of(key, size);
    check(api.ucp_worker_get_address(worker_, &address, &size), "give its address");
    target.worker_address = blob_of(address, size);
    return target;
  }

  ucs_status_t reach(const Target& target, ucp_ep_h& endpoint) const {
    ucp_ep_params_t peer = {};
    peer.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    peer.address = reinterpret_cast<const ucp_address_t*>(target.worker_address.bytes.data());
    peer.err_handler.cb = [](void*, ucp_ep_h, ucs_status_t status) { check(status, "write"); };
    return api.ucp_ep_create(worker_, &peer, &endpoint);
  }

  // Carries out whatever has arrived, and gives whether there was anything.
  bool progress() const { return api.ucp_worker_progress(worker_) != 0; }

  void sleep() const {
    pollfd event = {events_, POLLIN, 0};
    if (api.ucp_worker_arm(worker_) == UCS_OK) poll(&event, 1, -1);
  }

  void finish(ucs_status_ptr_t request) const {
    if (!UCS_PTR_IS_PTR(request)) return check(UCS_PTR_STATUS(request), "write");
    const auto is_pending = [&] { return api.ucp_request_check_status(request) == UCS_INPROGRESS; };
    while (is_pending()) {
      if (!progress() && is_pending()) sleep();
    }
    check(api.ucp_request_check_status(request), "write");
    api.ucp_request_free(request);
  }

 private:
  Reservation room_;
  ucp_context_h context_ = nullptr;
  ucp_mem_h registration_ = nullptr;
  ucp_worker_h worker_ = nullptr;
  int events_ = -1;
};

// Serves the sender's requests until the library ends this process.
[[noreturn]] void receive() {
  const End end(job.length);
  require(forbid_connecting(), "confine itself");
  tell({Report::Kind::Ready, end.target()});

  std::uint64_t prepared = 0;
  std::int64_t next_report = 0;
  while (true) {
    const bool has_moved = end.progress();
    if (has_moved && milliseconds() >= next_report) {
      tell({Report::Kind::Moved});
      next_report = milliseconds() + kMillisecondsPerReport;
    }
    if (job.length - prepared >= kHugePageSize) {
      make_huge_page(end.memory() + prepared);
      prepared += kHugePageSize;
    } else if (!has_moved) {
      end.sleep();
    }
  }
}

// Reads the token back, puts the pieces as they come, and flushes.
void send_pieces() {
  const End end(kRingSize);
  const Target& target = job.target;
  allowed_host = job.peer_ip;
  ucp_ep_h endpoint = nullptr;
  check(end.reach(target, endpoint), "reach the peer");
  require(forbid_connecting(), "confine itself");
  ucp_rkey_h key = nullptr;
  check(api.ucp_ep_rkey_unpack(endpoint, target.packed_key.bytes.data(), &key), "use the key");

  const ucp_request_param_t plain = {};
  decltype(job.token) found = {};
  const std::uint64_t token_address = target.address + job.length - found.size();
  end.finish(api.ucp_get_nbx(endpoint, found.data(), found.size(), token_address, key, &plain));
  if (found != job.token) fail("write", "the peer has not marked the region with our token");

  for (std::uint64_t offset = 0; offset < job.length; offset += kPieceSize) {
    char is_filled = 0;
    hear(is_filled);
    const std::uint8_t* piece = end.memory() + offset % kRingSize;
    const std::size_t size = std::min<std::uint64_t>(kPieceSize, job.length - offset);
    end.finish(api.ucp_put_nbx(endpoint, piece, size, target.address + offset, key, &plain));
    tell({Report::Kind::Moved});
  }
  end.finish(api.ucp_ep_flush_nbx(endpoint, &plain));
  tell({Report::Kind::Done});
}

void run() {
  hear(job);
  require(isolate(job.parent), "confine itself");
  if (!api.load()) fail("be loaded", dlerror());
  switch (job.role) {
    case Job::Role::Receiver: receive();
    case Job::Role::Sender: return send_pieces();
    case Job::Role::Probe:
      require(restrict_calls(), "confine itself");
      return tell({Report::Kind::Ready});
  }
}

}  // namespace
}  // namespace hurray::net::ucx

// UCX listens on an interface's first address, and connects to whatever host a key names. It calls
// these two in place of the C library's, and they hold it to the addresses of the connection.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int bind(int socket, const sockaddr* address,
                                                   socklen_t size) {
  using namespace hurray::net::ucx;
  if (is_elsewhere(address, job.local_ip))
    fail("listen", "the connection's address is not the first of its interface");
  return static_cast<int>(syscall(SYS_bind, socket, address, size));
}

extern "C" [[gnu::visibility("default")]] int connect(int socket, const sockaddr* address,
                                                      socklen_t size) {
  using namespace hurray::net::ucx;
  if (is_elsewhere(address, allowed_host)) {
    if (allowed_host.size != 0) fail("reach the peer", "its key names another host");
    errno = EACCES;
    return -1;
  }
  return static_cast<int>(syscall(SYS_connect, socket, address, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main() {
  hurray::net::ucx::run();
  _exit(0);
}
