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

  /// The columns of a tile whose sides both have long runs, and of one whose sides do not. Both are
  /// powers of two, from kStep to kLongestStrip.
  std::size_t longest_strip = kLongestStrip;
  std::size_t tile_side = 256;

  /// Shares [0, count) out among threads and waits for them all. The whole job moves `bytes`. False
  /// if `work` was false for any part, or the caller was asked to stop.
  bool share(std::size_t count, std::uint64_t bytes,
             FunctionRef<bool(std::size_t begin, std::size_t end)> work) const;

  /// Makes a new `tensor` what the plain path would make of `elements` in a dense `layout`, in
  /// `into` where that fits and does not overlap `source`. It has any parameters that `elements`
  /// lists. Bits that no element will be written to are zero, and all the rest is for the caller.
  bool place(Tensor& tensor, const Elements& elements, const Layout& layout, const Tensor& source,
             Budget& budget) const;
};

}  // namespace hurray::kernels
