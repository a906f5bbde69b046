#include "fast/fast.hpp"
#include "fast/moves.hpp"
#include "fast/spans.hpp"
#include "hurray/core/stop.hpp"
#include "tensor/materialize.hpp"

namespace hurray::kernels {
namespace {

// The layouts are named one by one, so that a new one takes the plain path.
bool is_boxed(const Layout& layout) {
  using enum LayoutTag;
  const LayoutTag tag = layout_tag(layout);
  return tag == RowMajor || tag == ColumnMajor || tag == Strided || tag == Tiled;
}

bool is_curve(const Layout& layout) {
  return std::holds_alternative<Morton>(layout) || std::holds_alternative<Hilbert>(layout);
}

}  // namespace

std::ptrdiff_t Move::in_offset(const Index& index) const {
  ElementScratch unused{};
  return static_cast<std::ptrdiff_t>((*source.find(index, unused))->offset) *
         static_cast<std::ptrdiff_t>(size);
}

std::ptrdiff_t Move::out_offset(const Index& index) const {
  const std::int64_t offset = std::visit(
      [&]<typename L>(const L& layout) -> std::int64_t {
        if constexpr (DenseLayout<L>) return layout.offset(shape(), index);
        return 0;
      },
      target.descriptor.layout);
  return static_cast<std::ptrdiff_t>(offset) * static_cast<std::ptrdiff_t>(size);
}

std::optional<Tensor> fast_relayout(const Tensor& tensor, const Layout& target,
                                    const Execution& execution) {
  const Descriptor& like = tensor.descriptor;
  const bool readable = is_boxed(like.layout) || is_curve(like.layout) ||
                        std::holds_alternative<BlockPaged>(like.layout);
  const bool writable = is_boxed(target) || is_curve(target);
  if (!readable || !writable || like.shape.empty() || is_empty(like.shape)) return std::nullopt;
  Budget budget(execution.options);
  const Result<SourcePtr> opened = open_for_visiting(tensor, execution.options, budget);
  if (!opened || (*opened)->data().width() % 8 != 0) return std::nullopt;
  const View::Source& source = **opened;

  auto logical = gather_parameters(source, Index(like.rank()), like.shape, budget);
  if (!logical) return std::nullopt;
  const Quantization* scheme = *logical ? &(*logical)->scheme : nullptr;
  Tensor result;
  if (!execution.place(result, like, scheme, target, tensor, budget)) return std::nullopt;

  const Move move{execution, source, result, source.data().width() / 8};
  const Layout& layout = result.descriptor.layout;
  const bool moved = is_curve(like.layout) ? is_row_major(layout, like.shape) && move_curve(move)
                     : is_curve(layout) ? is_row_major(like.layout, like.shape) && move_curve(move)
                                        : move_boxes(move);
  if (!moved) return std::nullopt;
  for (std::size_t entry = 0; *logical && entry < (*logical)->parameters.size(); ++entry) {
    if (!poll_stop()) return std::nullopt;
    store_parameters(result, entry, (*logical)->parameters[entry]);
  }
  return result;
}

}  // namespace hurray::kernels
