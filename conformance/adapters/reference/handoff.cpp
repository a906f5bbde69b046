// Tensors to and from the host's loans, in host memory, on devices and through shared segments.
#include "handoff.hpp"

#include <algorithm>

#include "containers.hpp"
#include "hurray/device/handoff.hpp"
#include "hurray/device/ipc.hpp"
#include "hurray/device/tensors.hpp"
#include "hurray/io/stream.hpp"

namespace hurray::conformance {
namespace {

Buffer::Owner owner_of(const HurrayLoan& loan) {
  return {loan.data, [loan](void* data) { loan.release(data, loan.release_context); }};
}

Result<Tensor> lent_tensor(const Request& request) {
  HurrayCall* call = request.call();
  Tensor tensor;
  for (std::size_t j = 0; const HurrayLoan* loan = call->take(call, j); ++j) {
    const BufferHandle handle{loan->byte_size, loan->alignment, Device{loan->device_tag},
                              SyncMode{loan->sync_mode}, MemoryClass{loan->memory_class}};
    tensor.buffers.push_back(foreign_buffer(loan->data, handle, owner_of(*loan)));
  }
  HURRAY_ASSIGN(tensor.descriptor, decode_descriptor(request.bytes("tensor[0].descriptor")));
  return tensor;
}

// Each loan keeps a share of its own, of the buffer and of the event.
void give(const Tensor& tensor, const Request& request) {
  for (std::size_t j = 0; j < tensor.buffers.size(); ++j) {
    const Buffer& buffer = tensor.buffers[j];
    const BufferHandle& handle = tensor.descriptor.buffers[j];
    HurrayLoan loan{};
    loan.data = const_cast<void*>(buffer.address());
    loan.byte_size = handle.byte_size;
    loan.alignment = handle.alignment;
    loan.device_tag = tag_byte(handle.device);
    loan.sync_mode = tag_byte(handle.sync_mode);
    loan.memory_class = tag_byte(handle.memory_class);
    loan.release = [](void*, void* share) { delete static_cast<Buffer*>(share); };
    loan.release_context = new Buffer(buffer);

    const device::SyncPayload payload = device::payload_of(buffer);
    if (payload.stream) loan.sync_handle = payload.stream->native();
    if (payload.event) {
      loan.sync_handle = payload.event->native();
      loan.release_event = [](void*, void* share) { delete static_cast<device::Event*>(share); };
      loan.event_context = new device::Event(*payload.event);
    }
    request.call()->give(request.call(), &loan);
  }
}

Result<device::Stream> stream_of(const Request& request) {
  void* stream = request.pointer("stream");
  HURRAY_ASSIGN(const device::Context context, request.text("device") == "cuda"
                                                   ? device::Context::open(Device::Cuda)
                                                   : device::Context::of_opencl_queue(stream));
  return context.wrap_stream(stream);
}

Result<Tensor> adopted_tensor(const device::Context& context, const Request& request) {
  HURRAY_ASSIGN(const Tensor tensor, lent_tensor(request));
  const HurrayLoan loan = *request.call()->take(request.call(), 0);
  device::SyncPayload payload;
  if (SyncMode{loan.sync_mode} == SyncMode::Event) {
    const auto release = [loan] { loan.release_event(loan.sync_handle, loan.event_context); };
    HURRAY_ASSIGN(payload.event, context.wrap_event(loan.sync_handle, release));
  } else if (SyncMode{loan.sync_mode} == SyncMode::ConsumerStream) {
    HURRAY_ASSIGN(payload.stream, context.wrap_stream(loan.sync_handle));
  }
  return device::adopt(context, tensor, payload);
}

Result<Tensor> handed_off(const device::Stream& stream, const Tensor& tensor,
                          const Request& request) {
  const auto mode = request.get<SyncMode>("wanted_sync_mode");
  if (mode == SyncMode::ProducerSynced) return device::hand_off_synced(stream, tensor);
  if (mode == SyncMode::Event) return device::hand_off_with_event(stream, tensor);
  HURRAY_ASSIGN(const device::Stream consumer,
                stream.context().wrap_stream(request.pointer("consumer_stream")));
  return device::hand_off_to_stream(stream, tensor, consumer);
}

Result<NamedValues> consume_on_device(const Request& request) {
  HURRAY_ASSIGN(const device::Stream stream, stream_of(request));
  HURRAY_ASSIGN(const Tensor lent, adopted_tensor(stream.context(), request));
  HURRAY_ASSIGN(const Tensor tensor, device::accept(stream, lent));
  const Buffer& source = tensor.buffers[0];
  HURRAY_ASSIGN(const Buffer target, stream.context().wrap(request.pointer("target"), source.size(),
                                                           MemoryClass::Standard));
  HURRAY_TRY(stream.copy(source, target));
  return NamedValues{};
}

// A tensor of the list, in memory that the library has allocated.
Result<Tensor> allocated(const Tensor& listed, const Request& request) {
  if (request.has("device")) {
    HURRAY_ASSIGN(const device::Stream stream, stream_of(request));
    HURRAY_ASSIGN(const Tensor uploaded, device::upload(stream.context(), listed));
    return handed_off(stream, uploaded, request);
  }
  HURRAY_ASSIGN(Tensor tensor, allocate_tensor(listed.descriptor));
  for (std::size_t j = 0; j < tensor.buffers.size(); ++j) {
    std::ranges::copy(listed.buffers[j].bytes(), tensor.buffers[j].writable_bytes().begin());
  }
  return tensor;
}

}  // namespace

std::string handoff_features() {
  std::string list =
      " handoff.consume handoff.produce handoff.shared_count handoff.shared_memory handoff.c_abi";
#ifdef HURRAY_HAS_OPENCL
  list += " handoff.opencl";
#endif
#ifdef HURRAY_HAS_CUDA
  list += " handoff.cuda";
#endif
  return list;
}

Buffer foreign_buffer(const void* data, const BufferHandle& handle, Buffer::Owner owner) {
  const auto size = static_cast<std::size_t>(handle.byte_size);
  if (handle.device != Device::Cpu && handle.memory_class == MemoryClass::Standard) {
    return Buffer::on_device(data, size, std::move(owner));
  }
  return Buffer::borrow({static_cast<const std::uint8_t*>(data), size}, std::move(owner));
}

Result<NamedValues> asked_of(const Tensor& tensor, const Request& request) {
  const std::string name = request.text("ask");
  HURRAY_ASSIGN(const std::string list,
                name == "values" ? values_text(tensor) : elements_text(tensor));
  return NamedValues{{name == "values" ? name : "elements", list}};
}

Result<NamedValues> answer_consume(const Request& request) {
  if (request.has("device")) return consume_on_device(request);
  HURRAY_ASSIGN(const Tensor tensor, lent_tensor(request));
  return asked_of(tensor, request);
}

Result<NamedValues> answer_produce(const Request& request) {
  if (request.has("bytes")) {
    StreamReader reader(memory_source(request.bytes("bytes")));
    while (true) {
      HURRAY_ASSIGN(const std::optional<Tensor> tensor, reader.next());
      if (!tensor) return NamedValues{};
      give(*tensor, request);
    }
  }
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, request.listed_tensors());
  for (const Tensor& listed : tensors) {
    HURRAY_ASSIGN(const Tensor tensor, allocated(listed, request));
    give(tensor, request);
  }
  return NamedValues{};
}

Result<NamedValues> answer_pass_on(const Request& request) {
  Tensor tensor;
  if (request.has("device")) {
    HURRAY_ASSIGN(const device::Stream stream, stream_of(request));
    HURRAY_ASSIGN(const Tensor lent, adopted_tensor(stream.context(), request));
    HURRAY_ASSIGN(tensor, handed_off(stream, lent, request));
  } else {
    HURRAY_ASSIGN(tensor, lent_tensor(request));
  }
  for (std::uint64_t left = request.get("consumers"); left > 0; --left) give(tensor, request);
  return NamedValues{};
}

Result<NamedValues> answer_send_segment(const Request& request) {
  const int socket = request.get<int>("socket");
  if (request.has("device")) {
    HURRAY_ASSIGN(const device::Stream stream, stream_of(request));
    HURRAY_ASSIGN(const Tensor tensor, adopted_tensor(stream.context(), request));
    HURRAY_ASSIGN(const device::TensorLoan loan, device::send(socket, stream, tensor));
    HURRAY_TRY(loan.wait());
    return NamedValues{};
  }
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, named_tensors_from(request));
  HURRAY_ASSIGN(const SharedSegment segment, SharedSegment::create(tensors));
  HURRAY_ASSIGN(const SegmentLoan loan, segment.send(socket));
  HURRAY_TRY(loan.wait());
  return NamedValues{};
}

Result<NamedValues> answer_receive_segment(const Request& request) {
  HURRAY_ASSIGN(const FileReader segment, receive_segment(request.get<int>("socket")));
  for (const std::size_t position : segment.write_order()) {
    HURRAY_ASSIGN(const Tensor tensor, segment.read_entry(position));
    give(tensor, request);
  }
  return NamedValues{};
}

}  // namespace hurray::conformance
