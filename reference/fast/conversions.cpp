// The public conversions: a fast path where one applies, and otherwise the plain path.
#include <algorithm>
#include <utility>

#include "core/copy.hpp"
#include "fast/fast.hpp"
#include "hurray/tensor/relayout.hpp"
#include "tensor/plain.hpp"

namespace hurray {
namespace {

using kernels::Execution;
using Destination = std::optional<std::span<const Buffer>>;

// Null for the plain path.
Result<const kernels::Simd*> simd_for(CodePath path) {
  for (const kernels::Simd* simd : kernels::available_simd()) {
    if (path == CodePath::Fastest || path == simd->path) return simd;
  }
  HURRAY_EXPECT(path == CodePath::Fastest || path == CodePath::Plain, Unsupported, "the code path",
                "one that this build and this processor have", name(path));
  return nullptr;
}

Status check_destination(std::span<const Buffer> buffers) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    HURRAY_EXPECT(buffers[i].is_writable(), InvalidArgument, indexed("buffers", i),
                  "host memory that may be written",
                  buffers[i].is_host() ? "read-only" : "on a device");
    for (std::size_t j = 0; j < i; ++j) {
      HURRAY_EXPECT(!kernels::overlap(buffers[i], buffers[j]), InvalidArgument,
                    indexed("buffers", i), "memory of its own",
                    cat("overlapping ", indexed("buffers", j)));
    }
  }
  return {};
}

// Copies whatever is not in `buffers` yet.
Status settle_in(std::span<const Buffer> buffers, Tensor& result) {
  HURRAY_EXPECT(!std::holds_alternative<Composite>(result.descriptor.layout), Unsupported,
                "the target layout", "one with buffers of its own", "a composite");
  HURRAY_EXPECT(buffers.size() == result.buffers.size(), BufferMismatch, "the number of buffers",
                result.buffers.size(), buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const ByteSpan made = result.buffers[i].bytes();
    HURRAY_EXPECT(buffers[i].size() >= made.size(), BufferTooSmall,
                  cat("the size of ", indexed("buffers", i)), cat("at least ", made.size()),
                  buffers[i].size());
    if (made.data() == buffers[i].address()) continue;
    copy_bytes(made, buffers[i].writable_bytes().data());
    HURRAY_ASSIGN(result.buffers[i], buffers[i].slice(0, made.size()));
  }
  return {};
}

Result<Tensor> convert(Destination into, const ViewOptions& options,
                       FunctionRef<std::optional<Tensor>(const Execution&)> fast,
                       FunctionRef<Result<Tensor>()> plain) {
  HURRAY_ASSIGN(const kernels::Simd* simd, simd_for(options.path));
  if (into) HURRAY_TRY(check_destination(*into));
  std::optional<Tensor> result =
      simd != nullptr ? fast({*simd, options, into.value_or(std::span<const Buffer>())})
                      : std::nullopt;
  if (!result) {
    HURRAY_ASSIGN(result, plain());
  }
  if (into) HURRAY_TRY(settle_in(*into, *result));
  return std::move(*result);
}

Result<Tensor> quantize_to(Destination into, const Tensor& tensor, const QuantizeSpec& spec,
                           const ViewOptions& options) {
  return convert(
      into, options, [&](const Execution& how) { return fast_quantize(tensor, spec, how); },
      [&] { return plain_quantize(tensor, spec, options); });
}

Result<Tensor> dequantize_to(Destination into, const Tensor& tensor, ElementType type,
                             const Layout& layout, const ViewOptions& options) {
  return convert(
      into, options,
      [&](const Execution& how) { return fast_dequantize(tensor, type, layout, how); },
      [&] { return plain_dequantize(tensor, type, layout, options); });
}

Result<Tensor> relayout_to(Destination into, const Tensor& tensor, const Layout& target,
                           const ViewOptions& options) {
  return convert(
      into, options, [&](const Execution& how) { return fast_relayout(tensor, target, how); },
      [&] { return plain_relayout(tensor, target, options); });
}

}  // namespace

Result<Tensor> quantize(const Tensor& tensor, const QuantizeSpec& spec,
                        const ViewOptions& options) {
  return quantize_to(std::nullopt, tensor, spec, options);
}

Result<Tensor> quantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const QuantizeSpec& spec, const ViewOptions& options) {
  return quantize_to(buffers, tensor, spec, options);
}

Result<Tensor> dequantize(const Tensor& tensor, ElementType type, const Layout& layout,
                          const ViewOptions& options) {
  return dequantize_to(std::nullopt, tensor, type, layout, options);
}

Result<Tensor> dequantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                               ElementType type, const Layout& layout, const ViewOptions& options) {
  return dequantize_to(buffers, tensor, type, layout, options);
}

Result<Tensor> relayout(const Tensor& tensor, const Layout& target, const ViewOptions& options) {
  return relayout_to(std::nullopt, tensor, target, options);
}

Result<Tensor> relayout_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const Layout& target, const ViewOptions& options) {
  return relayout_to(buffers, tensor, target, options);
}

}  // namespace hurray
