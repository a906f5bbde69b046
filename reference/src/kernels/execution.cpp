#include "kernels/execution.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <new>
#include <thread>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "tensor/new_tensor.hpp"

namespace hurray::kernels {

bool Execution::share(std::size_t count, std::uint64_t bytes,
                      FunctionRef<bool(std::size_t, std::size_t)> work) const {
  const std::uint64_t allowed =
      options.threads != 0 ? options.threads : std::thread::hardware_concurrency();
  const auto parts = static_cast<std::size_t>(
      std::max<std::uint64_t>(1, std::min({allowed, bytes / thread_bytes, std::uint64_t{count}})));
  const auto start = [&](std::size_t part) {
    return count / parts * part + std::min(part, count % parts);
  };
  std::atomic<bool> done = true;
  const auto run = [&](std::size_t part) {
    try {
      if (!work(start(part), start(part + 1))) done = false;
    } catch (const std::bad_alloc&) {
      done = false;
    }
    simd.fence();
  };

  // The fence and the join together are what buffer.host-fence asks of a producer.
  std::vector<std::thread> workers;
  workers.reserve(parts - 1);
  for (std::size_t part = 1; part < parts; ++part) {
    try {
      workers.emplace_back(run, part);
    } catch (const std::exception&) {
      run(part);  // The system has no thread to spare.
    }
  }
  run(0);
  for (std::thread& worker : workers) worker.join();
  return done;
}

std::optional<Tensor> Execution::place(Descriptor like, std::optional<LogicalQuantization> scheme,
                                       const Layout& layout, const Tensor& source,
                                       Budget& budget) const {
  const auto no_elements = [](ElementVisitor /*visit*/) { return Status{}; };
  Result<Descriptor> described =
      describe_dense({std::move(like), std::move(scheme), true, no_elements}, layout);
  if (!described) return std::nullopt;
  Descriptor& descriptor = *described;
  for (const BufferHandle& handle : descriptor.buffers) {
    if (!budget.spend(handle.byte_size)) return std::nullopt;
  }
  const bool has_gaps = descriptor.buffers[0].byte_size * 8 !=
                        *element_count(descriptor.shape) * *element_width(descriptor);
  Tensor tensor{std::move(descriptor)};
  tensor.buffers.reserve(tensor.descriptor.buffers.size());
  for (const BufferHandle& handle : tensor.descriptor.buffers) {
    const std::size_t i = tensor.buffers.size();
    const bool zeroed = i == 0 && has_gaps;
    const bool fits =
        i < into.size() && into[i].size() >= handle.byte_size &&
        std::ranges::none_of(
            source.buffers, [&](const Buffer& read) { return overlap(read, into[i]); });
    Result<Buffer> buffer = fits     ? into[i].slice(0, handle.byte_size)
                            : zeroed ? Buffer::allocate(handle.byte_size)
                                     : Buffer::allocate_uninitialized(handle.byte_size);
    if (!buffer) return std::nullopt;
    if (fits && zeroed) std::ranges::fill(buffer->writable_bytes(), std::uint8_t{0});
    tensor.buffers.push_back(std::move(*buffer));
  }
  return tensor;
}

bool overlap(const Buffer& a, const Buffer& b) {
  const ByteSpan x = a.bytes();
  const ByteSpan y = b.bytes();
  const std::less<> before;
  return !x.empty() && !y.empty() && before(x.data(), y.data() + y.size()) &&
         before(y.data(), x.data() + x.size());
}

}  // namespace hurray::kernels
