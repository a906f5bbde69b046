// A tensor travels in a shared segment, whose loan is the release signal (buffer.segment-release).
// The segment holds either the staged tensor, or its descriptor and IPC handles.
#include "hurray/device/ipc.hpp"

#include <algorithm>
#include <optional>

#include "device/memory.hpp"
#include "hurray/device/tensors.hpp"
#include "hurray/tensor/slice.hpp"

namespace hurray::device {

struct TensorLoan::State {
  SegmentLoan signal;
  std::vector<Buffer> lent = {};  ///< Empty if a copy was staged.
  Handle event = {};
};

namespace {

constexpr const char* kStagedName = "tensor";
constexpr const char* kDescriptorName = "descriptor";
constexpr const char* kHandlesName = "ipc_handles";  // The event's, then each buffer's.
constexpr std::size_t kHandleBytes = sizeof(IpcHandle::bytes);
constexpr std::size_t kRecordSize = kHandleBytes + sizeof(std::uint64_t);

void append_record(Bytes& records, const IpcHandle& handle) {
  const std::size_t at = records.size();
  records.resize(at + kRecordSize);
  std::ranges::copy(handle.bytes, records.data() + at);
  store_le(records.data() + at + kHandleBytes, handle.offset);
}

IpcHandle read_record(ByteSpan records, std::size_t index) {
  const std::uint8_t* record = records.data() + index * kRecordSize;
  IpcHandle handle{.offset = load_le<std::uint64_t>(record + kHandleBytes)};
  std::copy_n(record, kHandleBytes, handle.bytes.begin());
  return handle;
}

Result<NamedTensor> named_bytes(const char* name, const Bytes& bytes) {
  HURRAY_ASSIGN(Buffer buffer, Buffer::copy_of(bytes));
  HURRAY_ASSIGN(Tensor tensor, make_tensor(ElementType::UInt8, {bytes.size()}, std::move(buffer)));
  return NamedTensor{name, std::move(tensor)};
}

struct Lent {
  Buffer buffer;
  IpcHandle handle = {};
};

// A handle opens the driver's whole block. So a buffer goes in place only if it has its block to
// itself, and any other is copied on `stream` into a block that holds nothing else.
Result<Lent> lend(const Stream& stream, const Buffer& buffer) {
  const std::size_t size = buffer.size();
  if (size == 0) return Lent{buffer};
  const bool in_place = size >= kOwnBlockSize && size == memory_of(buffer)->block->allocated;
  Lent lent{buffer};
  if (!in_place) {
    HURRAY_ASSIGN(lent.buffer, stream.context().allocate(std::max(size, kOwnBlockSize)));
  }
  void* memory = place_of(lent.buffer).base;
  HURRAY_ASSIGN(lent.handle, Access::backend(stream).export_memory(memory, in_place ? size : 0));
  if (!in_place) HURRAY_TRY(stream.copy(buffer, lent.buffer));
  return lent;
}

struct Exported {
  std::vector<NamedTensor> contents;
  std::vector<Buffer> lent;
  Handle event;
};

Result<Exported> export_handles(const Stream& stream, const Tensor& tensor) {
  Backend& backend = Access::backend(stream);
  HURRAY_EXPECT(!tensor.buffers.empty() && !backend.is_opaque(MemoryClass::Standard) &&
                    tensor.descriptor.buffers[0].memory_class == MemoryClass::Standard,
                Unsupported, "the tensor", "at addresses in Standard memory", "otherwise");
  // Fails for a view with bytes that are not its own, which is then staged without them.
  HURRAY_TRY(compacted(tensor));
  std::vector<Buffer> buffers;
  std::vector<IpcHandle> memory;
  for (const Buffer& buffer : tensor.buffers) {
    HURRAY_ASSIGN(Lent lent, lend(stream, buffer));
    buffers.push_back(std::move(lent.buffer));
    memory.push_back(lent.handle);
  }
  HURRAY_ASSIGN(const SharedEvent written, backend.export_event(stream.native()));
  Bytes records;
  append_record(records, written.handle);
  for (const IpcHandle& handle : memory) append_record(records, handle);
  HURRAY_ASSIGN(const Tensor declared, with_payload(tensor, written.event, nullptr));
  HURRAY_ASSIGN(const Bytes encoded, encode(declared.descriptor));
  HURRAY_ASSIGN(NamedTensor descriptor, named_bytes(kDescriptorName, encoded));
  HURRAY_ASSIGN(NamedTensor handles, named_bytes(kHandlesName, records));
  return Exported{{std::move(descriptor), std::move(handles)}, std::move(buffers), written.event};
}

Result<SegmentLoan> send_segment(int socket, std::span<const NamedTensor> contents,
                                 std::chrono::milliseconds timeout) {
  HURRAY_ASSIGN(const SharedSegment segment, SharedSegment::create(contents));
  return segment.send(socket, timeout);
}

// Shared memory must outlive the consumer's mapping, whatever becomes of the producer's loan.
struct OpenLoans {
  std::mutex mutex;
  std::vector<std::shared_ptr<const TensorLoan::State>> states;
};

OpenLoans& open_loans() {
  static OpenLoans& loans = *new OpenLoans;
  return loans;
}

void forget_ended_loans() {
  OpenLoans& loans = open_loans();
  std::vector<std::shared_ptr<const TensorLoan::State>> ended;  // Released outside the lock.
  const std::scoped_lock lock(loans.mutex);
  for (auto& state : loans.states) {
    if (state->signal.wait(std::chrono::milliseconds(0))) ended.push_back(std::move(state));
  }
  std::erase(loans.states, nullptr);
}

Result<Buffer> bytes_named(const FileReader& segment, const char* name) {
  HURRAY_ASSIGN(const Tensor tensor, segment.read(name));
  HURRAY_EXPECT(tensor.buffers.size() == 1, InvalidMessage, cat("the segment's ", name),
                "one buffer", tensor.buffers.size());
  return tensor.buffers[0];
}

// Members are destroyed from the last: the mapping is closed before the loan ends.
struct Borrowed {
  Buffer segment;
  Handle opened;
};

Result<Tensor> open_handles(const FileReader& segment, Backend& backend) {
  HURRAY_ASSIGN(const Buffer encoded, bytes_named(segment, kDescriptorName));
  HURRAY_ASSIGN(const Buffer records, bytes_named(segment, kHandlesName));
  HURRAY_ASSIGN(Descriptor descriptor, decode_descriptor(encoded.bytes()));
  const std::size_t count = descriptor.buffers.size();
  HURRAY_EXPECT(count > 0 && records.size() == (count + 1) * kRecordSize, InvalidMessage,
                "the size of the IPC handles", (count + 1) * kRecordSize, records.size());
  HURRAY_EXPECT(descriptor.buffers[0].device == backend.kind, InvalidDevice, "device_tag",
                name(backend.kind), name(descriptor.buffers[0].device));

  const auto on_loan = [&](const Handle& opened) {
    return Handle(std::make_shared<Borrowed>(Borrowed{records, opened}), opened.get());
  };
  HURRAY_ASSIGN(const Handle written, backend.import_event(read_record(records.bytes(), 0)));
  std::vector<Buffer> buffers;
  for (std::size_t i = 0; i < count; ++i) {
    const auto size = static_cast<std::size_t>(descriptor.buffers[i].byte_size);
    Handle memory;
    if (size != 0) {
      HURRAY_ASSIGN(memory, backend.import_memory(read_record(records.bytes(), i + 1), size));
    }
    auto block = std::make_shared<Block>(backend, MemoryClass::Standard, on_loan(memory));
    buffers.push_back(make_buffer(memory.get(), size, {std::move(block), {}, on_loan(written)}));
  }
  return assemble(std::move(descriptor), std::move(buffers));
}

}  // namespace

bool TensorLoan::is_shared() const { return state_->event != nullptr; }

Status TensorLoan::wait(std::chrono::milliseconds timeout) const {
  HURRAY_TRY(state_->signal.wait(timeout));
  forget_ended_loans();
  return {};
}

Result<TensorLoan> send(int socket, const Stream& stream, const Tensor& tensor,
                        std::chrono::milliseconds timeout) {
  using State = TensorLoan::State;
  forget_ended_loans();
  HURRAY_TRY(acquire(stream, tensor));
  if (const Result<Exported> exported = export_handles(stream, tensor)) {
    HURRAY_TRY(hold_all(stream, exported->lent));
    HURRAY_ASSIGN(SegmentLoan signal, send_segment(socket, exported->contents, timeout));
    auto state =
        std::make_shared<const State>(State{std::move(signal), exported->lent, exported->event});
    const std::scoped_lock lock(open_loans().mutex);
    open_loans().states.push_back(state);
    return Access::make<TensorLoan>(std::move(state));
  }
  HURRAY_ASSIGN(Tensor staged, download(stream, tensor));
  const NamedTensor contents[] = {{kStagedName, std::move(staged)}};
  HURRAY_ASSIGN(SegmentLoan signal, send_segment(socket, contents, timeout));
  return Access::make<TensorLoan>(std::make_shared<const State>(State{std::move(signal)}));
}

Result<Tensor> receive(int socket, const Context& context, std::chrono::milliseconds timeout) {
  HURRAY_ASSIGN(const FileReader segment, receive_segment(socket, timeout));
  if (segment.find(kHandlesName)) return open_handles(segment, Access::backend(context));
  HURRAY_ASSIGN(const Tensor staged, segment.read(kStagedName));
  return upload(context, staged);
}

}  // namespace hurray::device
