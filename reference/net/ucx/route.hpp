#pragma once

#include <string>
#include <vector>

#include "hurray/core/result.hpp"
#include "net/ucx.hpp"

namespace hurray::net::ucx {

/// How a connection's workers reach its peer.
struct Route {
  /// For UCX's environment. They hold it to the connection's interface: to its RDMA adapter if it
  /// has one, and otherwise to TCP.
  std::vector<std::string> settings;

  /// The one address at which UCX may listen, and the one to which it may connect.
  Hosts hosts;
};

Result<Route> route_between(const Hosts& hosts);

}  // namespace hurray::net::ucx
