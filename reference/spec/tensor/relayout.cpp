#include "hurray/tensor/relayout.hpp"

#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/plain.hpp"

namespace hurray {
namespace {

Result<Tensor> as_composite(const Tensor& tensor, const Composite& target,
                            const ViewOptions& options) {
  HURRAY_EXPECT(target.is_spatial(), Unsupported, "the target's composition_rule",
                "partition or overlay, which have elements", name(target.rule));
  const Descriptor& like = tensor.descriptor;
  const ElementType type = like.quantization ? ElementType::Float32 : like.type;
  Tensor head;
  if (target.rule == CompositionRule::Partition) {
    HURRAY_ASSIGN(std::vector<Tensor> slabs, split(tensor, 0, target.member_count, options));
    HURRAY_ASSIGN(head, make_partition(type, std::move(slabs)));
  } else {
    HURRAY_ASSIGN(Tensor base, plain_relayout(tensor, RowMajor{}, options));
    HURRAY_ASSIGN(head, make_overlay(type, target.combine_op, std::move(base), {}));
  }
  head.descriptor.shard = like.shard;
  return head;
}

}  // namespace

Result<Tensor> plain_relayout(const Tensor& tensor, const Layout& target,
                              const ViewOptions& options) {
  if (const auto* head = std::get_if<Composite>(&target))
    return as_composite(tensor, *head, options);
  Budget budget(options);
  HURRAY_ASSIGN(const SourcePtr source, open_for_visiting(tensor, options, budget));
  const Descriptor& like = tensor.descriptor;
  HURRAY_ASSIGN(auto quantization,
                gather_parameters(*source, Index(like.rank()), like.shape, budget));
  HURRAY_ASSIGN(const auto lengths, sequences_of(*source, options));
  const auto for_each = [&](ElementVisitor visit) { return source->for_each(visit); };
  return materialize({like, std::move(quantization), source->is_complete(), for_each}, target,
                     lengths, budget);
}

// A composite is cut from a row-major tensor; every other layout is written directly.
Result<Tensor> write_as(const Elements& elements, const Layout& layout, const View::Source& source,
                        const ViewOptions& options, Budget& budget) {
  if (!std::holds_alternative<Composite>(layout)) {
    HURRAY_ASSIGN(const auto lengths, sequences_of(source, options));
    return materialize(elements, layout, lengths, budget);
  }
  HURRAY_ASSIGN(const Tensor whole, materialize(elements, RowMajor{}, {}, budget));
  return plain_relayout(whole, layout, {.memory_limit = budget.left()});
}

Result<Tensor> from_values(ElementType type, const Shape& shape, std::span<const Number> values) {
  HURRAY_ASSIGN(const std::uint64_t count, element_count(shape));
  HURRAY_EXPECT(values.size() == count, InvalidArgument, "the number of values", count,
                values.size());
  HURRAY_ASSIGN(Descriptor descriptor, DescriptorBuilder(type, shape).build());
  HURRAY_ASSIGN(Tensor tensor, allocate_tensor(std::move(descriptor)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    HURRAY_TRY(poll_stop());
    const Result<ElementBits> bits = encode_element(type, values[i]);
    if (!bits) return bits.error().within(indexed("values", i));
    store_element(tensor.buffers[0].writable_bytes().data(), static_cast<std::int64_t>(i),
                  find_info(type)->bits, *bits);
  }
  return tensor;
}

}  // namespace hurray
