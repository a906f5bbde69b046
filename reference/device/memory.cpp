#include "device/memory.hpp"

#include <algorithm>
#include <utility>

namespace hurray::device {
namespace {

bool host_can_reach(MemoryClass memory_class) {
  return memory_class == MemoryClass::HostPinned || memory_class == MemoryClass::Unified;
}

}  // namespace

// A wait fails only if the device has, and then no work is left to run.
Block::~Block() {
  for (const Use& use : uses_) static_cast<void>(backend.finish(use.event.get()));
}

void Block::add_use(const Handle& stream, Handle event) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(uses_, [&](const Use& use) {
    if (!use.stream.owner_before(stream) && !stream.owner_before(use.stream)) return true;
    const Result<bool> done = backend.is_done(use.event.get());
    return done && *done;
  });
  uses_.push_back({stream, std::move(event)});
}

const Memory* memory_of(const Buffer& buffer) { return std::get_deleter<Memory>(buffer.owner()); }

Buffer make_buffer(const void* address, std::size_t size, Memory memory) {
  const bool on_host =
      host_can_reach(memory.block->memory_class) && memory.mode() == SyncMode::ProducerSynced;
  const bool writable = memory.block->is_writable;
  Buffer::Owner owner(address, std::move(memory));
  if (!on_host) return Buffer::on_device(address, size, std::move(owner));
  const MutableByteSpan bytes(static_cast<std::uint8_t*>(const_cast<void*>(address)), size);
  return writable ? Buffer::borrow_writable(bytes, std::move(owner))
                  : Buffer::borrow(bytes, std::move(owner));
}

BufferHandle describe(const Buffer& buffer) {
  const Memory& memory = *memory_of(buffer);
  const Block& block = *memory.block;
  // A cl_mem has no address to be misaligned.
  const std::uint32_t alignment =
      block.is_opaque() ? kDeviceAlignment : std::min(buffer.alignment(), kDeviceAlignment);
  return {buffer.size(), alignment, block.backend.kind, memory.mode(), block.memory_class};
}

Place place_of(const Buffer& buffer, std::size_t offset) {
  const Memory* memory = memory_of(buffer);
  return {const_cast<void*>(buffer.address()), offset,
          memory != nullptr && memory->block->is_opaque()};
}

Status check_foreign(Backend& backend, const void* memory, std::size_t size,
                     MemoryClass memory_class) {
  HURRAY_REQUIRE(allows(backend.kind, memory_class), "handle.device-class"_clause,
                 InvalidMemoryClass, "the memory class",
                 cat("one that device ", name(backend.kind), " has"), name(memory_class));
  if (size == 0) return {};
  HURRAY_EXPECT(memory != nullptr, InvalidArgument, "the memory", "a pointer", "null");
  return backend.check_memory(const_cast<void*>(memory), size, memory_class);
}

Status require_resident(const Backend& backend, const Buffer& buffer, const Text& what) {
  const auto shown = [](const Backend& device) {
    return cat("on ", name(device.kind), ":", device.index);
  };
  const Memory* memory = memory_of(buffer);
  HURRAY_EXPECT(memory != nullptr, InvalidDevice, what, shown(backend),
                buffer.is_host() ? "in host memory" : "on a device, but not wrapped or adopted");
  HURRAY_EXPECT(&memory->block->backend == &backend, InvalidDevice, what, shown(backend),
                cat(shown(memory->block->backend), ", in another context"));
  return {};
}

Status hold_all(const Stream& stream, std::span<const Buffer> buffers) {
  // Threads that share a stream must note their events in the order in which they record them,
  // since a later one replaces an earlier.
  static std::mutex& order = *new std::mutex;
  const std::scoped_lock lock(order);
  HURRAY_ASSIGN(const Handle event, Access::backend(stream).record(stream.native()));
  for (const Buffer& buffer : buffers) {
    if (const Memory* memory = memory_of(buffer)) {
      memory->block->add_use(Access::handle(stream), event);
    }
  }
  return {};
}

Result<Tensor> with_each_buffer(
    const Tensor& tensor, FunctionRef<Result<Buffer>(const Buffer&, const BufferHandle&)> change) {
  HURRAY_TRY(check_buffers(tensor));
  Tensor result{.descriptor = tensor.descriptor, .is_view = tensor.is_view};
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    BufferHandle& handle = result.descriptor.buffers[i];
    HURRAY_ASSIGN(Buffer buffer, change(tensor.buffers[i], handle));
    handle = memory_of(buffer) != nullptr ? describe(buffer) : BufferHandle{buffer.size()};
    HURRAY_TRY(handle.validate(i));
    result.buffers.push_back(std::move(buffer));
  }
  for (const Tensor& member : tensor.members) {
    HURRAY_ASSIGN(Tensor changed, with_each_buffer(member, change));
    result.members.push_back(std::move(changed));
  }
  return result;
}

Result<Tensor> with_payload(const Tensor& tensor, const Handle& event, const Handle& stream) {
  return with_each_buffer(tensor, [&](const Buffer& buffer, const BufferHandle&) -> Result<Buffer> {
    const Memory& memory = *memory_of(buffer);
    return make_buffer(buffer.address(), buffer.size(),
                       {memory.block, memory.sub_buffer, event, stream});
  });
}

Staging::~Staging() {
  if (buffer_.size() == 0 || !take()) return;
  const std::scoped_lock lock(backend_.staging_mutex);
  backend_.spare_staging.push_back(std::move(buffer_));
}

Result<MutableByteSpan> Staging::take() {
  if (pending_) HURRAY_TRY(backend_.finish(std::exchange(pending_, nullptr).get()));
  if (buffer_.size() == 0) {
    const std::scoped_lock lock(backend_.staging_mutex);
    if (!backend_.spare_staging.empty()) {
      buffer_ = std::move(backend_.spare_staging.back());
      backend_.spare_staging.pop_back();
    }
  }
  if (buffer_.size() == 0) {
    const auto context = Access::make<Context>(&backend_);
    HURRAY_ASSIGN(buffer_, context.allocate(kSize, MemoryClass::HostPinned));
  }
  return buffer_.writable_bytes();
}

Status Staging::used_by(const Stream& stream) {
  HURRAY_ASSIGN(pending_, backend_.record(stream.native()));
  return {};
}

}  // namespace hurray::device
