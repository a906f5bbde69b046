#include "net/ucx/route.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

#include "hurray/core/text.hpp"

namespace hurray::net::ucx {
namespace {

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

// Whichever address of loopback a connection has, UCX uses this one.
Bytes as_ucx_sees(const Bytes& ip) { return is_loopback(ip) ? Bytes{127, 0, 0, 1} : ip; }

}  // namespace

Result<Route> route_between(const Hosts& hosts) {
  const Bytes local_ip = as_ucx_sees(hosts.local);
  HURRAY_ASSIGN(const std::string interface, interface_of(local_ip));
  const std::optional<std::string> adapter = adapter_of(interface);
  return Route{{cat("UCX_TLS=", adapter ? "ib" : "tcp"),
                cat("UCX_NET_DEVICES=", adapter.value_or(interface)),
                cat("UCX_TCP_AF_PRIO=", local_ip.size() == 4 ? "inet" : "inet6"),
                // The most that UCX receives by default. It sends 8 KiB, at a third of the speed.
                "UCX_TCP_TX_SEG_SIZE=64k",
                // Or UCX would read the routing table, which a confined worker cannot.
                "UCX_TCP_PREFER_DEFAULT=n",
                // Keepalives would pass for progress, and the connection has a timeout of its own.
                "UCX_KEEPALIVE_INTERVAL=inf",
                // A worker that faults must die at once, and needs no module for a GPU.
                "UCX_HANDLE_ERRORS=none", cat("UCX_MODULES=", adapter ? "ib,mlx5" : "none")},
               {local_ip, as_ucx_sees(hosts.peer)}};
}

}  // namespace hurray::net::ucx
