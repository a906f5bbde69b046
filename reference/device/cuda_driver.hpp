// The part of CUDA's driver API that is used, found in libcuda at run time. So nothing links
// against CUDA, and a program with this back end starts on any machine.
#pragma once

#include <cuda.h>

#include "hurray/core/result.hpp"

// clang-format off
#define HURRAY_CUDA_FUNCTIONS(X) \
  X(cuInit) X(cuGetErrorName) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) \
  X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuCtxPushCurrent) \
  X(cuCtxPopCurrent) X(cuCtxEnablePeerAccess) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) \
  X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemGetAddressRange) \
  X(cuPointerGetAttributes) X(cuMemcpyAsync) X(cuStreamCreate) X(cuStreamDestroy) \
  X(cuStreamWaitEvent) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) \
  X(cuEventSynchronize) X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel) \
  X(cuLaunchHostFunc) X(cuMemsetD8Async) X(cuStreamWaitValue32) \
  X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) X(cuIpcCloseMemHandle) X(cuIpcGetEventHandle) \
  X(cuIpcOpenEventHandle)
// clang-format on

namespace hurray::device {

/// cuda.h turns a name such as cuMemAlloc into its current version's, cuMemAlloc_v2, both here and
/// where a member is used. So each member has the type of the symbol that it is loaded from.
struct CudaDriver {
#define HURRAY_MEMBER(function) decltype(&::function) function = nullptr;
  HURRAY_CUDA_FUNCTIONS(HURRAY_MEMBER)
#undef HURRAY_MEMBER

  /// The driver, initialised once.
  static const Result<CudaDriver>& get();

  /// `call` and its result, in the driver's words.
  std::string describe(CUresult result, const char* call) const;

  /// An error with those words, unless `result` is success.
  Status check(CUresult result, const char* call) const;
};

}  // namespace hurray::device
