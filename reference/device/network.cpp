#include "hurray/device/network.hpp"

#include "device/memory.hpp"
#include "hurray/device/tensors.hpp"

namespace hurray::device {
namespace {

bool device_has_room(Device kind, std::uint64_t size) {
  if (kind == Device::Cpu) return true;
  const Result<Context> context = Context::open(kind);
  if (!context) return false;
  const Result<std::uint64_t> available = context->available_memory();
  return available && size <= *available;
}

Result<Buffer> upload_received(const Buffer& host, const BufferHandle& handle) {
  HURRAY_ASSIGN(const Context context, Context::open(handle.device));
  HURRAY_EXPECT(handle.byte_size == 0 || handle.alignment <= kDeviceAlignment, Unsupported,
                "the alignment", cat("at most ", kDeviceAlignment, " on a device"),
                handle.alignment);
  HURRAY_ASSIGN(const Tensor bytes, make_tensor(ElementType::UInt8, {host.size()}, host));
  HURRAY_ASSIGN(const Tensor placed, upload(context, bytes, {handle.memory_class}));
  return placed.buffers[0];
}

Result<Tensor> download_stored(const Tensor& tensor) {
  if (!tensor.buffers.empty()) {
    const Result<Context> context = Context::of(tensor.buffers[0]);
    if (!context) return tensor;
    HURRAY_ASSIGN(const Stream stream, context->create_stream());
    return download(stream, tensor);
  }
  // A composite's members may each be somewhere else.
  Tensor result{tensor.descriptor};
  for (const Tensor& member : tensor.members) {
    HURRAY_ASSIGN(Tensor on_host, download_stored(member));
    result.members.push_back(std::move(on_host));
  }
  return result;
}

}  // namespace

Result<net::Devices> network_devices(std::span<const Device> kinds) {
  net::Devices devices{
      .has_room = device_has_room, .upload = upload_received, .download = download_stored};
  for (const Device kind : kinds) {
    if (kind == Device::Cpu) continue;
    HURRAY_TRY(device_count(kind));
    devices.offered.push_back(kind);
  }
  return devices;
}

net::Devices network_devices() {
  std::vector<Device> present;
  for (const Device kind : {Device::Cuda, Device::OpenCl}) {
    if (device_count(kind)) present.push_back(kind);
  }
  return *network_devices(present);
}

}  // namespace hurray::device
