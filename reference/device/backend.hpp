// What CUDA and OpenCL each provide. Every rule of the buffer protocol is above this interface, so
// that the two share it.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/kernel_job.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray::device {

/// A driver's object, released with the last copy.
using Handle = std::shared_ptr<void>;

/// Where some bytes start.
struct Place {
  void* base = nullptr;
  std::size_t offset = 0;
  bool is_opaque = false;  ///< `base` is a cl_mem, not an address.

  std::uint8_t* address() const { return static_cast<std::uint8_t*>(base) + offset; }
};

/// A job's operands, in the order of kernel::Operand.
using Places = std::array<Place, kernel::kOperandCount>;

/// What another process opens memory or an event by.
struct IpcHandle {
  std::array<std::uint8_t, 64> bytes = {};
  std::uint64_t offset = 0;
};

/// From this size, an allocation shares the driver's block with no other, and usually starts on a
/// page.
inline constexpr std::size_t kOwnBlockSize = std::size_t{1} << 20;

struct SharedEvent {
  Handle event;
  IpcHandle handle;
};

/// One device. It is never destroyed, since a buffer may be released while the process exits. Any
/// thread may call any function. No size is zero.
class Backend {
 public:
  Backend(Device device_kind, int device_index) : kind(device_kind), index(device_index) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual void* native() const = 0;
  virtual bool supports(MemoryClass memory_class) const = 0;
  virtual Result<std::uint64_t> available_memory() const = 0;

  /// Whether memory of this class is known by a handle that is no address.
  virtual bool is_opaque(MemoryClass /*memory_class*/) const { return false; }

  /// At the driver's own alignment.
  virtual Result<Handle> allocate(std::size_t size, MemoryClass memory_class) = 0;

  /// Fails if the driver can tell that somebody else's memory is not what they say.
  virtual Status check_memory(void* memory, std::size_t size, MemoryClass memory_class) = 0;

  /// A part of opaque memory.
  virtual Result<Handle> sub_buffer(void* memory, std::size_t offset, std::size_t size);

  virtual Result<Handle> create_stream() = 0;
  virtual Result<Handle> wrap_stream(void* stream) = 0;
  virtual Status check_event(void* /*event*/) { return {}; }

  /// These give a stream work, and do not wait for it.
  virtual Status copy(void* stream, Place source, Place target, std::size_t size) = 0;
  virtual Status launch(void* stream, const kernel::Job& job, const Places& places) = 0;
  virtual Result<Handle> record(void* stream) = 0;
  virtual Status wait(void* stream, void* event) = 0;

  virtual Result<bool> is_done(void* event) = 0;
  virtual Status finish(void* event) = 0;

  /// Between processes. By default, Unsupported. A handle opens the driver's whole block, so
  /// `memory` is an allocation of ours of kOwnBlockSize or more, and all of its block but the
  /// `kept` bytes at `memory` is zeroed before this returns.
  virtual Result<IpcHandle> export_memory(void* memory, std::size_t kept);
  virtual Result<Handle> import_memory(const IpcHandle& handle, std::size_t size);
  virtual Result<SharedEvent> export_event(void* stream);
  virtual Result<Handle> import_event(const IpcHandle& handle);

  const Device kind;
  const int index;

  /// Pinned memory that no call is using: see Staging.
  std::mutex staging_mutex;
  std::vector<Buffer> spare_staging;
};

/// The index of a device in somebody else's context.
inline constexpr int kForeignIndex = -1;

/// Each fails, saying why, where its driver or its part of the build is missing.
Result<int> count_cuda();
Result<std::unique_ptr<Backend>> open_cuda(int index);
Result<int> count_opencl();
Result<std::unique_ptr<Backend>> open_opencl(int index);
Result<void*> opencl_context_of(void* queue);
Result<std::unique_ptr<Backend>> open_opencl_queue(void* queue);

/// "CUDA is not available: `why`".
Error unavailable(const char* api, const Text& why);

#if defined(_WIN32)
inline constexpr const char* kCudaDriver = "nvcuda.dll";
inline constexpr const char* kOpenClLoader = "OpenCL.dll";
#elif defined(__APPLE__)
inline constexpr const char* kCudaDriver = "libcuda.dylib";
inline constexpr const char* kOpenClLoader = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
inline constexpr const char* kCudaDriver = "libcuda.so.1";
inline constexpr const char* kOpenClLoader = "libOpenCL.so.1";
#endif

/// A driver's library, which is never unloaded.
Result<void*> load_library(const char* api, const char* file);

/// Null if the library lacks it.
void* find_symbol(void* library, const char* symbol);

}  // namespace hurray::device
