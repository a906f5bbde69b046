// Partitions and overlays: each member goes through the pipeline into its own box of the result.
#include "fast/composites.hpp"

#include <algorithm>

#include "core/elements.hpp"
#include "fast/sparse.hpp"
#include "fast/values.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/addressing.hpp"

namespace hurray::kernels {
namespace {

// A box of a tensor, and where its first element goes in the result.
struct Part {
  Index start;
  Shape shape;
  Index place;

  // What a member has of it, in the member's own indices.
  Part within(const Descriptor& member) const {
    Part part = *this;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      const std::uint64_t offset = member.shard->offset[k];
      const std::uint64_t first = std::max(start[k], offset);
      part.start[k] = first - offset;
      part.shape[k] = std::min(start[k] + shape[k], offset + member.shape[k]) - first;
      part.place[k] += first - start[k];
    }
    return part;
  }

  Box box_from(const Index& first) const {
    Box box;
    for (std::size_t k = 0; k < shape.size(); ++k) box.push_back({first[k], shape[k]});
    return box;
  }
};

struct Merger {
  const Execution& execution;
  ElementType head_type;
  const Descriptor& result;
  std::uint8_t* base;

  bool merge(const View::Source& source, const Part& part) const {
    const auto* head = std::get_if<Composite>(&source.data().descriptor().layout);
    if (head == nullptr) return send(source, part);
    const std::vector<const View::Source*> members = members_within(source, part.start, part.shape);
    const auto merge_member = [&](const View::Source* member) {
      return merge(*member, part.within(member->data().descriptor()));
    };
    if (head->rule == CompositionRule::Partition) return std::ranges::all_of(members, merge_member);

    Checked corrected = 0;
    for (const View::Source* member : std::span(members).subspan(1)) {
      const Descriptor& correction = member->data().descriptor();
      corrected =
          corrected + layout_nnz(correction.layout).value_or(*element_count(correction.shape));
    }
    // The plain path may list the corrected elements, and has the verdict if they are too many.
    if (!Budget(execution.options).spend_on(corrected, kBytesToList)) return false;
    if (head->combine_op == CombineOp::Replace || members.size() == 1) {
      return std::ranges::all_of(members, merge_member);
    }
    return part.shape == source.data().descriptor().shape && merge_member(members[0]) &&
           correct(source, part.place);
  }

  // A quantized member is rounded to the head's type first (ruling member-type).
  bool send(const View::Source& member, const Part& part) const {
    const Simd& simd = execution.simd;
    const Box box = part.box_from(part.start);
    std::optional<Input> input = input_of(simd, member, box, head_type);
    // Addressing a box of the result may take a table of each side, which few entries do not repay.
    const std::optional<Array> target = elements_of(
        result, base, member.is_complete() ? part.box_from(part.place) : whole_box(result.shape));
    if (!input || !target || !add_conversion(input->steps, simd, head_type, result.type))
      return false;
    return member.is_complete()
               ? transfer(execution, part.shape, *input, *target)
               : scatter_entries(execution, member, box, *input, *target, result.shape, part.place);
  }

  // The plain path merges the elements that an overlay's corrections store.
  bool correct(const View::Source& overlay, const Index& place) const {
    const std::uint32_t width = *element_width(result);
    const auto store = [&](Index index, ElementRef merged) -> Status {
      ElementScratch scratch{};
      HURRAY_ASSIGN(const auto element, converted(overlay, index, merged, result.type, scratch));
      for (std::size_t k = 0; k < index.size(); ++k) index[k] += place[k];
      copy_element(element, base, dense_offset(result.layout, result.shape, index), width);
      return {};
    };
    Budget budget(execution.options);
    return for_each_corrected(overlay, budget, store).ok();
  }
};

// The box of `source` that starts at `start`, into the dense `result` whose first element is at
// `base`. What no member stores is left as it is.
bool merge_into(const Execution& execution, const View::Source& source, const Index& start,
                const Descriptor& result, std::uint8_t* base) {
  const ElementType type = source.data().descriptor().type;
  const bool is_opaque = find_info(type) == nullptr || find_info(result.type) == nullptr;
  const bool lacks_zero = !source.is_complete() && result.type == ElementType::Float8E8M0;
  if (lacks_zero || (is_opaque && type != result.type)) return false;
  return Merger{execution, type, result, base}.merge(source,
                                                     {start, result.shape, Index(start.size())});
}

std::optional<Tensor> merged(const Execution& execution, const Tensor& tensor,
                             const View::Source& source, std::optional<ElementType> type,
                             const Layout& layout) {
  const Descriptor& like = tensor.descriptor;
  const Elements elements{
      type ? retyped(like, *type) : like, {}, source.is_complete(), kNoElements};
  Budget budget(execution.options);
  Tensor result;
  if (!execution.place(result, elements, layout, tensor, budget)) return std::nullopt;
  std::uint8_t* base = result.buffers[0].writable_bytes().data() + result.descriptor.byte_offset;
  if (!merge_into(execution, source, Index(like.rank()), result.descriptor, base))
    return std::nullopt;
  return result;
}

// Null unless the tensor is valid and has elements.
SourcePtr open_members(const Tensor& tensor, const ViewOptions& options) {
  Budget budget(options);
  const Result<SourcePtr> source = open_for_visiting(tensor, options, budget);
  return source && !is_empty(tensor.descriptor.shape) ? *source : nullptr;
}

// Gives `next` the merged tensor. Neither step has the caller's buffers, which may be the members'.
std::optional<Tensor> merge_first(
    const Tensor& tensor, const Execution& execution,
    FunctionRef<std::optional<Tensor>(const Tensor&, const Execution&)> next) {
  ViewOptions options = execution.options;
  const SourcePtr source = open_members(tensor, options);
  // An element that is not stored is not the same as a zero, to quantize or to list.
  if (!source || !source->is_complete()) return std::nullopt;
  const Execution aside = execution.with(options, {});
  const std::optional<Tensor> dense = merged(aside, tensor, *source, std::nullopt, RowMajor{});
  if (!dense) return std::nullopt;
  options.memory_limit -= dense->buffers[0].size();
  return next(*dense, aside);
}

}  // namespace

std::optional<Tensor> convert_composite(const Tensor& tensor, std::optional<ElementType> type,
                                        const Layout& layout, const Execution& execution) {
  if (addressing(layout) == Addressing::Dense) {
    const SourcePtr source = open_members(tensor, execution.options);
    return source ? merged(execution, tensor, *source, type, layout) : std::nullopt;
  }
  if (addressing(layout) == Addressing::Virtual) return std::nullopt;
  return merge_first(tensor, execution, [&](const Tensor& dense, const Execution& how) {
    return fast_convert(dense, type, layout, how);
  });
}

std::optional<Tensor> quantize_composite(const Tensor& tensor, const QuantizeSpec& spec,
                                         const Execution& execution) {
  return merge_first(tensor, execution, [&](const Tensor& dense, const Execution& how) {
    return fast_quantize(dense, spec, how);
  });
}

bool read_composite_box(const View::Source& source, const BoxToRead& box,
                        const Execution& execution) {
  Index start;
  for (const Range& range : box.ranges) {
    if (range.count == 0 || (range.step != 1 && range.count > 1)) return false;
    start.push_back(range.start);
  }
  std::ranges::fill(box.out, std::uint8_t{0});
  const Descriptor packed{.type = box.type,
                          .shape = box.shape,
                          .extension_type = source.data().descriptor().extension_type};
  return merge_into(execution, source, start, packed, box.out.data());
}

}  // namespace hurray::kernels
