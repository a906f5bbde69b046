// What every fast conversion needs: its inner loops, its threads and its result's memory.
#pragma once

#include <optional>
#include <span>

#include "fast/simd.hpp"
#include "hurray/tensor/view.hpp"
#include "tensor/materialize.hpp"

namespace hurray::kernels {

struct Execution {
  const Simd& simd;
  const ViewOptions& options;

  /// The caller's buffers for the result, if any.
  std::span<const Buffer> into = {};

  /// A result of this size would only push its input out of the cache.
  std::uint64_t stream_bytes = std::uint64_t{16} << 20;

  /// Less work than this does not pay for starting a thread.
  std::uint64_t thread_bytes = std::uint64_t{2} << 20;

  /// How much dequantizing and relayout hand to an inner loop. The first is a multiple of kStep.
  std::size_t codes_at_once = 8 * kPiece;
  std::size_t box_bytes = std::size_t{256} << 10;

  /// Shares [0, count) out among threads and waits for them all. The whole job moves `bytes`. False
  /// if `work` was false for any part, or the caller was asked to stop.
  bool share(std::size_t count, std::uint64_t bytes,
             FunctionRef<bool(std::size_t begin, std::size_t end)> work) const;

  /// Makes a new `tensor` what the plain path would make of `like` and any `scheme` in a dense
  /// `layout`, in `into` where that fits and does not overlap `source`. Bits that belong to no
  /// element are zero, and all the rest is for the caller to write.
  bool place(Tensor& tensor, const Descriptor& like, const Quantization* scheme,
             const Layout& layout, const Tensor& source, Budget& budget) const;
};

}  // namespace hurray::kernels
