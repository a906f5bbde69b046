// The CUDA back end.
#include "device/backend.hpp"

#ifdef HURRAY_HAS_CUDA

#include <bit>
#include <cstring>
#include <tuple>

#include "device/cuda_driver.hpp"

// The fat binary of kernels.cu, which the build turns into C.
extern "C" const unsigned long long kHurrayCudaKernels[];

#define HURRAY_QUOTE(symbol) #symbol
#define HURRAY_CUDA(function, ...) HURRAY_TRY(cu_.check(cu_.function(__VA_ARGS__), #function))

namespace hurray::device {
namespace {

static_assert(sizeof(CUipcMemHandle) == sizeof(IpcHandle::bytes) &&
              sizeof(CUipcEventHandle) == sizeof(IpcHandle::bytes));

// The driver packs allocations into blocks of this size, unless theirs is a multiple of it.
constexpr std::size_t kDriverBlock = std::size_t{2} << 20;

struct HostCopy {
  const void* source;
  void* target;
  std::size_t size;

  static void CUDA_CB run(void* owned) {
    const std::unique_ptr<HostCopy> copy(static_cast<HostCopy*>(owned));
    std::memcpy(copy->target, copy->source, copy->size);
  }
};

Result<CudaDriver> load_cuda() {
  HURRAY_ASSIGN(void* library, load_library("CUDA", kCudaDriver));
  CudaDriver cu;
#define HURRAY_LOAD(function)                                                                \
  cu.function =                                                                              \
      reinterpret_cast<decltype(cu.function)>(find_symbol(library, HURRAY_QUOTE(function))); \
  if (cu.function == nullptr)                                                                \
    return unavailable("CUDA", "its driver is too old to have " #function);
  HURRAY_CUDA_FUNCTIONS(HURRAY_LOAD)
#undef HURRAY_LOAD
  if (const CUresult started = cu.cuInit(0); started != CUDA_SUCCESS) {
    return unavailable("CUDA", cu.describe(started, "cuInit"));
  }
  return cu;
}

CUdeviceptr device_pointer(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}
void* as_address(CUdeviceptr pointer) {
  return reinterpret_cast<void*>(static_cast<std::uintptr_t>(pointer));
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const CudaDriver& driver, int number) : Backend(Device::Cuda, number), cu_(driver) {}

  Status start() {
    CUdevice device = 0;
    char text[256] = {};
    int addressing = 0;
    HURRAY_CUDA(cuDeviceGet, &device, index);
    HURRAY_CUDA(cuDeviceGetName, text, sizeof text - 1, device);
    HURRAY_CUDA(cuDeviceGetAttribute, &addressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, device);
    // Without concurrent access, the host faults on managed memory while any kernel runs.
    HURRAY_CUDA(cuDeviceGetAttribute, &has_managed_, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                device);
    name_ = text;
    if (addressing == 0) return unavailable("CUDA", cat(name_, " lacks unified addressing"));
    HURRAY_CUDA(cuDevicePrimaryCtxRetain, &context_, device);
    return {};
  }

  std::string name() const override { return name_; }
  void* native() const override { return context_; }

  bool supports(MemoryClass memory_class) const override {
    return memory_class == MemoryClass::Standard || memory_class == MemoryClass::HostPinned ||
           (memory_class == MemoryClass::Unified && has_managed_ != 0);
  }

  Result<std::uint64_t> available_memory() const override {
    const Current current(*this);
    std::size_t available = 0;
    std::size_t total = 0;
    HURRAY_CUDA(cuMemGetInfo, &available, &total);
    return std::uint64_t{available};
  }

  Result<Handle> allocate(std::size_t size, MemoryClass memory_class) override {
    const Current current(*this);
    if (memory_class == MemoryClass::HostPinned) {
      void* pinned = nullptr;
      HURRAY_CUDA(cuMemHostAlloc, &pinned, size,
                  CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
      return own(pinned, cu_.cuMemFreeHost, pinned);
    }
    CUdeviceptr memory = 0;
    if (memory_class == MemoryClass::Unified) {
      HURRAY_CUDA(cuMemAllocManaged, &memory, size, CU_MEM_ATTACH_GLOBAL);
    } else {
      const std::size_t padding = size >= kOwnBlockSize ? (0 - size) % kDriverBlock : 0;
      HURRAY_CUDA(cuMemAlloc, &memory, size + padding);
    }
    return own(as_address(memory), cu_.cuMemFree, memory);
  }

  Status check_memory(void* memory, std::size_t size, MemoryClass memory_class) override {
    const Current current(*this);
    // For a pointer that CUDA does not know, this succeeds and gives a memory type of 0.
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    CUdeviceptr start = 0;
    std::size_t length = 0;
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void* answers[] = {&type, &managed, &ordinal, &start, &length};
    HURRAY_CUDA(cuPointerGetAttributes, 5, asked, answers, device_pointer(memory));
    HURRAY_EXPECT(type != 0, InvalidDevice, "the memory", "CUDA's", "unknown to CUDA");

    MemoryClass real = ordinal == index ? MemoryClass::Standard : MemoryClass::Peer;
    if (type == CU_MEMORYTYPE_HOST) real = MemoryClass::HostPinned;
    if (managed != 0) real = MemoryClass::Unified;
    HURRAY_EXPECT(real == memory_class ||
                      (real == MemoryClass::Standard && memory_class == MemoryClass::Peer),
                  InvalidMemoryClass, cat("for cuda:", index, ", the memory"),
                  hurray::name(memory_class), hurray::name(real));
    if (type == CU_MEMORYTYPE_DEVICE && length != 0) {
      HURRAY_TRY(require_inside(device_pointer(memory) - start, size, length));
    }
    return real == MemoryClass::Peer ? reach_peer(ordinal) : Status{};
  }

  Result<Handle> create_stream() override {
    const Current current(*this);
    CUstream stream = nullptr;
    HURRAY_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return own(stream, cu_.cuStreamDestroy, stream);
  }

  Result<Handle> wrap_stream(void* stream) override {
    return Handle(stream, [](void*) {});
  }

  Status copy(void* stream, Place source, Place target, std::size_t size) override {
    const Current current(*this);
    // The driver would do this copy on the caller's thread, after waiting for the stream.
    if (is_pinned(source) && is_pinned(target)) {
      auto copy = std::make_unique<HostCopy>(HostCopy{source.address(), target.address(), size});
      HURRAY_CUDA(cuLaunchHostFunc, static_cast<CUstream>(stream), HostCopy::run, copy.get());
      std::ignore = copy.release();
      return {};
    }
    HURRAY_CUDA(cuMemcpyAsync, device_pointer(target.address()), device_pointer(source.address()),
                size, static_cast<CUstream>(stream));
    return {};
  }

  Status launch(void* stream, const kernel::Job& job, const Places& places) override {
    const Current current(*this);
    HURRAY_ASSIGN(CUfunction function, find_kernel(job.kernel));
    kernel::Job bound = job;
    for (std::size_t i = 0; i < places.size(); ++i) bound.operands[i] = places[i].address();
    void* parameters[] = {&bound};
    HURRAY_CUDA(cuLaunchKernel, function, job.blocks, 1, 1, kernel::kBlockThreads, 1, 1, 0,
                static_cast<CUstream>(stream), parameters, nullptr);
    return {};
  }

  Result<Handle> record(void* stream) override { return record_new(stream, 0); }

  Status wait(void* stream, void* event) override {
    const Current current(*this);
    HURRAY_CUDA(cuStreamWaitEvent, static_cast<CUstream>(stream), static_cast<CUevent>(event), 0);
    return {};
  }

  Result<bool> is_done(void* event) override {
    const Current current(*this);
    const CUresult state = cu_.cuEventQuery(static_cast<CUevent>(event));
    if (state == CUDA_ERROR_NOT_READY) return false;
    HURRAY_TRY(cu_.check(state, "cuEventQuery"));
    return true;
  }

  Status finish(void* event) override {
    const Current current(*this);
    HURRAY_CUDA(cuEventSynchronize, static_cast<CUevent>(event));
    return {};
  }

  // A handle stands for a whole allocation, so it goes with an offset.
  Result<IpcHandle> export_memory(void* memory, std::size_t kept) override {
    const Current current(*this);
    CUdeviceptr start = 0;
    std::size_t length = 0;
    CUipcMemHandle handle = {};
    HURRAY_CUDA(cuMemGetAddressRange, &start, &length, device_pointer(memory));
    const std::size_t offset = device_pointer(memory) - start;
    // The padding may hold what was freed earlier.
    HURRAY_TRY(zero(start, offset));
    HURRAY_TRY(zero(start + offset + kept, length - offset - kept));
    HURRAY_CUDA(cuIpcGetMemHandle, &handle, start);
    return IpcHandle{std::bit_cast<decltype(IpcHandle::bytes)>(handle), offset};
  }

  Result<Handle> import_memory(const IpcHandle& handle, std::size_t size) override {
    const Current current(*this);
    CUdeviceptr opened = 0;
    HURRAY_CUDA(cuIpcOpenMemHandle, &opened, std::bit_cast<CUipcMemHandle>(handle.bytes),
                CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    const Handle mapping = own(as_address(opened), cu_.cuIpcCloseMemHandle, opened);
    CUdeviceptr start = 0;
    std::size_t length = 0;
    HURRAY_CUDA(cuMemGetAddressRange, &start, &length, opened);
    HURRAY_TRY(require_inside(handle.offset, size, length - (opened - start)));
    return Handle(mapping, as_address(opened + handle.offset));
  }

  Result<SharedEvent> export_event(void* stream) override {
    const Current current(*this);
    HURRAY_ASSIGN(Handle event, record_new(stream, CU_EVENT_INTERPROCESS));
    CUipcEventHandle handle = {};
    HURRAY_CUDA(cuIpcGetEventHandle, &handle, static_cast<CUevent>(event.get()));
    return SharedEvent{std::move(event), {std::bit_cast<decltype(IpcHandle::bytes)>(handle)}};
  }

  Result<Handle> import_event(const IpcHandle& handle) override {
    const Current current(*this);
    CUevent event = nullptr;
    HURRAY_CUDA(cuIpcOpenEventHandle, &event, std::bit_cast<CUipcEventHandle>(handle.bytes));
    return own(event, cu_.cuEventDestroy, event);
  }

 private:
  // Makes this device the thread's for a while, and then gives the caller's back. If that fails,
  // the call that follows does too, and says why.
  class Current {
   public:
    explicit Current(const CudaBackend& backend)
        : cu_(backend.cu_), pushed_(cu_.cuCtxPushCurrent(backend.context_) == CUDA_SUCCESS) {}
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      CUcontext popped = nullptr;
      if (pushed_) cu_.cuCtxPopCurrent(&popped);
    }

   private:
    const CudaDriver& cu_;
    bool pushed_;
  };

  // Releasing fails only once the device has failed or the driver has shut down.
  template <typename T>
  Handle own(void* pointer, CUresult (*release)(T), T object) const {
    return Handle(pointer, [this, release, object](void*) {
      const Current current(*this);
      release(object);
    });
  }

  static Status require_inside(std::uint64_t offset, std::uint64_t size, std::uint64_t length) {
    HURRAY_EXPECT(offset <= length && size <= length - offset, BufferTooSmall, "the buffer",
                  cat("inside its allocation of ", length, " bytes"),
                  cat(size, " bytes at ", offset));
    return {};
  }

  bool is_pinned(Place place) const {
    unsigned type = 0;
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void* answer = &type;
    cu_.cuPointerGetAttributes(1, &asked, &answer, device_pointer(place.address()));
    return type == CU_MEMORYTYPE_HOST;
  }

  // On a stream of its own, so that the host waits for nobody's work but this.
  Status zero(CUdeviceptr start, std::size_t size) {
    if (size == 0) return {};
    HURRAY_ASSIGN(const Handle stream, create_stream());
    HURRAY_CUDA(cuMemsetD8Async, start, 0, size, static_cast<CUstream>(stream.get()));
    HURRAY_ASSIGN(const Handle done, record(stream.get()));
    return finish(done.get());
  }

  Result<Handle> record_new(void* stream, unsigned flags) {
    const Current current(*this);
    CUevent event = nullptr;
    HURRAY_CUDA(cuEventCreate, &event, flags | CU_EVENT_DISABLE_TIMING);
    Handle owned = own(event, cu_.cuEventDestroy, event);
    HURRAY_CUDA(cuEventRecord, event, static_cast<CUstream>(stream));
    return owned;
  }

  Status reach_peer(int ordinal) {
    CUdevice device = 0;
    CUcontext peer = nullptr;
    HURRAY_CUDA(cuDeviceGet, &device, ordinal);
    HURRAY_CUDA(cuDevicePrimaryCtxRetain, &peer, device);
    const CUresult result = cu_.cuCtxEnablePeerAccess(peer, 0);
    if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) return {};
    return cu_.check(result, "cuCtxEnablePeerAccess");
  }

  Result<CUfunction> find_kernel(std::uint32_t number) {
#define HURRAY_KERNEL_NAME(codes, width, output, stepped) \
  "hurray_" #codes "_" #width "_" #output "_" #stepped,
    static constexpr const char* kNames[] = {
        HURRAY_CHUNK_KERNELS(HURRAY_KERNEL_NAME) "hurray_elements"};
#undef HURRAY_KERNEL_NAME
    const std::scoped_lock lock(kernels_mutex_);
    if (module_ == nullptr) {
      CUmodule loaded = nullptr;
      const Status status =
          cu_.check(cu_.cuModuleLoadData(&loaded, kHurrayCudaKernels), "cuModuleLoadData");
      if (!status) return status.error().within("the kernels, built for " HURRAY_CUDA_BUILT_FOR);
      module_ = loaded;
    }
    if (kernels_[number] == nullptr) {
      CUfunction function = nullptr;
      HURRAY_CUDA(cuModuleGetFunction, &function, module_, kNames[number]);
      kernels_[number] = function;
    }
    return kernels_[number];
  }

  const CudaDriver& cu_;
  CUcontext context_ = nullptr;
  std::string name_;
  int has_managed_ = 0;

  std::mutex kernels_mutex_;
  CUmodule module_ = nullptr;
  CUfunction kernels_[kernel::kElementKernel + 1] = {};
};

}  // namespace

const Result<CudaDriver>& CudaDriver::get() {
  static const auto& driver = *new Result<CudaDriver>(load_cuda());
  return driver;
}

std::string CudaDriver::describe(CUresult result, const char* call) const {
  // Each leaves its output null for a code that it does not know.
  const char* code = nullptr;
  const char* words = nullptr;
  cuGetErrorName(result, &code);
  cuGetErrorString(result, &words);
  return cat(call, " gave ", code != nullptr ? code : cat(static_cast<int>(result)), " (",
             words != nullptr ? words : "unknown", ")");
}

Status CudaDriver::check(CUresult result, const char* call) const {
  if (result == CUDA_SUCCESS) return {};
  return Error(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::OutOfMemory : ErrorKind::Io,
               describe(result, call));
}

Result<int> count_cuda() {
  const Result<CudaDriver>& driver = CudaDriver::get();
  HURRAY_TRY(driver);
  int count = 0;
  HURRAY_TRY(driver->check(driver->cuDeviceGetCount(&count), "cuDeviceGetCount"));
  if (count == 0) return unavailable("CUDA", "the machine has no CUDA device");
  return count;
}

Result<std::unique_ptr<Backend>> open_cuda(int index) {
  HURRAY_TRY(CudaDriver::get());
  auto backend = std::make_unique<CudaBackend>(*CudaDriver::get(), index);
  HURRAY_TRY(backend->start());
  return backend;
}

}  // namespace hurray::device

#else

namespace hurray::device {

Result<int> count_cuda() { return unavailable("CUDA", "this build was made without its toolkit"); }
Result<std::unique_ptr<Backend>> open_cuda(int /*index*/) { return count_cuda().error(); }

}  // namespace hurray::device

#endif
