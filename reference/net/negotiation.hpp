// What a server makes of a request: its device, its layout and its shards.
#pragma once

#include <cstdint>
#include <vector>

#include "hurray/net/messages.hpp"
#include "hurray/net/options.hpp"
#include "hurray/tensor/view.hpp"
#include "net/budget.hpp"

namespace hurray::net {

/// Whether `device` is offered and has room for `size` bytes.
bool can_place(const Devices& devices, Device device, std::uint64_t size);

/// Moves each received buffer to the device that its handle names, with `devices.upload`.
Status place_as_declared(Tensor& tensor, const Devices& devices);

/// Server Device Selection, for `size` bytes.
Result<Device> select_device(const Devices& devices, const Hello& client, Device preferred,
                             std::uint64_t size);

/// Server Layout Selection. A transcoding stays within `limits`, and `lease` then holds its bytes.
Tensor select_layout(const Tensor& stored, const TensorRequest& request, const ViewOptions& limits,
                     Lease& lease);

/// Up to `most` shards along axis 0, or else `tensor` alone. Only a row-major tensor is cut. Where
/// that takes a copy, `limits` and `lease` are as above.
std::vector<Tensor> select_shards(const Tensor& tensor, std::uint32_t most,
                                  const ViewOptions& limits, Lease& lease);

}  // namespace hurray::net
