// The part of OpenCL that is used, found in its loader at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <vector>

#include "hurray/core/result.hpp"

// clang-format off
#define HURRAY_OPENCL_FUNCTIONS(X) \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clRetainContext) \
  X(clCreateCommandQueue) X(clRetainCommandQueue) X(clReleaseCommandQueue) \
  X(clGetCommandQueueInfo) X(clCreateBuffer) X(clCreateSubBuffer) X(clReleaseMemObject) \
  X(clGetMemObjectInfo) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueReadBuffer) \
  X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueNativeKernel) \
  X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) X(clFlush) X(clFinish) \
  X(clWaitForEvents) X(clGetEventInfo) X(clRetainEvent) X(clReleaseEvent) X(clCreateUserEvent) \
  X(clSetUserEventStatus)
// clang-format on

// Null in a loader for OpenCL 1.2.
#define HURRAY_OPENCL_2_FUNCTIONS(X) X(clSVMAlloc) X(clSVMFree) X(clEnqueueSVMMemcpy)

namespace hurray::device {

struct OpenClDriver {
#define HURRAY_MEMBER(function) decltype(&::function) function = nullptr;
  HURRAY_OPENCL_FUNCTIONS(HURRAY_MEMBER)
  HURRAY_OPENCL_2_FUNCTIONS(HURRAY_MEMBER)
#undef HURRAY_MEMBER

  /// Those of every platform, in the loader's order. There is at least one.
  std::vector<cl_device_id> devices;

  /// The loader, asked once.
  static const Result<OpenClDriver>& get();

  /// An error that names `call`, unless `result` is success.
  static Status check(cl_int result, const char* call);
};

}  // namespace hurray::device
