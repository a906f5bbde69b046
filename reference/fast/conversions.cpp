// hurray::reference's public conversions: a fast path where one applies, or else the plain path.
#include <utility>

#include "fast/composites.hpp"
#include "fast/fast.hpp"
#include "hurray/core/stop.hpp"
#include "hurray/tensor/relayout.hpp"
#include "tensor/entry.hpp"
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
  HURRAY_TRY(require_portable(path));
  return nullptr;
}

bool is_composite(const Descriptor& descriptor) {
  return std::holds_alternative<Composite>(descriptor.layout);
}

Result<Tensor> run(Destination into, const ViewOptions& options,
                   FunctionRef<std::optional<Tensor>(const Execution&)> fast,
                   FunctionRef<Result<Tensor>()> plain) {
  const auto make = [&]() -> Result<Tensor> {
    HURRAY_ASSIGN(const kernels::Simd* simd, simd_for(options.path));
    if (simd != nullptr) {
      const Execution execution{*simd, options, into.value_or(std::span<const Buffer>())};
      if (std::optional<Tensor> result = fast(execution)) return std::move(*result);
    }
    HURRAY_TRY(poll_stop());  // A fast path also declines when it is stopped.
    return plain();
  };
  return into ? make_in(*into, make) : make();
}

Result<Tensor> quantize_to(Destination into, const Tensor& tensor, const QuantizeSpec& spec,
                           const ViewOptions& options) {
  const auto fast =
      is_composite(tensor.descriptor) ? kernels::quantize_composite : kernels::fast_quantize;
  return run(
      into, options, [&](const Execution& how) { return fast(tensor, spec, how); },
      [&] { return plain_quantize(tensor, spec, options); });
}

// With no type, relayout().
Result<Tensor> convert_to(Destination into, const Tensor& tensor, std::optional<ElementType> type,
                          const Layout& layout, const ViewOptions& options) {
  const auto fast =
      is_composite(tensor.descriptor) ? kernels::convert_composite : kernels::fast_convert;
  return run(
      into, options, [&](const Execution& how) { return fast(tensor, type, layout, how); },
      [&] {
        return type ? plain_convert(tensor, *type, layout, options)
                    : plain_relayout(tensor, layout, options);
      });
}

}  // namespace

std::vector<CodePath> fast_paths() {
  std::vector<CodePath> paths;
  for (const kernels::Simd* simd : kernels::available_simd()) paths.push_back(simd->path);
  return paths;
}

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
  HURRAY_TRY(check_dequantize(tensor, type));
  return convert_to(std::nullopt, tensor, type, layout, options);
}

Result<Tensor> dequantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                               ElementType type, const Layout& layout, const ViewOptions& options) {
  HURRAY_TRY(check_dequantize(tensor, type));
  return convert_to(buffers, tensor, type, layout, options);
}

Result<Tensor> relayout(const Tensor& tensor, const Layout& target, const ViewOptions& options) {
  return convert_to(std::nullopt, tensor, std::nullopt, target, options);
}

Result<Tensor> relayout_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const Layout& target, const ViewOptions& options) {
  return convert_to(buffers, tensor, std::nullopt, target, options);
}

Result<Tensor> convert(const Tensor& tensor, ElementType type, const Layout& layout,
                       const ViewOptions& options) {
  return convert_to(std::nullopt, tensor, type, layout, options);
}

Result<Tensor> convert_into(std::span<const Buffer> buffers, const Tensor& tensor, ElementType type,
                            const Layout& layout, const ViewOptions& options) {
  return convert_to(buffers, tensor, type, layout, options);
}

Status read_box(MutableByteSpan out, const View& view, const Box& box, ElementType type,
                const ViewOptions& options) {
  HURRAY_ASSIGN(const kernels::Simd* simd, simd_for(options.path));
  HURRAY_ASSIGN(const BoxToRead plan, plan_box(out, view.source(), box, type));
  const auto fast =
      is_composite(view.descriptor()) ? kernels::read_composite_box : kernels::fast_read_box;
  if (simd != nullptr && fast(view.source(), plan, {*simd, options})) return {};
  HURRAY_TRY(poll_stop());
  return plain_read_box(view.source(), plan);
}

Result<Statistics> compute_statistics(const Tensor& tensor, const ViewOptions& options) {
  HURRAY_ASSIGN(const kernels::Simd* simd, simd_for(options.path));
  const auto summarize = [&](const View::Source& source) -> Result<Summary> {
    if (simd != nullptr) {
      if (const auto summary = kernels::fast_summarize(source, {*simd, options})) return *summary;
    }
    return plain_summarize(source);
  };
  return statistics_by(summarize, tensor, options);
}

}  // namespace hurray
