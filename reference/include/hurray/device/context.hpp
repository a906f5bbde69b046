// One interface to CUDA and OpenCL: memory, streams and events (docs/devices.md). Both drivers are
// loaded when they are first asked for, so a program that links this starts without them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "hurray/tensor/buffer.hpp"

namespace hurray::device {

class Backend;

/// The alignment of all memory that is allocated here (handle.page-alignment).
inline constexpr std::uint32_t kDeviceAlignment = 4096;

/// How many devices of a kind there are. Unsupported, with the reason, if there is none: the build
/// lacks the back end, or the machine lacks its driver or a device.
Result<int> device_count(Device kind);

/// A point in a stream's work. Copies share it, and any thread may use or drop one.
class Event {
 public:
  /// Whether the work before it has finished.
  Result<bool> is_done() const;

  /// Blocks until it has.
  Status wait() const;

  /// The cudaEvent_t or cl_event.
  void* native() const { return handle_.get(); }

 private:
  friend struct Access;
  Event(Backend* backend, std::shared_ptr<void> handle)
      : backend_(backend), handle_(std::move(handle)) {}

  Backend* backend_;
  std::shared_ptr<void> handle_;
};

class Stream;

/// One device. It is cheap to copy, lasts as long as the process, and any thread may use it.
///
/// Its memory comes as Buffers. A Standard or Peer one is not is_host(): its address() is a CUDA
/// pointer or a cl_mem. A HostPinned or Unified one is a host buffer that the device can use too.
/// Dropping the last Buffer over some memory waits for the work that streams were given on it, and
/// then releases it, on the same thread (sync.release-after-work).
class Context {
 public:
  /// For CUDA this is the primary context, the one that the runtime API and PyTorch use.
  static Result<Context> open(Device kind, int index = 0);

  /// The device and the cl_context of somebody else's cl_command_queue. The context is retained for
  /// good. Unless open() gave it, its index() is -1.
  static Result<Context> of_opencl_queue(void* queue);

  /// The device whose memory `buffer` is. Fails unless the buffer was allocated or wrapped here.
  static Result<Context> of(const Buffer& buffer);

  /// Device::Cuda or Device::OpenCl.
  Device kind() const;
  /// Which device of its kind this is, counted from 0.
  int index() const;

  /// The driver's name for the device.
  std::string name() const;

  /// The CUcontext or cl_context.
  void* native() const;

  /// Whether allocate() has this class. Peer memory can only be wrapped.
  bool supports(MemoryClass memory_class) const;

  /// About the most bytes of Standard memory that allocate() could give now.
  Result<std::uint64_t> available_memory() const;

  /// New memory, with undefined contents.
  Result<Buffer> allocate(std::uint64_t size,
                          MemoryClass memory_class = MemoryClass::Standard) const;

  /// Somebody else's memory on this device, with no copy. `release` is called exactly once, unless
  /// this fails. Under OpenCL, `memory` is a cl_mem if it is Standard, and otherwise a pointer.
  Result<Buffer> wrap(void* memory, std::uint64_t size, MemoryClass memory_class,
                      std::function<void()> release = {}) const;

  /// A new stream, which is ordered with no other, CUDA's default stream included.
  Result<Stream> create_stream() const;

  /// Somebody else's cudaStream_t, which must outlive its use, or in-order cl_command_queue.
  /// CUDA's default stream is cudaStreamLegacy, not null.
  Result<Stream> wrap_stream(void* stream) const;

  /// Somebody else's recorded cudaEvent_t or cl_event. `release` is as for wrap().
  Result<Event> wrap_event(void* event, std::function<void()> release = {}) const;

  friend bool operator==(const Context&, const Context&) = default;

 private:
  friend struct Access;
  explicit Context(Backend* backend) : backend_(backend) {}

  Backend* backend_;
};

/// Work that a device does in order. Copies share it, and any thread may use one.
class Stream {
 public:
  /// The device that does the work.
  Context context() const;

  /// The cudaStream_t or cl_command_queue.
  void* native() const { return handle_.get(); }

  /// Copies all of `source` to `offset` in `target`. Each is host memory or this device's, and they
  /// do not overlap. It returns at once, unless one of them is ordinary host memory.
  Status copy(const Buffer& source, const Buffer& target, std::uint64_t offset = 0) const;

  /// An event that follows all the work given so far.
  Result<Event> record() const;

  /// Makes later work wait for `event`. The host does not wait.
  Status wait(const Event& event) const;

  /// Blocks until all the work given so far has finished.
  Status synchronize() const;

  /// Keeps `buffer` from being released before the work given so far has finished. Call it after
  /// giving work of your own to native(). This library's functions do so themselves.
  Status hold(const Buffer& buffer) const;

 private:
  friend struct Access;
  Stream(Backend* backend, std::shared_ptr<void> handle)
      : backend_(backend), handle_(std::move(handle)) {}

  Backend* backend_;
  std::shared_ptr<void> handle_;
};

/// Whether `buffer` was allocated or wrapped here, in whichever class.
bool is_device_memory(const Buffer& buffer);

/// A part of a device's buffer, sharing its memory. Of a cl_mem it makes a sub-buffer, so `offset`
/// must be a multiple of the device's base address alignment (device.opencl-alignment).
Result<Buffer> slice(const Buffer& buffer, std::uint64_t offset, std::uint64_t size);

}  // namespace hurray::device
