// convert(), relayout() and read_box().
#include "fast/fast.hpp"
#include "fast/sparse.hpp"
#include "fast/values.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace hurray::kernels {
namespace {

// Between dense layouts the parameters keep their order. The scales go by way of float32, which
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
  if (addressing(like.layout) == Addressing::Dense && addressing(layout) == Addressing::Dense) {
    elements.quantization = LogicalQuantization{*like.scheme()};
    return budget.spend_on(like.grouping().count(like.shape), sizeof(Parameters)).ok();
  }
  auto gathered = gather_parameters(source, Index(like.rank()), like.shape, budget);
  if (gathered) elements.quantization = std::move(*gathered);
  return gathered.ok();
}

// Has the plain path lay out the pages, with no elements in them yet.
std::optional<Array> place_pages(Tensor& result, const Elements& elements, const Layout& layout,
                                 const View::Source& source, const ViewOptions& options,
                                 Budget& budget) {
  Result<Tensor> pages = write_as(elements, layout, source, options, budget);
  if (!pages) return std::nullopt;
  result = std::move(*pages);
  const Result<SourcePtr> opened =
      open_source(result, {.sequence_lengths = *sequences_of(source, options)});
  if (!opened) return std::nullopt;
  return elements_of(**opened, whole_box(result.descriptor.shape));
}

}  // namespace

std::optional<Tensor> fast_convert(const Tensor& tensor, std::optional<ElementType> type,
                                   const Layout& layout, const Execution& execution) {
  const Descriptor& like = tensor.descriptor;
  const Addressing from = addressing(like.layout);
  const Addressing to = addressing(layout);
  if (from == Addressing::Virtual || to == Addressing::Virtual || is_empty(like.shape)) {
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
  if ((from == Addressing::Sparse || to == Addressing::Sparse) && !zero_bits_mean_zero(elements)) {
    return std::nullopt;
  }
  if (to == Addressing::Sparse) {
    return write_entries(execution, source, *input, elements, layout, budget);
  }

  std::optional<Tensor> result(std::in_place);
  std::optional<Array> target;
  if (to == Addressing::Indirect) {
    target = place_pages(*result, elements, layout, source, execution.options, budget);
  } else if (to == Addressing::Dense &&
             execution.place(*result, elements, layout, tensor, budget)) {
    target = elements_of(*result);
  }
  const bool lacks_parameters = elements.quantization && elements.quantization->parameters.empty();
  if (!target || (lacks_parameters && !copy_parameters(execution, source, *result)) ||
      !(from == Addressing::Sparse ? scatter_entries(execution, source, *input, *result, *target)
                                   : transfer(execution, like.shape, *input, *target))) {
    result.reset();
  }
  return result;
}

bool fast_read_box(const View::Source& source, const BoxToRead& box, const Execution& execution) {
  if (box.out.empty() || !source.is_complete()) return false;
  const std::optional<Input> input = input_of(execution.simd, source, box.ranges, box.type);
  if (!input) return false;
  // Only the last group of three bytes can have bits of no element.
  std::ranges::fill(box.out.last(std::min<std::size_t>(box.out.size(), 3)), std::uint8_t{0});
  return transfer(execution, box.shape, *input,
                  packed_array({box.out.data(), box.width}, box.shape));
}

}  // namespace hurray::kernels
