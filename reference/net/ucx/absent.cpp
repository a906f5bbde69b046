#include "hurray/net/sockets.hpp"
#include "net/ucx.hpp"

namespace hurray::net {

Status check_rdma(RdmaTransport transport) {
  if (transport == RdmaTransport::Off) return {};
  return Error(ErrorKind::Unsupported, "RDMA needs Linux");
}

Result<UcxPlane> open_shared_memory_plane() {
  return check_rdma(RdmaTransport::SharedMemory).error();
}

Result<UcxPlane> open_network_plane(const Hosts& /*hosts*/) {
  return check_rdma(RdmaTransport::Network).error();
}

}  // namespace hurray::net
