// Tensors on CUDA and OpenCL devices. Each call waits for its work, so that every tensor that
// Python sees is producer-synced, which is the only kind that python-bindings.md lets it export.
#include <algorithm>
#include <mutex>

#include "binding.hpp"
#include "hurray/device/handoff.hpp"
#include "hurray/device/tensors.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

template <typename Work>
auto device_work(Work work) {
  return unwrap(without_gil(work), Doing::Device);
}

// One for each device, and never destroyed: at exit the driver may be gone first.
Result<device::Stream> shared_stream(const device::Context& context) {
  static std::mutex& mutex = *new std::mutex;
  static auto& streams = *new std::vector<device::Stream>;
  const std::scoped_lock lock(mutex);
  for (const device::Stream& stream : streams) {
    if (stream.context() == context) return stream;
  }
  HURRAY_ASSIGN(device::Stream created, context.create_stream());
  return streams.emplace_back(std::move(created));
}

Result<device::Stream> shared_stream(std::uint8_t tag, int index) {
  HURRAY_ASSIGN(const device::Context context, device::Context::open(Device{tag}, index));
  return shared_stream(context);
}

// `index` says which device has the memory of a capsule, where nothing else does.
Result<Tensor> run_on_its_device(
    const Tensor& tensor, int index,
    FunctionRef<Result<Tensor>(const device::Stream&, const Tensor&)> work) {
  HURRAY_EXPECT(!tensor.buffers.empty(), Unsupported, "the tensor", "one with buffers", "a head");
  Result<device::Context> context = device::Context::of(tensor.buffers[0]);
  if (!context) context = device::Context::open(tensor.descriptor.buffers[0].device, index);
  HURRAY_TRY(context);
  HURRAY_ASSIGN(const device::Stream stream, shared_stream(*context));
  HURRAY_ASSIGN(const Tensor adopted, device::adopt(*context, tensor));
  HURRAY_ASSIGN(Tensor result, work(stream, adopted));
  if (result.descriptor.buffers[0].sync_mode == SyncMode::ProducerSynced) return result;
  return device::hand_off_synced(stream, result);
}

bool is_placed(const Tensor& tensor) {
  for (const Buffer& buffer : tensor.buffers) {
    if (!buffer.is_host() || device::is_device_memory(buffer)) return true;
  }
  return std::ranges::any_of(tensor.members, is_placed);
}

Result<Tensor> to_host(const Tensor& tensor, int index) {
  if (tensor.members.empty() && is_placed(tensor)) {
    return run_on_its_device(tensor, index, [](const device::Stream& stream, const Tensor& placed) {
      return device::download(stream, placed);
    });
  }
  // A head, or host memory that only declares a device.
  Tensor result{tensor.descriptor, tensor.buffers, {}, tensor.is_view};
  for (BufferHandle& handle : result.descriptor.buffers)
    handle = {handle.byte_size, handle.alignment};
  for (const Tensor& member : tensor.members) {
    HURRAY_ASSIGN(Tensor on_host, to_host(member, index));
    result.members.push_back(std::move(on_host));
  }
  return result;
}

py::list upload_all(const py::list& items, std::uint8_t tag, int index, std::uint8_t memory_class) {
  std::vector<Tensor> tensors;
  for (const py::handle item : items) tensors.push_back(tensor_in(item));
  std::vector<Tensor> placed = device_work([&]() -> Result<std::vector<Tensor>> {
    HURRAY_ASSIGN(const device::Context context, device::Context::open(Device{tag}, index));
    return device::upload(context, tensors, {MemoryClass{memory_class}});
  });
  py::list result;
  for (Tensor& tensor : placed) result.append(py::cast(std::move(tensor)));
  return result;
}

Status wait_for_stream(std::uint8_t tag, int index, std::uintptr_t native) {
  HURRAY_ASSIGN(const device::Context context, device::Context::open(Device{tag}, index));
  HURRAY_ASSIGN(const device::Stream stream, context.wrap_stream(reinterpret_cast<void*>(native)));
  return stream.synchronize();
}

}  // namespace

void bind_devices(py::module_& module) {
  module.def("device_count", [](std::uint8_t tag) {
    return device_work([&] { return device::device_count(Device{tag}); });
  });
  module.def("device_stream", [](std::uint8_t tag, int index) {
    const device::Stream stream = device_work([&] { return shared_stream(tag, index); });
    return reinterpret_cast<std::uintptr_t>(stream.native());
  });
  module.def("wait_for_stream", [](std::uint8_t tag, int index, std::uintptr_t native) {
    device_work([&] { return wait_for_stream(tag, index, native); });
  });
  module.def("is_placed", is_placed);
  module.def("upload", upload_all);
  module.def("download", [](const Tensor& tensor, int index) {
    return device_work([&] { return to_host(tensor, index); });
  });
  module.def("adopt", [](const Tensor& tensor, int index) {
    const auto as_it_is = [](const device::Stream&, const Tensor& t) { return Result<Tensor>(t); };
    return device_work([&] { return run_on_its_device(tensor, index, as_it_is); });
  });
  module.def("duplicate", [](const Tensor& tensor, int index) {
    const auto copy = [](const device::Stream& stream, const Tensor& source) {
      return device::duplicate(stream, source, source.descriptor.buffers[0].memory_class);
    };
    return device_work([&] { return run_on_its_device(tensor, index, copy); });
  });
  module.def("dequantize_on_device", [](const Tensor& tensor, int index, py::handle dtype,
                                        bool permissive) {
    const auto type = from_python<ElementType>(dtype);
    const auto convert = [&](const device::Stream& stream, const Tensor& source) {
      return device::dequantize(stream, source, type, permissive ? Mode::Permissive : Mode::Strict);
    };
    return device_work([&] { return run_on_its_device(tensor, index, convert); });
  });
}

}  // namespace hurray::python
