// The entry points of the CUDA kernels. The build embeds their machine code, and cuda.cpp finds
// them by name.
#include "device/kernel_threads.hpp"

using namespace hurray::device::kernel;

template <Codes C, std::uint32_t Width, Output O, bool Stepped>
__device__ __forceinline__ void run_chunks(const Job& job) {
  // Sixteen words lie in sixteen banks, so any pattern of codes reads them at full speed.
  __shared__ float levels[16];
  if constexpr (C == Codes::Nf4) {
    if (threadIdx.x < 16) levels[threadIdx.x] = job.formula.levels[threadIdx.x];
    __syncthreads();
  }
  chunk_thread<C, Width, O, Stepped>(job, levels, blockIdx.x, threadIdx.x);
}

#define HURRAY_DEFINE_KERNEL(codes, width, output, stepped)                              \
  extern "C" __global__ void __launch_bounds__(kBlockThreads)                            \
      hurray_##codes##_##width##_##output##_##stepped(const __grid_constant__ Job job) { \
    run_chunks<Codes::codes, width, Output::output, stepped>(job);                       \
  }
HURRAY_CHUNK_KERNELS(HURRAY_DEFINE_KERNEL)

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    hurray_elements(const __grid_constant__ Job job) {
  element_thread(job, blockIdx.x, threadIdx.x);
}
