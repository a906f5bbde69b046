// A stand-in for libcuda, written from the driver API's manual. It lets the CUDA back end's host
// code run where there is no GPU. It shows nothing about a GPU or the real driver, and a run with
// it never counts as one on CUDA.
//
// Streams are threads. A device pointer faults if the host uses it. Every call wants a current
// context. Memory and events are files in memory, which another process opens through /proc.
#include <cuda.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "device/kernel_job.hpp"

namespace {

namespace kernel = hurray::device::kernel;

constexpr std::size_t kMemorySize = std::size_t{8} << 30;
constexpr std::size_t kBlockSize = std::size_t{2} << 20;

struct Mapping {
  Mapping(int descriptor, std::size_t length)
      : file(descriptor),
        size(length),
        bytes(static_cast<std::uint8_t*>(
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0))),
        forbidden(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {}
  Mapping(const Mapping&) = delete;
  ~Mapping() {
    munmap(bytes, size);
    munmap(forbidden, size);
    close(file);
  }

  int file;
  std::size_t size;
  std::uint8_t* bytes;
  void* forbidden;
};
using Shared = std::shared_ptr<Mapping>;

Shared create_mapping(std::size_t size) {
  const int file = memfd_create("stand-in", MFD_CLOEXEC);
  return ftruncate(file, static_cast<off_t>(size)) == 0 ? std::make_shared<Mapping>(file, size)
                                                        : nullptr;
}

void name_mapping(const Mapping& mapping, char (&name)[CU_IPC_HANDLE_SIZE]) {
  std::snprintf(name, sizeof name, "/proc/%d/fd/%d", getpid(), mapping.file);
}

Shared open_mapping(const char* name) {
  const int file = open(name, O_RDWR | O_CLOEXEC);
  return file < 0 ? nullptr : std::make_shared<Mapping>(file, lseek(file, 0, SEEK_END));
}

enum class Kind { Device, Pinned, Managed, Opened };

// As the real driver's small ones, an allocation does not start on a page.
struct Allocation {
  static constexpr std::size_t kLead = 512;

  std::size_t size() const { return mapping->size - kLead; }

  Shared mapping;
  Kind kind;
};

std::mutex mutex;
std::map<CUdeviceptr, Allocation>& allocations = *new std::map<CUdeviceptr, Allocation>;
thread_local int contexts_pushed = 0;

CUresult add_allocation(CUdeviceptr* pointer, const Shared& mapping, Kind kind) {
  if (mapping == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const bool reachable = kind == Kind::Pinned || kind == Kind::Managed;
  *pointer = reinterpret_cast<CUdeviceptr>(reachable ? mapping->bytes : mapping->forbidden) +
             Allocation::kLead;
  const std::scoped_lock lock(mutex);
  allocations[*pointer] = {mapping, kind};
  return CUDA_SUCCESS;
}

CUresult allocate(CUdeviceptr* pointer, std::size_t size, Kind kind) {
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > kMemorySize) return CUDA_ERROR_OUT_OF_MEMORY;
  const Shared mapping = create_mapping(size + Allocation::kLead);
  if (mapping != nullptr) {  // New memory holds whatever was there before.
    std::memset(mapping->bytes, 0xA5, std::min(mapping->size, 2 * kBlockSize));
  }
  return add_allocation(pointer, mapping, kind);
}

// The allocation with `pointer` in it, and its start. The start is 0 if there is none.
std::pair<CUdeviceptr, Allocation> find_allocation(CUdeviceptr pointer) {
  const std::scoped_lock lock(mutex);
  auto found = allocations.upper_bound(pointer);
  if (found == allocations.begin()) return {};
  --found;
  if (pointer - found->first >= found->second.size()) return {};
  return *found;
}

// A back end ignores the status of a release, so a wrong one has to stop the test.
CUresult release(CUdeviceptr pointer, Kind kind, Kind other_kind) {
  const std::scoped_lock lock(mutex);
  const Kind real = allocations.at(pointer).kind;
  if (real != kind && real != other_kind) std::abort();
  allocations.erase(pointer);
  return CUDA_SUCCESS;
}

std::uint8_t* reach(CUdeviceptr pointer) {
  const auto [start, allocation] = find_allocation(pointer);
  if (start == 0) return reinterpret_cast<std::uint8_t*>(pointer);
  return allocation.mapping->bytes + Allocation::kLead + (pointer - start);
}

using Flag = std::shared_ptr<std::atomic<int>>;

Flag flag_in(const Shared& page) {
  return {page, reinterpret_cast<std::atomic<int>*>(page->bytes)};
}

void wait_for(const Flag& done) {
  while (*done == 0) usleep(20);
}

#define HURRAY_KERNEL_NAME(codes, width, output, stepped) \
  "hurray_" #codes "_" #width "_" #output "_" #stepped,
const char* const kKernelNames[] = {HURRAY_CHUNK_KERNELS(HURRAY_KERNEL_NAME) "hurray_elements"};

}  // namespace

struct CUctx_st {};
struct CUmod_st {};
struct CUfunc_st {
  std::string name;
};

struct CUevent_st {
  Flag done;
  Shared page = {};  // If another process may open it.
};

struct CUstream_st {
  std::mutex mutex;
  std::shared_future<void> last;
};

namespace {

CUresult enqueue(CUstream stream, std::function<void()> work) {
  static CUstream_st legacy;
  CUstream_st& queue = stream == CU_STREAM_LEGACY ? legacy : *stream;
  const std::scoped_lock lock(queue.mutex);
  std::packaged_task<void()> task(std::move(work));
  std::shared_future<void> before = std::exchange(queue.last, task.get_future());
  std::thread([before = std::move(before), task = std::move(task)]() mutable {
    if (before.valid()) before.wait();
    task();
  }).detach();
  return CUDA_SUCCESS;
}

CUresult in_context(const std::function<CUresult()>& call) {
  return contexts_pushed > 0 ? call() : CUDA_ERROR_INVALID_CONTEXT;
}

template <typename T, typename U>
CUresult give(T* out, U value) {
  *out = value;
  return CUDA_SUCCESS;
}

}  // namespace

#define IN_CONTEXT(...) return in_context([&] { return __VA_ARGS__; })

CUresult cuInit(unsigned /*flags*/) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == 0 ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult, const char** name) { return give(name, nullptr); }
CUresult cuGetErrorString(CUresult, const char** words) { return give(words, "from the stand-in"); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) { return give(value, 1); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::snprintf(name, size, "a stand-in for the driver, NOT A GPU");
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  static CUctx_st primary;
  return give(context, &primary);
}
CUresult cuCtxPushCurrent(CUcontext) { return give(&contexts_pushed, contexts_pushed + 1); }
CUresult cuCtxPopCurrent(CUcontext*) { IN_CONTEXT(give(&contexts_pushed, contexts_pushed - 1)); }
CUresult cuCtxEnablePeerAccess(CUcontext, unsigned) { return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED; }

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  IN_CONTEXT(give(available, *total = kMemorySize));
}
CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) {
  IN_CONTEXT(allocate(pointer, size, Kind::Device));
}
CUresult cuMemAllocManaged(CUdeviceptr* pointer, size_t size, unsigned) {
  IN_CONTEXT(allocate(pointer, size, Kind::Managed));
}
CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned) {
  CUdeviceptr number = 0;
  const CUresult result = in_context([&] { return allocate(&number, size, Kind::Pinned); });
  *pointer = reinterpret_cast<void*>(number);
  return result;
}
CUresult cuMemFree(CUdeviceptr pointer) {
  IN_CONTEXT(release(pointer, Kind::Device, Kind::Managed));
}
CUresult cuMemFreeHost(void* pointer) {
  IN_CONTEXT(release(reinterpret_cast<CUdeviceptr>(pointer), Kind::Pinned, Kind::Pinned));
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr pointer) {
  const auto found = find_allocation(pointer);
  *start = found.first;
  IN_CONTEXT(found.first == 0 ? CUDA_ERROR_NOT_FOUND : give(size, found.second.size()));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* asked, void** answers,
                                CUdeviceptr pointer) {
  const auto [start, allocation] = find_allocation(pointer);
  for (unsigned i = 0; i < count && start != 0; ++i) {
    auto* word = static_cast<unsigned*>(answers[i]);
    auto* wide = static_cast<std::uint64_t*>(answers[i]);
    switch (asked[i]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *word = allocation.kind == Kind::Pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: *word = allocation.kind == Kind::Managed ? 1 : 0; break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *word = 0; break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *wide = start; break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *wide = allocation.size(); break;
      default: return CUDA_ERROR_INVALID_VALUE;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t size, CUstream stream) {
  const auto is_host = [](CUdeviceptr pointer) {
    const auto [start, allocation] = find_allocation(pointer);
    return start == 0 || allocation.kind == Kind::Pinned;
  };
  const Flag done = std::make_shared<std::atomic<int>>(0);
  const CUresult result = in_context([&] {
    return enqueue(stream, [=] {
      std::memcpy(reach(target), reach(source), size);
      *done = 1;
    });
  });
  // A copy from host memory to host memory is synchronous, whatever the function's name.
  if (result == CUDA_SUCCESS && is_host(source) && is_host(target)) wait_for(done);
  return result;
}
CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t size, CUstream stream) {
  IN_CONTEXT(enqueue(stream, [=] { std::memset(reach(target), value, size); }));
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { IN_CONTEXT(give(stream, new CUstream_st)); }
CUresult cuStreamDestroy(CUstream stream) { IN_CONTEXT(delete stream, CUDA_SUCCESS); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  IN_CONTEXT(enqueue(stream, [done = event->done] { wait_for(done); }));
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned) {
  IN_CONTEXT(enqueue(stream, [=] {
    while (*reinterpret_cast<std::atomic<cuuint32_t>*>(reach(word)) < value) usleep(20);
  }));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  if ((flags & CU_EVENT_INTERPROCESS) == 0) {
    IN_CONTEXT(give(event, new CUevent_st{std::make_shared<std::atomic<int>>(0)}));
  }
  if ((flags & CU_EVENT_DISABLE_TIMING) == 0) return CUDA_ERROR_INVALID_VALUE;
  const Shared page = create_mapping(sizeof(int));
  IN_CONTEXT(give(event, new CUevent_st{flag_in(page), page}));
}
CUresult cuEventDestroy(CUevent event) { IN_CONTEXT(delete event, CUDA_SUCCESS); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  IN_CONTEXT(enqueue(stream, [done = event->done] { *done = 1; }));
}
CUresult cuEventQuery(CUevent event) {
  IN_CONTEXT(*event->done != 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
}
CUresult cuEventSynchronize(CUevent event) { IN_CONTEXT(wait_for(event->done), CUDA_SUCCESS); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const bool is_fat_binary = *static_cast<const std::uint32_t*>(image) == 0xBA55ED50;
  IN_CONTEXT(is_fat_binary ? give(module, new CUmod_st) : CUDA_ERROR_INVALID_IMAGE);
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  IN_CONTEXT(give(function, new CUfunc_st{name}));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned /*shared*/,
                        CUstream stream, void** parameters, void** /*extra*/) {
  kernel::Job job = *static_cast<const kernel::Job*>(parameters[0]);
  if (function->name != kKernelNames[job.kernel] || grid_x != job.blocks ||
      block_x != kernel::kBlockThreads || grid_y * grid_z * block_y * block_z != 1) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (std::uint8_t*& operand : job.operands) {
    const auto pointer = reinterpret_cast<CUdeviceptr>(operand);
    if (pointer != 0 && find_allocation(pointer).first == 0) return CUDA_ERROR_ILLEGAL_ADDRESS;
    operand = reach(pointer);
  }
  IN_CONTEXT(enqueue(stream, [job] { kernel::run_on_host(job); }));
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  IN_CONTEXT(enqueue(stream, [=] { function(data); }));
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr pointer) {
  const auto found = find_allocation(pointer);
  if (found.first != pointer || found.second.kind != Kind::Device) return CUDA_ERROR_INVALID_VALUE;
  // The real driver would give away the allocations that share its block, and report success.
  if (found.second.size() % kBlockSize != 0) std::abort();
  IN_CONTEXT(name_mapping(*found.second.mapping, handle->reserved), CUDA_SUCCESS);
}
CUresult cuIpcOpenMemHandle(CUdeviceptr* pointer, CUipcMemHandle handle, unsigned) {
  IN_CONTEXT(add_allocation(pointer, open_mapping(handle.reserved), Kind::Opened));
}
CUresult cuIpcCloseMemHandle(CUdeviceptr pointer) {
  IN_CONTEXT(release(pointer, Kind::Opened, Kind::Opened));
}
CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  if (event->page == nullptr) return CUDA_ERROR_INVALID_VALUE;
  IN_CONTEXT(name_mapping(*event->page, handle->reserved), CUDA_SUCCESS);
}
CUresult cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  const Shared page = open_mapping(handle.reserved);
  IN_CONTEXT(page ? give(event, new CUevent_st{flag_in(page)}) : CUDA_ERROR_INVALID_VALUE);
}
