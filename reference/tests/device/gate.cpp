// The one part of the suite that differs between the back ends.
#include "harness.hpp"

#ifdef HURRAY_HAS_CUDA
#include "device/cuda_driver.hpp"
#endif
#ifdef HURRAY_HAS_OPENCL
#include "device/opencl_driver.hpp"
#endif

namespace hurray::device::test {
namespace {

// Blocks the stream, and gives the function that lets it go on.
std::function<void()> block([[maybe_unused]] const Stream& stream) {
#ifdef HURRAY_HAS_CUDA
  if (stream.context().kind() == Device::Cuda) {
    const CudaDriver& cu = *CudaDriver::get();
    const auto opened = std::make_shared<std::promise<void>>();
    const CUhostFn wait = [](void* future) {
      std::unique_ptr<std::future<void>>(static_cast<std::future<void>*>(future))->wait();
    };
    auto* current = static_cast<CUcontext>(stream.context().native());
    must(cu.check(cu.cuCtxPushCurrent(current), "cuCtxPushCurrent"));
    const CUresult launched = cu.cuLaunchHostFunc(static_cast<CUstream>(stream.native()), wait,
                                                  new std::future<void>(opened->get_future()));
    cu.cuCtxPopCurrent(&current);
    must(cu.check(launched, "cuLaunchHostFunc"));
    return [opened] { opened->set_value(); };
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
