#include "fast/execution.hpp"

#include <algorithm>
#include <exception>
#include <thread>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "os/huge_pages.hpp"
#include "tensor/entry.hpp"
#include "tensor/materialize.hpp"

namespace hurray::kernels {
namespace {

// Whether any of a tensor's buffers, or of its members', are in `memory`.
bool lies_in(const Tensor& tensor, ByteSpan memory) {
  return std::ranges::any_of(
             tensor.buffers,
             [&](const Buffer& buffer) { return overlap(buffer.bytes(), memory); }) ||
         std::ranges::any_of(tensor.members,
                             [&](const Tensor& member) { return lies_in(member, memory); });
}

}  // namespace

std::size_t Execution::threads_for(std::size_t parts, std::uint64_t bytes) const {
  const auto useful =
      static_cast<std::size_t>(std::min<std::uint64_t>(parts, bytes / thread_bytes));
  // Counting the processors takes a system call, which small jobs are spared.
  if (useful <= 1) return 1;
  const std::size_t allowed =
      options.threads != 0 ? options.threads : std::thread::hardware_concurrency();
  return std::clamp<std::size_t>(allowed, 1, useful);
}

// The fence and the join together are what buffer.host-fence asks of a producer.
void Execution::run_on(std::size_t threads, FunctionRef<void()> work) const {
  const auto run = [&] {
    work();
    simd.fence();
  };
  std::vector<std::thread> workers;
  try {
    while (workers.size() + 1 < threads) workers.emplace_back(run);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
  }
  run();
  for (std::thread& worker : workers) worker.join();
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
        i < into.size() && into[i].size() >= handle.byte_size && !lies_in(source, into[i].bytes());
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
