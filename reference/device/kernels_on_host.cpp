// The kernels as loops: for OpenCL's native kernels, and for testing them with no GPU.
#include "device/kernel_threads.hpp"

namespace hurray::device::kernel {

void run_on_host(const Job& job) {
  using ChunkThread = void (*)(const Job&, const float*, std::uint32_t, std::uint32_t);
#define HURRAY_KERNEL_ADDRESS(codes, width, output, stepped) \
  chunk_thread<Codes::codes, width, Output::output, stepped>,
  static constexpr ChunkThread kThreads[] = {HURRAY_CHUNK_KERNELS(HURRAY_KERNEL_ADDRESS)};
#undef HURRAY_KERNEL_ADDRESS

  for (std::uint32_t block = 0; block < job.blocks; ++block) {
    for (std::uint32_t thread = 0; thread < kBlockThreads; ++thread) {
      if (job.kernel == kElementKernel) {
        element_thread(job, block, thread);
      } else {
        kThreads[job.kernel](job, job.formula.levels, block, thread);
      }
    }
  }
}

}  // namespace hurray::device::kernel
