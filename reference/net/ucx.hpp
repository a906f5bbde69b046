// The data plane on UCX. A build without UCX's headers has ucx/absent.cpp in its place.
#pragma once

#include <memory>

#include "hurray/net/data_plane.hpp"
#include "hurray/net/options.hpp"

namespace hurray::net {

/// The IP addresses of a connection's two ends, of 4 or 16 bytes each.
struct Route {
  Bytes local = {127, 0, 0, 1};
  Bytes peer = {127, 0, 0, 1};
};

struct UcxPlane {
  std::shared_ptr<DataPlane> plane;
  int events = -1;  ///< The caller's to close, if any. It is readable when UCX has an event.
};

/// Opens no endpoint: each transfer has its own. Shared memory takes no notice of `route`.
Result<UcxPlane> open_ucx(RdmaTransport transport, Route route);

}  // namespace hurray::net
