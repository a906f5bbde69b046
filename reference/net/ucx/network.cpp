// UCX over the connection's own interface. Each transfer has a worker of its own, since nothing
// short of destroying that ends a peer's access over tcp.
#include <ifaddrs.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

#include "hurray/core/text.hpp"
#include "net/budget.hpp"
#include "net/ucx/transport.hpp"

namespace hurray::net::ucx {
namespace {

// UCX reads an address or a key to wherever its contents say that it ends.
constexpr std::size_t kKeyPadding = std::size_t{32} << 10;

bool is_loopback(ByteSpan address) {
  return address.size() == 4 ? address[0] == 127
                             : std::ranges::equal(address, in6addr_loopback.s6_addr);
}

ByteSpan ip_of(const sockaddr* address) {
  if (address == nullptr) return {};
  if (address->sa_family == AF_INET6)
    return reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr;
  if (address->sa_family != AF_INET) return {};
  const in_addr& ip = reinterpret_cast<const sockaddr_in*>(address)->sin_addr;
  return {reinterpret_cast<const std::uint8_t*>(&ip), sizeof ip};
}

Result<std::string> interface_of(ByteSpan address) {
  ifaddrs* all = nullptr;
  getifaddrs(&all);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(all, freeifaddrs);
  for (const ifaddrs* entry = all; entry != nullptr; entry = entry->ifa_next) {
    if (std::ranges::equal(ip_of(entry->ifa_addr), address)) return std::string(entry->ifa_name);
  }
  return Error(ErrorKind::Unsupported, "no interface has the connection's address");
}

// UCX's name for the RDMA port behind an interface, such as "mlx5_0:1".
std::optional<std::string> adapter_of(const std::string& interface) {
  const std::filesystem::path directory = std::filesystem::path("/sys/class/net") / interface;
  std::error_code code;
  const std::filesystem::directory_iterator adapters(directory / "device/infiniband", code);
  if (adapters == end(adapters)) return std::nullopt;
  unsigned port = 0;
  std::ifstream(directory / "dev_port") >> port;
  return cat(adapters->path().filename().string(), ":", port + 1);
}

// UCX's tcp transport is slower than frames, and aborts a receiver whose sender goes away. So it
// only stands in for an adapter on loopback, where UCX connects to nothing else and uses IPv4.
Result<Context> context_for(ByteSpan local_ip) {
  if (is_loopback(local_ip)) {
    // A transport's own setting has no prefix in UCX 1.13, and has one in later versions.
    return open_context({{"TLS", "tcp"},
                         {"NET_DEVICES", "lo"},
                         {"AF_PRIO", "inet"},
                         {"TCP_AF_PRIO", "inet"},
                         {"CONN_NB", "y"},
                         {"TCP_CONN_NB", "y"}});
  }
  HURRAY_ASSIGN(const std::string interface, interface_of(local_ip));
  const std::optional<std::string> adapter = adapter_of(interface);
  if (!adapter) return Error(ErrorKind::Unsupported, cat(interface, " has no RDMA adapter"));
  return open_context({{"TLS", "ib"}, {"NET_DEVICES", *adapter}, {"REG_METHODS", "direct"}});
}

class Region final : public RdmaDestination {
 public:
  Region(Buffer region, const Token& token, Registration memory, Worker worker)
      : region_(std::move(region)),
        token_(token),
        registration_{reinterpret_cast<std::uintptr_t>(region_.address()), region_.size(),
                      encode_key(RdmaTransport::TrustedNetwork,
                                 DestinationKey{memory.packed_key(), worker.address()})},
        memory_(std::move(memory)),
        worker_(std::move(worker)) {}

  RdmaRegister registration() const override { return registration_; }
  Advance advance() override { return worker_ ? worker_->progress() : Advance{}; }

  Result<Buffer> close() override {
    worker_.reset();
    memory_.reset();
    HURRAY_TRY(check_token_is_gone(token_, region_.bytes()));
    return region_;
  }

 private:
  Buffer region_;  // First, so that it outlives the peer's access.
  Token token_;
  RdmaRegister registration_;
  std::optional<Registration> memory_;
  std::optional<Worker> worker_;
};

class NetworkTransport final : public Transport {
 public:
  NetworkTransport(ByteSpan local_ip, int events)
      : local_ip_(local_ip.begin(), local_ip.end()), events_(events) {}
  NetworkTransport(const NetworkTransport&) = delete;
  NetworkTransport& operator=(const NetworkTransport&) = delete;
  ~NetworkTransport() override { ::close(events_); }

  Result<std::unique_ptr<RdmaDestination>> receive(std::uint64_t size, const Token& token,
                                                   DataPlane::Allocate allocate) override {
    // An adapter may register whole pages, so the last one holds nothing else.
    const std::uint64_t pages = (size + kPageAlignment - 1) / kPageAlignment;
    HURRAY_ASSIGN(const Buffer whole, allocate(pages * kPageAlignment));
    HURRAY_ASSIGN(Buffer region, whole.slice(0, size));
    place_token(token, region.writable_bytes());
    HURRAY_ASSIGN(Worker worker, new_worker());
    HURRAY_ASSIGN(Registration memory,
                  Registration::make(context_, region.writable_bytes().data(), region.size()));
    return std::make_unique<Region>(std::move(region), token, std::move(memory), std::move(worker));
  }

  Result<std::unique_ptr<Remote>> reach(const RdmaRegister& /*region*/,
                                        DestinationKey key) override {
    HURRAY_ASSIGN(Worker worker, new_worker());
    // Over tcp, a peer's address is as long as ours and starts with the same header.
    const Bytes& ours = worker.address();
    const Bytes& theirs = key.worker_address;
    HURRAY_EXPECT(
        !key.packed_key.empty() && !theirs.empty() &&
            (!is_loopback(local_ip_) || (theirs.size() == ours.size() && theirs[0] == ours[0])),
        Refused, "the worker's address", "one of our transport", "another");
    key.packed_key.resize(key.packed_key.size() + kKeyPadding);
    key.worker_address.resize(key.worker_address.size() + kKeyPadding);
    auto remote = std::make_unique<Remote>(std::move(worker), /*makes_progress=*/true);
    HURRAY_TRY(remote->connect(key));
    return remote;
  }

 private:
  Result<Worker> new_worker() {
    if (!context_) {
      HURRAY_ASSIGN(context_, context_for(local_ip_));
    }
    return Worker::make(context_, events_);
  }

  Bytes local_ip_;
  int events_;
  Context context_;
};

}  // namespace

std::shared_ptr<Transport> network_transport(ByteSpan local_ip, int events) {
  return std::make_shared<NetworkTransport>(local_ip, events);
}

}  // namespace hurray::net::ucx
