// Our two data planes (docs/network.md, RDMA). Other systems than Linux have ucx/absent.cpp.
#pragma once

#include <memory>

#include "hurray/net/data_plane.hpp"

namespace hurray::net {

/// The two ends of a TCP connection, each of 4 or 16 bytes.
struct Hosts {
  Bytes local;
  Bytes peer;
};

struct UcxPlane {
  std::shared_ptr<DataPlane> plane;
  int events = -1;  ///< The caller's to close, if any. It is readable when a worker has news.
};

Result<UcxPlane> open_shared_memory_plane();

/// Opens no endpoint: each transfer has its own.
Result<UcxPlane> open_network_plane(const Hosts& hosts);

}  // namespace hurray::net
