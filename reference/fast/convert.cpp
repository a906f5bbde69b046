// convert(), relayout() and read_box().
#include "fast/fast.hpp"
#include "fast/sparse.hpp"
#include "fast/values.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "os/huge_pages.hpp"

namespace hurray::kernels {
namespace {

// Unless a layout is paged, the parameters keep their order. The scales go by way of float32, which
// leaves those that the plain path would change to it.
bool copy_parameters(const Execution& execution, const View::Source& source, const Tensor& result) {
  const Descriptor& descriptor = result.descriptor;
  const std::optional<ParameterArrays> arrays = parameter_arrays(*descriptor.scheme());
  if (!arrays) return true;
  const Shape count{*parameter_count(descriptor, *descriptor.scheme())};
  const ScaleArrays stored = scales_of(source, whole_box(descriptor.shape));
  Input scales{packed_array(stored.scales.memory, count)};
  scales.steps = parameter_steps(execution.simd, stored.scale_type);
  add_conversion(scales.steps, execution.simd, ElementType::Float32, stored.scale_type);
  const auto copy = [&](const Input& input, std::uint32_t buffer) {
    const Memory out(result.buffers[buffer].address(), input.elements.memory.width);
    return transfer(execution, count, input, packed_array(out, count));
  };
  return copy(scales, arrays->scale_buffer) &&
         (!arrays->zero_point_buffer ||
          copy({packed_array({stored.zero_points, 32}, count)}, *arrays->zero_point_buffer));
}

// The scheme of a copy in `layout`, with its parameters unless copy_parameters() will do.
bool keep_quantization(Elements& elements, const View::Source& source, const Layout& layout,
                       Budget& budget) {
  const Descriptor& like = source.data().descriptor();
  if (addressing(like.layout) != Addressing::Indirect &&
      addressing(layout) != Addressing::Indirect) {
    elements.quantization = LogicalQuantization{*like.scheme()};
    return budget.spend_on(like.grouping().count(like.shape), sizeof(Parameters)).ok();
  }
  auto gathered = gather_parameters(source, Index(like.rank()), like.shape, budget);
  if (gathered) elements.quantization = std::move(*gathered);
  return gathered.ok();
}

// Has the plain path lay out the pages, with no elements in them yet.
std::optional<Array> place_pages(Tensor& result, Elements elements, const Layout& layout,
                                 const View::Source& source, const ViewOptions& options,
                                 Budget& budget) {
  if (!elements.complete && !elements.like.statistics) {
    // Or it would fill in any zero codes, one by one. Only the statistics depend on this.
    if (!budget.work(elements.like.shape[0])) return std::nullopt;
    elements.complete = true;
  }
  Result<Tensor> pages = write_as(elements, layout, source, options, budget);
  if (!pages) return std::nullopt;
  result = std::move(*pages);
  const Result<SourcePtr> opened =
      open_source(result, {.sequence_lengths = *sequences_of(source, options)});
  if (!opened) return std::nullopt;
  return elements_of(**opened, whole_box(result.descriptor.shape));
}

// From a sparse `source` to the elements of `result`, which are zero bits so far.
bool fill_in(const Execution& execution, const View::Source& source, const Input& input,
             const Input* zeros, const Tensor& result, const Array& target, Budget& budget) {
  const Descriptor& like = source.data().descriptor();
  // Pages that nothing touches are best left unmapped.
  const MutableByteSpan memory = result.buffers[0].writable_bytes();
  if (zeros != nullptr || *layout_nnz(like.layout) >= memory.size() / 4096) {
    prefer_huge_pages(memory);
  }
  if (zeros != nullptr && !(budget.work(*element_count(like.shape)) &&
                            transfer(execution, like.shape, *zeros, target))) {
    return false;
  }
  return scatter_entries(execution, source, whole_box(like.shape), input, target, like.shape);
}

// The `elements` that `input` gives from `source`, in `layout`. `tensor` must not be written to.
std::optional<Tensor> lay_out(const Execution& execution, const Tensor& tensor,
                              const View::Source& source, const Input& input,
                              const Elements& elements, const Layout& layout, Budget& budget) {
  const Addressing to = addressing(layout);
  const bool meets_sparse = !source.is_complete() || to == Addressing::Sparse;
  ZeroCodes zeros;
  if (elements.quantization && meets_sparse && !zeros.find(source)) return std::nullopt;

  std::optional<Tensor> result(std::in_place);
  if (to == Addressing::Sparse) {
    result = write_entries(execution, source, input, zeros.cells(), elements, layout, budget);
  } else {
    std::optional<Array> target;
    if (to == Addressing::Indirect) {
      target = place_pages(*result, elements, layout, source, execution.options, budget);
    } else if (to == Addressing::Dense &&
               execution.place(*result, elements, layout, tensor, budget)) {
      target = elements_of(*result);
    }
    if (!target || !(source.is_complete() ? transfer(execution, elements.like.shape, input, *target)
                                          : fill_in(execution, source, input, zeros.cells(),
                                                    *result, *target, budget))) {
      result.reset();
    }
  }
  const bool lacks_parameters = elements.quantization && elements.quantization->parameters.empty();
  if (result && lacks_parameters && !copy_parameters(execution, source, *result)) result.reset();
  return result;
}

}  // namespace

std::optional<Tensor> fast_convert(const Tensor& tensor, std::optional<ElementType> type,
                                   const Layout& layout, const Execution& execution) {
  const Descriptor& like = tensor.descriptor;
  if (addressing(like.layout) == Addressing::Virtual || addressing(layout) == Addressing::Virtual ||
      is_empty(like.shape)) {
    return std::nullopt;
  }
  Budget budget(execution.options);
  const Result<SourcePtr> opened = open_for_visiting(tensor, execution.options, budget);
  if (!opened) return std::nullopt;
  const View::Source& source = **opened;
  const std::optional<Input> input = input_of(execution.simd, source, whole_box(like.shape), type);
  if (!input) return std::nullopt;

  Elements elements{type ? retyped(like, *type) : like, {}, source.is_complete(), kNoElements};
  if (!type && like.quantization && !keep_quantization(elements, source, layout, budget)) {
    return std::nullopt;
  }
  return lay_out(execution, tensor, source, *input, elements, layout, budget);
}

std::optional<Tensor> lay_out_codes(const Execution& execution, const Tensor& tensor,
                                    const Tensor& codes, const Layout& layout,
                                    ElementType slot_scale_type, Budget& budget) {
  const Result<SourcePtr> opened = open_source(codes, execution.options);
  if (!opened) return std::nullopt;
  const View::Source& source = **opened;
  Elements elements{codes.descriptor, {}, source.is_complete(), kNoElements};
  if (!keep_quantization(elements, source, layout, budget)) return std::nullopt;
  elements.quantization->slot_scale_type = slot_scale_type;
  const Input input{*elements_of(source, whole_box(codes.descriptor.shape))};
  return lay_out(execution, tensor, source, input, elements, layout, budget);
}

bool fast_read_box(const View::Source& source, const BoxToRead& box, const Execution& execution) {
  if (box.out.empty()) return false;
  const std::optional<Input> input = input_of(execution.simd, source, box.ranges, box.type);
  if (!input) return false;
  const Array target = packed_array({box.out.data(), box.width}, box.shape);
  if (source.is_complete()) {
    // Only the last group of three bytes can have bits of no element.
    std::ranges::fill(box.out.last(std::min<std::size_t>(box.out.size(), 3)), std::uint8_t{0});
    return transfer(execution, box.shape, *input, target);
  }
  const auto repeats = [](const Range& range) { return range.step == 0 && range.count > 1; };
  if (std::ranges::any_of(box.ranges, repeats)) return false;
  std::ranges::fill(box.out, std::uint8_t{0});
  return scatter_entries(execution, source, box.ranges, *input, target, box.shape);
}

}  // namespace hurray::kernels
