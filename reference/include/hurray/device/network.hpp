// The machine's devices, for the transport's device negotiation.
#pragma once

#include <span>

#include "hurray/net/options.hpp"

namespace hurray::device {

/// The CPU, and the first device of each of `kinds`. Fails if one of them is not present. A device
/// is opened when a tensor first needs it.
Result<net::Devices> network_devices(std::span<const Device> kinds);

/// The same for whichever of CUDA and OpenCL are present.
net::Devices network_devices();

}  // namespace hurray::device
