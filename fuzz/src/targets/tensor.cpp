// Any tensor: what validates is read in bounds, every way to read it agrees, and copies, views and
// shards keep its elements, on every code path.
#include <numeric>
#include <ranges>

#include "elements.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/slice.hpp"
#include "hurray/tensor/statistics.hpp"

namespace hurray::fuzz {
namespace {

using Elements = std::vector<ElementBits>;

// The corners, which a tensor of any size can afford.
void read_corners(const View& view) {
  if (is_empty(view.shape())) return;
  Index corner(view.shape().size());
  for (std::size_t k = 0; k < corner.size(); ++k) {
    corner[k] = view.shape()[k] - 1;
    static_cast<void>(view.value(corner));
    HURRAY_PROPERTY(!view.parameters(corner) || view.descriptor().quantization);
  }
  HURRAY_PROPERTY(corner.empty() || (!view.bits(view.shape()) && !view.value(view.shape()) &&
                                     !view.parameters(view.shape())));
}

void read_pages(const Tensor& tensor, Mode mode) {
  const Result<PagedView> view = PagedView::open(tensor, mode);
  const Shape& shape = tensor.descriptor.shape;
  if (!view || shape[1] == 0 || shape[2] == 0) return;
  HURRAY_PROPERTY(!view->value(view->sequences(), {0, 0, 0}));
  for (std::uint32_t s = 0; s < std::min(view->sequences(), 8U); ++s) {
    const std::uint64_t capacity = view->capacity(s);
    HURRAY_PROPERTY(!view->bits(s, {capacity, 0, 0}));
    if (capacity == 0) continue;
    const Index last = {capacity - 1, shape[1] - 1, shape[2] - 1};
    HURRAY_PROPERTY(view->bits(s, last).ok());
    static_cast<void>(view->value(s, last));
  }
}

void check_access(const View& view, const Elements& elements) {
  std::size_t position = 0;
  HURRAY_PROPERTY(for_each_index(view.shape(), [&](const Index& index) {
                    HURRAY_PROPERTY(*view.bits(index) == elements.at(position++));
                    return Status{};
                  }).ok());
  std::vector<bool> seen(elements.size());
  HURRAY_PROPERTY(view.for_each_stored([&](const Index& index, ElementRef element) {
                        const std::size_t at = row_major_position(view.shape(), index);
                        HURRAY_PROPERTY(!seen.at(at));
                        HURRAY_PROPERTY(load_element(element, view.width()) == elements[at]);
                        seen[at] = true;
                        return Status{};
                      })
                      .ok());
  for (std::size_t at = 0; at < elements.size(); ++at) {
    HURRAY_PROPERTY(seen[at] || (!view.is_complete() && elements[at] == ElementBits{}));
  }
}

// Reversing the axes twice, and every index twice, gives the tensor back.
void check_views(const Tensor& tensor, const Elements& elements) {
  std::vector<std::uint32_t> axes(tensor.descriptor.rank());
  std::iota(axes.rbegin(), axes.rend(), 0U);
  std::vector<Range> ranges;
  for (const std::uint64_t extent : tensor.descriptor.shape) {
    ranges.push_back({extent == 0 ? 0 : extent - 1, extent, -1});
  }
  const Result<Tensor> turned = transpose(tensor, axes);
  const Result<Tensor> back = turned ? transpose(*turned, axes) : turned;
  HURRAY_PROPERTY(!back || *read_elements(*back) == elements);
  const Result<Tensor> mirrored = slice(tensor, ranges);
  HURRAY_PROPERTY(!mirrored ||
                  std::ranges::equal(*read_elements(*mirrored), elements | std::views::reverse));
}

void check_copies(const Tensor& tensor, const Elements& elements, const ViewOptions& options,
                  Settings& settings) {
  const Layout layout = target_layout(settings, tensor.descriptor.rank());
  // A quantized element that is not stored has no code of its own: the other target has those.
  const bool comparable = !tensor.descriptor.quantization;
  if (const Result<Tensor> copy = checked_relayout(tensor, layout, options)) {
    HURRAY_PROPERTY(validate(*copy, Depth::View).ok());
    // A paged copy keeps the source's sequences, whose lengths its own pages may not show.
    const bool paged = addressing(layout) == Addressing::Indirect;
    const auto copied = read_elements(*copy, paged ? options : ViewOptions{options.mode});
    HURRAY_PROPERTY(copied ? !comparable || *copied == elements : paged);
  }
  const std::uint32_t axis = settings.below(3);
  if (const auto shards = split(tensor, axis, 1 + settings.below(4), options)) {
    const Result<Tensor> whole = reassemble(*shards);
    HURRAY_PROPERTY(!whole || !comparable || *read_elements(*whole) == elements);
    const Result<Tensor> parts = make_partition(tensor.descriptor.type, *shards);
    HURRAY_PROPERTY(!parts || !comparable || *read_elements(*parts, {options.mode}) == elements);
  }
}

void exercise_tensor(const Tensor& tensor, Settings settings) {
  const ViewOptions options = view_options(settings, tensor);
  const Result<View> view = View::open(tensor, options);
  if (view) read_corners(*view);
  read_pages(tensor, options.mode);
  if (!is_small(tensor)) return;

  const Status valid = validate(tensor, Depth::Full);
  HURRAY_PROPERTY(!valid || validate(tensor, Depth::View));
  HURRAY_PROPERTY(!writer_faults(tensor).empty() || valid || is_uninterpretable(valid.error()));
  const Result<Elements> elements = read_elements(tensor, options);
  if (const Result<Statistics> statistics = compute_statistics(tensor, options)) {
    Tensor described = tensor;
    described.descriptor.statistics = *statistics;
    HURRAY_PROPERTY(check_statistics(described, options).ok());
  }
  if (!view || !elements || !valid) return;
  check_access(*view, *elements);
  check_views(tensor, *elements);
  check_copies(tensor, *elements, options, settings);
}

}  // namespace

void fuzz_tensor(Settings settings, ByteSpan input) {
  const std::vector<Tensor> tensors = leading_tensors(input);
  for (const Tensor& tensor : tensors) exercise_tensor(tensor, settings);
  static_cast<void>(reassemble(tensors, {.memory_limit = kMemoryLimit}));
  if (tensors.empty()) return;
  const Result<Tensor> overlay = make_overlay(tensors[0].descriptor.type,
                                              settings.one_of({CombineOp::Add, CombineOp::Replace}),
                                              tensors[0], {tensors.begin() + 1, tensors.end()});
  if (overlay && tensors.size() > 1) exercise_tensor(*overlay, settings);
}

}  // namespace hurray::fuzz
