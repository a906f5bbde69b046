// The one part of the suite that differs between the back ends.
#include <atomic>

#include "harness.hpp"

#ifdef HURRAY_HAS_CUDA
#include "device/cuda_driver.hpp"
#endif
#ifdef HURRAY_HAS_OPENCL
#include "device/opencl_driver.hpp"
#endif

namespace hurray::device::test {
namespace {

#ifdef HURRAY_HAS_CUDA
void in_context(const Context& context, const char* name,
                const std::function<CUresult(const CudaDriver&)>& call) {
  const CudaDriver& cu = *CudaDriver::get();
  auto* current = static_cast<CUcontext>(context.native());
  must(cu.check(cu.cuCtxPushCurrent(current), "cuCtxPushCurrent"));
  const CUresult result = call(cu);
  cu.cuCtxPopCurrent(&current);
  must(cu.check(result, name));
}
#endif

// Blocks the stream, and gives the function that lets it go on.
std::function<void()> block([[maybe_unused]] const Stream& stream) {
#ifdef HURRAY_HAS_CUDA
  if (stream.context().kind() == Device::Cuda) {
    // The stream waits for a word that the host sets. Freeing it would wait for the device.
    static auto& words = *new std::vector<Buffer>;
    const Buffer& word =
        words.emplace_back(must(stream.context().allocate(4, MemoryClass::HostPinned)));
    auto* opened = new (word.writable_bytes().data()) std::atomic<cuuint32_t>(0);
    in_context(stream.context(), "cuStreamWaitValue32", [&](const CudaDriver& cu) {
      return cu.cuStreamWaitValue32(static_cast<CUstream>(stream.native()),
                                    reinterpret_cast<std::uintptr_t>(opened), 1,
                                    CU_STREAM_WAIT_VALUE_GEQ);
    });
    return [opened] { *opened = 1; };
  }
#endif
#ifdef HURRAY_HAS_OPENCL
  const OpenClDriver& cl = *OpenClDriver::get();
  cl_int status = CL_SUCCESS;
  cl_event event =
      cl.clCreateUserEvent(static_cast<cl_context>(stream.context().native()), &status);
  CHECK(status == CL_SUCCESS);
  CHECK(cl.clEnqueueBarrierWithWaitList(static_cast<cl_command_queue>(stream.native()), 1, &event,
                                        nullptr) == CL_SUCCESS);
  return [&cl, event] {
    cl.clSetUserEventStatus(event, CL_COMPLETE);
    cl.clReleaseEvent(event);
  };
#else
  fail("the build has no back end");
#endif
}

}  // namespace

Buffer whole_block([[maybe_unused]] const Context& context, const Buffer& buffer) {
#ifdef HURRAY_HAS_CUDA
  if (context.kind() == Device::Cuda) {
    CUdeviceptr start = 0;
    std::size_t size = 0;
    in_context(context, "cuMemGetAddressRange", [&](const CudaDriver& cu) {
      return cu.cuMemGetAddressRange(&start, &size,
                                     reinterpret_cast<std::uintptr_t>(buffer.address()));
    });
    return must(context.wrap(reinterpret_cast<void*>(start), size, MemoryClass::Standard));
  }
#endif
  return buffer;
}

Gate::Gate(const Stream& stream, std::optional<std::chrono::milliseconds> delay) {
  const auto limit = delay.value_or(std::chrono::seconds(serialized ? 2 : 20));
  timed_out_ =
      std::async(std::launch::async, [limit, asked = asked_.get_future(), unblock = block(stream)] {
        const bool late = asked.wait_for(limit) == std::future_status::timeout;
        unblock();
        return late;
      });
}

Gate::~Gate() {
  if (timed_out_.valid()) asked_.set_value();
}

void Gate::open(Where where) {
  asked_.set_value();
  if (!timed_out_.get()) return;
  if (serialized) throw Skipped{"the device ran nothing else while a stream was held back"};
  fail("the host waited for the held-back stream", where);
}

}  // namespace hurray::device::test
