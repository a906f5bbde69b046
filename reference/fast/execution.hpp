// What every fast conversion needs: its inner loops, its threads and its result's memory.
#pragma once

#include <optional>
#include <span>

#include "fast/simd.hpp"
#include "hurray/tensor/view.hpp"
#include "tensor/materialize.hpp"

namespace hurray::kernels {

/// For Elements that only describe a result, which the pipeline then fills.
inline constexpr auto kNoElements = [](ElementVisitor /*visit*/) { return Status{}; };

struct Execution {
  const Simd& simd;
  const ViewOptions& options;

  /// The caller's buffers for the result, if any.
  std::span<const Buffer> into = {};

  /// A result of this size would only push its input out of the cache.
  std::uint64_t stream_bytes = std::uint64_t{16} << 20;

  /// Less work than this does not pay for starting a thread.
  std::uint64_t thread_bytes = std::uint64_t{2} << 20;

  /// Strips are at most this long, and squares have this side. Both are powers of two from kStep.
  std::size_t longest_strip = SIZE_MAX / 2 + 1;
  std::size_t tile_side = 128;

  /// The same, for another step of a conversion.
  Execution with(const ViewOptions& other, std::span<const Buffer> buffers) const {
    return {simd, other, buffers, stream_bytes, thread_bytes, longest_strip, tile_side};
  }

  /// The threads for a job of `parts` that moves `bytes`: at least one.
  std::size_t threads_for(std::size_t parts, std::uint64_t bytes) const;

  /// Calls `work`, which must not throw, on up to so many threads and waits for them all. This
  /// thread is one.
  void run_on(std::size_t threads, FunctionRef<void()> work) const;

  /// Makes a new `tensor` what the plain path would make of `elements` in a dense `layout`, in
  /// `into` where that fits and does not overlap `source`. It has any parameters that `elements`
  /// lists. Bits that no element will be written to are zero, and all the rest is for the caller.
  bool place(Tensor& tensor, const Elements& elements, const Layout& layout, const Tensor& source,
             Budget& budget) const;
};

}  // namespace hurray::kernels
