#include "hurray/device/context.hpp"

#include <algorithm>
#include <utility>

#include "device/memory.hpp"

namespace hurray::device {
namespace {

// Every device that has been opened. See Backend for why none is ever closed.
Result<Context> find_or_open(FunctionRef<bool(const Backend&)> is_it,
                             FunctionRef<Result<std::unique_ptr<Backend>>()> open) {
  struct Registry {
    std::mutex mutex;
    std::vector<std::unique_ptr<Backend>> backends;
  };
  static Registry& registry = *new Registry;
  const std::scoped_lock lock(registry.mutex);
  for (const auto& backend : registry.backends) {
    if (is_it(*backend)) return Access::make<Context>(backend.get());
  }
  HURRAY_ASSIGN(std::unique_ptr<Backend> opened, open());
  return Access::make<Context>(registry.backends.emplace_back(std::move(opened)).get());
}

// The deleter of what a caller lends. It gets its function once the call can no longer fail.
struct CallerRelease {
  std::function<void()> release = {};

  void operator()(const void* /*unused*/) const {
    if (release) release();
  }
};

Result<std::size_t> addressable(std::uint64_t size) {
  if (size <= PTRDIFF_MAX - kDeviceAlignment) return static_cast<std::size_t>(size);
  return Error(ErrorKind::OutOfMemory, cat("cannot address ", size, " bytes"));
}

std::size_t to_next_page(const void* address) {
  return (0 - reinterpret_cast<std::uintptr_t>(address)) % kDeviceAlignment;
}

Result<Handle> allocate_on_a_page(Backend& backend, std::size_t size, MemoryClass memory_class) {
  // Drivers start a large block on a page, and round its size up to megabytes, so padding is dear.
  if (backend.is_opaque(memory_class) || size >= kOwnBlockSize) {
    HURRAY_ASSIGN(Handle exact, backend.allocate(size, memory_class));
    if (backend.is_opaque(memory_class) || to_next_page(exact.get()) == 0) return exact;
  }
  HURRAY_ASSIGN(const Handle padded, backend.allocate(size + kDeviceAlignment, memory_class));
  return Handle(padded, static_cast<std::uint8_t*>(padded.get()) + to_next_page(padded.get()));
}

Status require_same_device(const Stream& stream, const Event& event) {
  HURRAY_EXPECT(&Access::backend(event) == &Access::backend(stream), InvalidDevice, "the event",
                "one of the stream's device", "another device's");
  return {};
}

}  // namespace

Result<int> device_count(Device kind) {
  if (kind == Device::Cuda) return count_cuda();
  if (kind == Device::OpenCl) return count_opencl();
  return Error(ErrorKind::Unsupported,
               cat("there is no device back end for ", name(kind), ", only for cuda and opencl"));
}

Result<bool> Event::is_done() const { return backend_->is_done(native()); }
Status Event::wait() const { return backend_->finish(native()); }

Result<Context> Context::open(Device kind, int index) {
  HURRAY_ASSIGN(const int count, device_count(kind));
  HURRAY_EXPECT(index >= 0 && index < count, Unsupported,
                cat("the number of the ", hurray::name(kind), " device"),
                cat("less than ", count, ", the number present"), index);
  return find_or_open(
      [&](const Backend& backend) { return backend.kind == kind && backend.index == index; },
      [&] { return kind == Device::Cuda ? open_cuda(index) : open_opencl(index); });
}

Result<Context> Context::of_opencl_queue(void* queue) {
  HURRAY_EXPECT(queue != nullptr, InvalidArgument, "the queue", "a cl_command_queue", "null");
  HURRAY_ASSIGN(const void* context, opencl_context_of(queue));
  return find_or_open([&](const Backend& backend) { return backend.native() == context; },
                      [&] { return open_opencl_queue(queue); });
}

Result<Context> Context::of(const Buffer& buffer) {
  const Memory* memory = memory_of(buffer);
  HURRAY_EXPECT(memory != nullptr, InvalidDevice, "the buffer", "one that a device gave or wrapped",
                buffer.is_host() ? "in host memory" : "somebody else's");
  return Context(&memory->block->backend);
}

Device Context::kind() const { return backend_->kind; }
int Context::index() const { return backend_->index; }
std::string Context::name() const { return backend_->name(); }
void* Context::native() const { return backend_->native(); }
bool Context::supports(MemoryClass memory_class) const { return backend_->supports(memory_class); }
Result<std::uint64_t> Context::available_memory() const { return backend_->available_memory(); }

Result<Buffer> Context::allocate(std::uint64_t size, MemoryClass memory_class) const {
  HURRAY_EXPECT(supports(memory_class), Unsupported, "the memory class",
                cat("one that can be allocated on ", name()), hurray::name(memory_class));
  HURRAY_ASSIGN(const std::size_t length, addressable(size));
  Handle memory;
  if (length != 0) {
    HURRAY_ASSIGN(memory, allocate_on_a_page(*backend_, length, memory_class));
  }
  const auto block = std::make_shared<Block>(*backend_, memory_class, memory);
  block->allocated = length;
  return make_buffer(memory.get(), length, {block});
}

Result<Buffer> Context::wrap(void* memory, std::uint64_t size, MemoryClass memory_class,
                             std::function<void()> release) const {
  HURRAY_ASSIGN(const std::size_t length, addressable(size));
  HURRAY_TRY(check_foreign(*backend_, memory, length, memory_class));
  const Handle owner(memory, CallerRelease{});
  Buffer buffer =
      make_buffer(memory, length, {std::make_shared<Block>(*backend_, memory_class, owner)});
  std::get_deleter<CallerRelease>(owner)->release = std::move(release);
  return buffer;
}

Result<Stream> Context::create_stream() const {
  HURRAY_ASSIGN(Handle stream, backend_->create_stream());
  return Access::make<Stream>(backend_, std::move(stream));
}

Result<Stream> Context::wrap_stream(void* stream) const {
  HURRAY_EXPECT(stream != nullptr, InvalidArgument, "the stream", "a handle", "null");
  HURRAY_ASSIGN(Handle wrapped, backend_->wrap_stream(stream));
  return Access::make<Stream>(backend_, std::move(wrapped));
}

Result<Event> Context::wrap_event(void* event, std::function<void()> release) const {
  HURRAY_EXPECT(event != nullptr, InvalidArgument, "the event", "a handle", "null");
  HURRAY_TRY(backend_->check_event(event));
  const Handle wrapped(event, CallerRelease{});
  std::get_deleter<CallerRelease>(wrapped)->release = std::move(release);
  return Access::make<Event>(backend_, wrapped);
}

Context Stream::context() const { return Access::make<Context>(backend_); }

Status Stream::copy(const Buffer& source, const Buffer& target, std::uint64_t offset) const {
  HURRAY_EXPECT(offset <= target.size() && source.size() <= target.size() - offset,
                IndexOutOfBounds, "the copy", cat("inside ", target.size(), " bytes"),
                cat(source.size(), " bytes at ", offset));
  if (source.size() == 0) return {};
  const auto is_ordinary = [](const Buffer& b) { return b.is_host() && memory_of(b) == nullptr; };
  if (!is_ordinary(source)) HURRAY_TRY(require_resident(*backend_, source, "the source"));
  if (!is_ordinary(target)) HURRAY_TRY(require_resident(*backend_, target, "the target"));
  HURRAY_EXPECT(is_ordinary(target) ? target.is_writable() : memory_of(target)->block->is_writable,
                InvalidArgument, "the target", "writable", "read-only");

  HURRAY_TRY(backend_->copy(native(), place_of(source),
                            place_of(target, static_cast<std::size_t>(offset)), source.size()));
  // Nothing would keep ordinary memory alive until the copy has run.
  if (is_ordinary(source) || is_ordinary(target)) return synchronize();
  return hold_all(*this, std::array{source, target});
}

Result<Event> Stream::record() const {
  HURRAY_ASSIGN(Handle event, backend_->record(native()));
  return Access::make<Event>(backend_, std::move(event));
}

Status Stream::wait(const Event& event) const {
  HURRAY_TRY(require_same_device(*this, event));
  return backend_->wait(native(), event.native());
}

Status Stream::synchronize() const {
  HURRAY_ASSIGN(const Event event, record());
  return event.wait();
}

Status Stream::hold(const Buffer& buffer) const {
  HURRAY_TRY(require_resident(*backend_, buffer, "the buffer"));
  return hold_all(*this, {&buffer, 1});
}

bool is_device_memory(const Buffer& buffer) { return memory_of(buffer) != nullptr; }

Result<Buffer> slice(const Buffer& buffer, std::uint64_t offset, std::uint64_t size) {
  HURRAY_TRY(Context::of(buffer));
  HURRAY_EXPECT(offset <= buffer.size() && size <= buffer.size() - offset, IndexOutOfBounds,
                "the slice", cat("inside ", buffer.size(), " bytes"),
                cat(size, " bytes at ", offset));
  Memory memory = *memory_of(buffer);
  const Place start = place_of(buffer, static_cast<std::size_t>(offset));
  const auto length = static_cast<std::size_t>(size);
  if (length == 0) return make_buffer(nullptr, 0, std::move(memory));
  if (!start.is_opaque) return make_buffer(start.address(), length, std::move(memory));
  HURRAY_ASSIGN(memory.sub_buffer,
                memory.block->backend.sub_buffer(start.base, start.offset, length));
  const void* handle = memory.sub_buffer.get();
  return make_buffer(handle, length, std::move(memory));
}

}  // namespace hurray::device
