// hurray::spec's public conversions, which always take the plain path. hurray::reference has
// fast/conversions.cpp in place of this file. Nothing in spec/ calls either.
#include "hurray/tensor/relayout.hpp"
#include "tensor/entry.hpp"
#include "tensor/plain.hpp"
#include "tensor/summary.hpp"

namespace hurray {

std::vector<CodePath> fast_paths() { return {}; }

Result<Tensor> quantize(const Tensor& tensor, const QuantizeSpec& spec,
                        const ViewOptions& options) {
  HURRAY_TRY(require_portable(options.path));
  return plain_quantize(tensor, spec, options);
}

Result<Tensor> dequantize(const Tensor& tensor, ElementType type, const Layout& layout,
                          const ViewOptions& options) {
  HURRAY_TRY(check_dequantize(tensor, type));
  return convert(tensor, type, layout, options);
}

Result<Tensor> convert(const Tensor& tensor, ElementType type, const Layout& layout,
                       const ViewOptions& options) {
  HURRAY_TRY(require_portable(options.path));
  return plain_convert(tensor, type, layout, options);
}

Result<Tensor> relayout(const Tensor& tensor, const Layout& target, const ViewOptions& options) {
  HURRAY_TRY(require_portable(options.path));
  return plain_relayout(tensor, target, options);
}

Result<Tensor> quantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const QuantizeSpec& spec, const ViewOptions& options) {
  return make_in(buffers, [&] { return quantize(tensor, spec, options); });
}

Result<Tensor> dequantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                               ElementType type, const Layout& layout, const ViewOptions& options) {
  return make_in(buffers, [&] { return dequantize(tensor, type, layout, options); });
}

Result<Tensor> relayout_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const Layout& target, const ViewOptions& options) {
  return make_in(buffers, [&] { return relayout(tensor, target, options); });
}

Result<Tensor> convert_into(std::span<const Buffer> buffers, const Tensor& tensor, ElementType type,
                            const Layout& layout, const ViewOptions& options) {
  return make_in(buffers, [&] { return convert(tensor, type, layout, options); });
}

Status read_box(MutableByteSpan out, const View& view, const Box& box, ElementType type,
                const ViewOptions& options) {
  HURRAY_TRY(require_portable(options.path));
  HURRAY_ASSIGN(const BoxToRead plan, plan_box(out, view.source(), box, type));
  return plain_read_box(view.source(), plan);
}

Result<Statistics> compute_statistics(const Tensor& tensor, const ViewOptions& options) {
  HURRAY_TRY(require_portable(options.path));
  return statistics_by(&plain_summarize, tensor, options);
}

}  // namespace hurray
