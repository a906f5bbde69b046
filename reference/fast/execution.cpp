#include "fast/execution.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <new>
#include <thread>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "os/huge_pages.hpp"
#include "tensor/entry.hpp"
#include "tensor/materialize.hpp"

namespace hurray::kernels {
namespace {

// So much takes a fraction of a second, after which a thread sees whether the others have given up.
constexpr std::uint64_t kBytesInOneTurn = std::uint64_t{32} << 20;

}  // namespace

bool Execution::share(std::size_t count, std::uint64_t bytes,
                      FunctionRef<bool(std::size_t, std::size_t)> work) const {
  auto threads = static_cast<std::size_t>(std::min<std::uint64_t>(count, bytes / thread_bytes));
  // Counting the processors takes a system call, which small jobs are spared.
  if (threads > 1) {
    threads = std::min<std::size_t>(
        threads, options.threads != 0 ? options.threads : std::thread::hardware_concurrency());
  }
  threads = std::max<std::size_t>(threads, 1);
  const std::uint64_t turns = bytes / threads / kBytesInOneTurn + 1;
  const auto parts = static_cast<std::size_t>(std::min<std::uint64_t>(count, threads * turns));
  const auto start = [&](std::size_t part) {
    return count / parts * part + std::min(part, count % parts);
  };
  // Each thread starts on a part of its own, and then takes the next that is left.
  std::atomic<std::size_t> next = threads;
  std::atomic<bool> done = true;
  const auto run = [&](std::size_t first) {
    try {
      for (std::size_t part = first; part < parts && done; part = next++) {
        if (!work(start(part), start(part + 1))) done = false;
      }
    } catch (const std::bad_alloc&) {
      done = false;
    }
    simd.fence();
  };

  // The fence and the join together are what buffer.host-fence asks of a producer.
  std::vector<std::thread> workers;
  workers.reserve(threads - 1);
  for (std::size_t first = 1; first < threads; ++first) {
    try {
      workers.emplace_back(run, first);
    } catch (const std::exception&) {
      run(first);  // The system has no thread to spare.
    }
  }
  run(0);
  for (std::thread& worker : workers) worker.join();
  return done;
}

bool Execution::place(Tensor& tensor, const Elements& elements, const Layout& layout,
                      const Tensor& source, Budget& budget) const {
  Result<Descriptor> described = describe_dense(elements, layout);
  if (!described) return false;
  const Descriptor& descriptor = tensor.descriptor = std::move(*described);
  for (const BufferHandle& handle : descriptor.buffers) {
    if (!budget.spend(handle.byte_size)) return false;
  }
  const bool has_gaps =
      !elements.complete || descriptor.buffers[0].byte_size * 8 !=
                                *element_count(descriptor.shape) * *element_width(descriptor);
  tensor.buffers.reserve(descriptor.buffers.size());
  for (const BufferHandle& handle : descriptor.buffers) {
    const std::size_t i = tensor.buffers.size();
    const bool zeroed = i == 0 && has_gaps;
    const bool fits =
        i < into.size() && into[i].size() >= handle.byte_size &&
        std::ranges::none_of(
            source.buffers,
            [&](const Buffer& read) { return overlap(read.bytes(), into[i].bytes()); });
    Result<Buffer> buffer = fits     ? into[i].slice(0, handle.byte_size)
                            : zeroed ? Buffer::allocate(handle.byte_size)
                                     : Buffer::allocate_uninitialized(handle.byte_size);
    if (!buffer) return false;
    if (fits && zeroed) std::ranges::fill(buffer->writable_bytes(), std::uint8_t{0});
    if (!fits && !zeroed) prefer_huge_pages(buffer->writable_bytes());
    tensor.buffers.push_back(std::move(*buffer));
  }
  if (!elements.quantization) return true;
  const std::vector<Parameters>& parameters = elements.quantization->parameters;
  for (std::size_t entry = 0; entry < parameters.size(); ++entry) {
    if (!poll_stop()) return false;
    store_parameters(tensor, entry, parameters[entry]);
  }
  return true;
}

}  // namespace hurray::kernels
