#include "fast/execution.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <new>
#include <thread>
#include <utility>

#include "descriptor/fast_write.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/entry.hpp"
#include "tensor/new_tensor.hpp"

namespace hurray::kernels {
namespace {

// describe_dense() for row-major order with no partial block and no other section. On a tensor that
// is in the cache, the builder would take a tenth of the time.
bool describe_simply(Descriptor& descriptor, const Quantization* scheme) {
  if (scheme != nullptr) {
    const Grouping groups = grouping(*scheme);
    if (groups.by == Grouping::By::Block &&
        descriptor.shape[groups.axis] % groups.block_size != 0) {
      return false;
    }
    descriptor.quantization = QuantizationSection{with_buffers(*scheme, 1, 2)};
  }
  const Result<BufferSizes> sizes = required_sizes(descriptor);
  if (!sizes) return false;
  for (const std::uint64_t size : *sizes) descriptor.buffers.push_back({size});
  return fast_size(descriptor) != 0;
}

}  // namespace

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

bool Execution::place(Tensor& tensor, const Descriptor& like, const Quantization* scheme,
                      const Layout& layout, const Tensor& source, Budget& budget) const {
  Descriptor& descriptor = tensor.descriptor;
  descriptor.type = like.type;
  descriptor.shape = like.shape;
  const bool simple = std::holds_alternative<RowMajor>(layout) && !like.shard && !like.statistics &&
                      !like.extension_type && !like.member_role;
  if (!simple || !describe_simply(descriptor, scheme)) {
    const auto no_elements = [](ElementVisitor /*visit*/) { return Status{}; };
    Elements elements{like, std::nullopt, true, no_elements};
    if (scheme != nullptr) elements.quantization = LogicalQuantization{*scheme};
    Result<Descriptor> described = describe_dense(elements, layout);
    if (!described) return false;
    descriptor = std::move(*described);
  }
  for (const BufferHandle& handle : descriptor.buffers) {
    if (!budget.spend(handle.byte_size)) return false;
  }
  const bool has_gaps = descriptor.buffers[0].byte_size * 8 !=
                        *element_count(descriptor.shape) * *element_width(descriptor);
  tensor.buffers.reserve(descriptor.buffers.size());
  for (const BufferHandle& handle : descriptor.buffers) {
    const std::size_t i = tensor.buffers.size();
    const bool zeroed = i == 0 && has_gaps;
    const bool fits =
        i < into.size() && into[i].size() >= handle.byte_size &&
        std::ranges::none_of(
            source.buffers, [&](const Buffer& read) { return overlap(read, into[i]); });
    Result<Buffer> buffer = fits     ? into[i].slice(0, handle.byte_size)
                            : zeroed ? Buffer::allocate(handle.byte_size)
                                     : Buffer::allocate_uninitialized(handle.byte_size);
    if (!buffer) return false;
    if (fits && zeroed) std::ranges::fill(buffer->writable_bytes(), std::uint8_t{0});
    tensor.buffers.push_back(std::move(*buffer));
  }
  return true;
}

}  // namespace hurray::kernels
