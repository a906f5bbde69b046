#include "hurray/net/sockets.hpp"
#include "net/ucx.hpp"

namespace hurray::net {

Status load_ucx() {
  return Error(ErrorKind::Unsupported, "this build has no UCX, which needs Linux and libucx-dev");
}

Result<UcxPlane> open_ucx(RdmaTransport /*transport*/, ByteSpan /*local_ip*/) {
  return load_ucx().error();
}

}  // namespace hurray::net
