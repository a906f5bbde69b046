// The OpenCL back end. Standard memory is a cl_mem. Pinned memory is a buffer that stays mapped and
// unified memory is fine-grained SVM, so both are known by a pointer that the host can use.
#include "device/backend.hpp"

#ifdef HURRAY_HAS_OPENCL

#include <algorithm>
#include <cstring>
#include <map>

#include "device/opencl_driver.hpp"

#define HURRAY_OPENCL(function, ...) \
  HURRAY_TRY(OpenClDriver::check(cl_.function(__VA_ARGS__), #function))

// For a function that gives an object, and its status through a last argument.
#define HURRAY_OPENCL_CREATE(object, function, ...)                 \
  cl_int object##_status = CL_SUCCESS;                              \
  auto* const object = cl_.function(__VA_ARGS__, &object##_status); \
  HURRAY_TRY(OpenClDriver::check(object##_status, #function))

namespace hurray::device {
namespace {

Result<OpenClDriver> load_opencl() {
  HURRAY_ASSIGN(void* library, load_library("OpenCL", kOpenClLoader));
  OpenClDriver cl;
#define HURRAY_FIND(function) \
  cl.function = reinterpret_cast<decltype(cl.function)>(find_symbol(library, #function));
#define HURRAY_LOAD(function) \
  HURRAY_FIND(function)       \
  if (cl.function == nullptr) return unavailable("OpenCL", "its loader lacks " #function);
  HURRAY_OPENCL_FUNCTIONS(HURRAY_LOAD)
  HURRAY_OPENCL_2_FUNCTIONS(HURRAY_FIND)
#undef HURRAY_LOAD
#undef HURRAY_FIND

  // Having no platform, or a platform with no device, is reported as an error.
  cl_uint count = 0;
  if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  std::vector<cl_platform_id> platforms(count);
  if (count != 0 && cl.clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) {
    platforms.clear();
  }
  for (cl_platform_id platform : platforms) {
    if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> found(count);
    if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, found.data(), nullptr) ==
        CL_SUCCESS) {
      cl.devices.insert(cl.devices.end(), found.begin(), found.end());
    }
  }
  if (cl.devices.empty()) return unavailable("OpenCL", "the machine has no OpenCL device");
  return cl;
}

// One answer of a clGet...Info function, or zero if it has none.
template <typename T, typename Object>
T info(cl_int (*get)(Object, cl_uint, std::size_t, void*, std::size_t*), void* object,
       cl_uint question) {
  T answer = {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion)
  const cl_int status = get(static_cast<Object>(object), question, sizeof(T), &answer, nullptr);
  return status == CL_SUCCESS ? answer : T{};
}

cl_command_queue as_queue(void* stream) { return static_cast<cl_command_queue>(stream); }

void CL_CALLBACK run_native_kernel(void* copied) {
  kernel::Job job;
  std::memcpy(&job, copied, sizeof job);
  kernel::run_on_host(job);
}

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(const OpenClDriver& driver, int number, cl_context context, cl_device_id device)
      : Backend(Device::OpenCl, number), cl_(driver), context_(context), device_(device) {
    if (cl_.clSVMAlloc != nullptr) svm_ = property<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES);
  }

  std::string name() const override {
    return property<std::array<char, 1024>>(CL_DEVICE_NAME).data();
  }

  void* native() const override { return context_; }

  bool supports(MemoryClass memory_class) const override {
    return memory_class == MemoryClass::Standard || memory_class == MemoryClass::HostPinned ||
           (memory_class == MemoryClass::Unified && (svm_ & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0);
  }

  // OpenCL does not tell how much is free.
  Result<std::uint64_t> available_memory() const override {
    return property<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  }

  bool is_opaque(MemoryClass memory_class) const override {
    return memory_class == MemoryClass::Standard;
  }

  Result<Handle> allocate(std::size_t size, MemoryClass memory_class) override {
    if (memory_class == MemoryClass::Unified) {
      void* shared =
          cl_.clSVMAlloc(context_, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0);
      if (shared == nullptr) return Error(ErrorKind::OutOfMemory, "clSVMAlloc gave no memory");
      return Handle(shared, [this](void* memory) { cl_.clSVMFree(context_, memory); });
    }
    const bool pinned = memory_class == MemoryClass::HostPinned;
    HURRAY_OPENCL_CREATE(buffer, clCreateBuffer, context_,
                         CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0), size, nullptr);
    Handle owned(buffer, cl_.clReleaseMemObject);
    if (!pinned) return owned;

    HURRAY_ASSIGN(const Handle queue, create_stream());
    HURRAY_OPENCL_CREATE(mapped, clEnqueueMapBuffer, as_queue(queue.get()), buffer, CL_TRUE,
                         CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr);
    return Handle(mapped, [this, queue, owned, buffer](void* memory) {
      cl_.clEnqueueUnmapMemObject(as_queue(queue.get()), buffer, memory, 0, nullptr, nullptr);
      cl_.clFinish(as_queue(queue.get()));
    });
  }

  Status check_memory(void* memory, std::size_t size, MemoryClass memory_class) override {
    if (!is_opaque(memory_class)) return {};
    HURRAY_TRY(require_ours(info<cl_context>(cl_.clGetMemObjectInfo, memory, CL_MEM_CONTEXT),
                            "the cl_mem"));
    const auto length = info<std::size_t>(cl_.clGetMemObjectInfo, memory, CL_MEM_SIZE);
    HURRAY_EXPECT(size <= length, BufferTooSmall, "the size of the cl_mem", cat("at least ", size),
                  length);
    return {};
  }

  Result<Handle> sub_buffer(void* memory, std::size_t offset, std::size_t size) override {
    const Place start = in_whole_buffer({memory, offset, true});
    const cl_uint alignment = std::max(property<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 64U);
    HURRAY_REQUIRE(start.offset % alignment == 0, "device.opencl-alignment"_clause,
                   InvalidAlignment, "the sub-buffer's offset", cat("a multiple of ", alignment),
                   start.offset);
    const cl_buffer_region region = {start.offset, size};
    HURRAY_OPENCL_CREATE(part, clCreateSubBuffer, static_cast<cl_mem>(start.base), 0,
                         CL_BUFFER_CREATE_TYPE_REGION, &region);
    return Handle(part, cl_.clReleaseMemObject);
  }

  Result<Handle> create_stream() override {
    HURRAY_OPENCL_CREATE(queue, clCreateCommandQueue, context_, device_, 0);
    return Handle(queue, cl_.clReleaseCommandQueue);
  }

  Result<Handle> wrap_stream(void* stream) override {
    HURRAY_TRY(require_ours(info<cl_context>(cl_.clGetCommandQueueInfo, stream, CL_QUEUE_CONTEXT),
                            "the queue"));
    const auto flags = info<cl_bitfield>(cl_.clGetCommandQueueInfo, stream, CL_QUEUE_PROPERTIES);
    HURRAY_EXPECT((flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0, Unsupported, "the queue",
                  "in-order", "out-of-order");
    HURRAY_OPENCL(clRetainCommandQueue, as_queue(stream));
    return Handle(as_queue(stream), cl_.clReleaseCommandQueue);
  }

  Status check_event(void* event) override {
    return require_ours(info<cl_context>(cl_.clGetEventInfo, event, CL_EVENT_CONTEXT), "the event");
  }

  Status copy(void* stream, Place source, Place target, std::size_t size) override {
    cl_command_queue queue = as_queue(stream);
    auto* from = static_cast<cl_mem>(source.base);
    auto* to = static_cast<cl_mem>(target.base);
    if (source.is_opaque && target.is_opaque) {
      HURRAY_OPENCL(clEnqueueCopyBuffer, queue, from, to, source.offset, target.offset, size, 0,
                    nullptr, nullptr);
    } else if (source.is_opaque) {
      HURRAY_OPENCL(clEnqueueReadBuffer, queue, from, CL_FALSE, source.offset, size,
                    target.address(), 0, nullptr, nullptr);
    } else if (target.is_opaque) {
      HURRAY_OPENCL(clEnqueueWriteBuffer, queue, to, CL_FALSE, target.offset, size,
                    source.address(), 0, nullptr, nullptr);
    } else if (svm_ != 0) {
      HURRAY_OPENCL(clEnqueueSVMMemcpy, queue, CL_FALSE, target.address(), source.address(), size,
                    0, nullptr, nullptr);
    } else {
      HURRAY_OPENCL(clFinish, queue);
      std::memcpy(target.address(), source.address(), size);
    }
    return {};
  }

  Status launch(void* stream, const kernel::Job& job, const Places& places) override {
    const auto can_run = property<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES);
    HURRAY_EXPECT((can_run & CL_EXEC_NATIVE_KERNEL) != 0, Unsupported, "the OpenCL device",
                  "one that runs native kernels, to dequantize on it", name());
    // The buffers are mapped around the kernel, and not given to it as its memory list: PoCL 3.1
    // mixes up the addresses of a list that is not in the order of allocation.
    kernel::Job bound = job;
    std::map<void*, Handle> mappings;
    for (std::size_t i = 0; i < places.size(); ++i) {
      Place place = places[i];
      if (place.is_opaque) {
        Handle& mapping = mappings[place.base];
        if (!mapping) {
          HURRAY_ASSIGN(mapping, map(as_queue(stream), place.base, i == kernel::kValues));
        }
        place.base = mapping.get();
      }
      bound.operands[i] = place.address();
    }
    HURRAY_OPENCL(clEnqueueNativeKernel, as_queue(stream), run_native_kernel, &bound, sizeof bound,
                  0, nullptr, nullptr, 0, nullptr, nullptr);
    return {};
  }

  // Another queue may wait for an event only once the event's own queue has been flushed.
  Result<Handle> record(void* stream) override {
    cl_event event = nullptr;
    HURRAY_OPENCL(clEnqueueMarkerWithWaitList, as_queue(stream), 0, nullptr, &event);
    Handle owned(event, cl_.clReleaseEvent);
    HURRAY_OPENCL(clFlush, as_queue(stream));
    return owned;
  }

  Status wait(void* stream, void* event) override {
    auto* awaited = static_cast<cl_event>(event);
    HURRAY_OPENCL(clEnqueueBarrierWithWaitList, as_queue(stream), 1, &awaited, nullptr);
    return {};
  }

  Result<bool> is_done(void* event) override {
    cl_int state = CL_COMPLETE;
    HURRAY_OPENCL(clGetEventInfo, static_cast<cl_event>(event), CL_EVENT_COMMAND_EXECUTION_STATUS,
                  sizeof state, &state, nullptr);
    if (state < 0) HURRAY_TRY(OpenClDriver::check(state, "the work before the event"));
    return state == CL_COMPLETE;
  }

  Status finish(void* event) override {
    auto* awaited = static_cast<cl_event>(event);
    HURRAY_OPENCL(clWaitForEvents, 1, &awaited);
    return {};
  }

 private:
  template <typename T>
  T property(cl_uint question) const {
    return info<T>(cl_.clGetDeviceInfo, device_, question);
  }

  Status require_ours(cl_context context, const char* what) const {
    HURRAY_EXPECT(context == context_, InvalidDevice, what, "one of this device's OpenCL context",
                  "another context's");
    return {};
  }

  // The address of `memory` for the queue's work from now until the handle is dropped.
  Result<Handle> map(cl_command_queue queue, void* memory, bool for_writing) const {
    const Place start = in_whole_buffer({memory, 0, true});
    auto* whole = static_cast<cl_mem>(start.base);
    const auto size = info<std::size_t>(cl_.clGetMemObjectInfo, memory, CL_MEM_SIZE);
    HURRAY_OPENCL_CREATE(mapped, clEnqueueMapBuffer, queue, whole, CL_FALSE,
                         CL_MAP_READ | (for_writing ? CL_MAP_WRITE : 0), start.offset, size, 0,
                         nullptr, nullptr);
    return Handle(mapped, [this, queue, whole](void* address) {
      cl_.clEnqueueUnmapMemObject(queue, whole, address, 0, nullptr, nullptr);
    });
  }

  // There is no sub-buffer of a sub-buffer.
  Place in_whole_buffer(Place place) const {
    auto* whole = info<cl_mem>(cl_.clGetMemObjectInfo, place.base, CL_MEM_ASSOCIATED_MEMOBJECT);
    if (whole == nullptr) return place;
    const auto start = info<std::size_t>(cl_.clGetMemObjectInfo, place.base, CL_MEM_OFFSET);
    return {whole, start + place.offset, true};
  }

  const OpenClDriver& cl_;
  cl_context context_;
  cl_device_id device_;
  cl_bitfield svm_ = 0;
};

}  // namespace

const Result<OpenClDriver>& OpenClDriver::get() {
  static const auto& driver = *new Result<OpenClDriver>(load_opencl());
  return driver;
}

Status OpenClDriver::check(cl_int result, const char* call) {
  if (result == CL_SUCCESS) return {};
  const bool no_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         result == CL_OUT_OF_HOST_MEMORY || result == CL_INVALID_BUFFER_SIZE;
  return Error(no_memory ? ErrorKind::OutOfMemory : ErrorKind::Io,
               cat(call, " gave OpenCL error ", result));
}

Result<int> count_opencl() {
  HURRAY_TRY(OpenClDriver::get());
  return static_cast<int>(OpenClDriver::get()->devices.size());
}

Result<std::unique_ptr<Backend>> open_opencl(int index) {
  HURRAY_TRY(OpenClDriver::get());
  const OpenClDriver& cl_ = *OpenClDriver::get();
  cl_device_id device = cl_.devices[static_cast<std::size_t>(index)];
  const auto* platform = info<cl_platform_id>(cl_.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform), 0};
  HURRAY_OPENCL_CREATE(context, clCreateContext, properties, 1, &device, nullptr, nullptr);
  return std::make_unique<OpenClBackend>(cl_, index, context, device);
}

Result<void*> opencl_context_of(void* queue) {
  HURRAY_TRY(OpenClDriver::get());
  void* context =
      info<cl_context>(OpenClDriver::get()->clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  HURRAY_EXPECT(context != nullptr, InvalidArgument, "the queue", "a cl_command_queue", "not one");
  return context;
}

Result<std::unique_ptr<Backend>> open_opencl_queue(void* queue) {
  HURRAY_ASSIGN(void* context, opencl_context_of(queue));
  const OpenClDriver& cl_ = *OpenClDriver::get();
  auto* theirs = static_cast<cl_context>(context);
  auto* device = info<cl_device_id>(cl_.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  HURRAY_OPENCL(clRetainContext, theirs);
  return std::make_unique<OpenClBackend>(cl_, kForeignIndex, theirs, device);
}

}  // namespace hurray::device

#else

namespace hurray::device {

Result<int> count_opencl() {
  return unavailable("OpenCL", "this build was made without its headers");
}
Result<std::unique_ptr<Backend>> open_opencl(int /*index*/) { return count_opencl().error(); }
Result<void*> opencl_context_of(void* /*queue*/) { return count_opencl().error(); }
Result<std::unique_ptr<Backend>> open_opencl_queue(void* /*queue*/) {
  return count_opencl().error();
}

}  // namespace hurray::device

#endif
