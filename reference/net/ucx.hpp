// The data plane on UCX. A build without UCX's headers has ucx/absent.cpp in its place.
#pragma once

#include <memory>

#include "hurray/net/data_plane.hpp"
#include "hurray/net/options.hpp"

namespace hurray::net {

struct UcxPlane {
  std::shared_ptr<DataPlane> plane;
  int events = -1;  ///< The caller's to close, if any. It is readable when UCX has an event.
};

/// Opens no endpoint: each transfer has its own. `local_ip`, of 4 or 16 bytes, is our end of the
/// connection, and is only needed for a network.
Result<UcxPlane> open_ucx(RdmaTransport transport, ByteSpan local_ip);

}  // namespace hurray::net
