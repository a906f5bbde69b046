// The operations of the network transport. They are built only along with hurray::net.
#pragma once

#include "request.hpp"

namespace hurray::conformance {

Operation answer_client_get, answer_client_put, answer_decode_message, answer_encode_message;

/// Those for RDMA are claimed only where it can go over shared memory.
std::string network_features();

}  // namespace hurray::conformance
