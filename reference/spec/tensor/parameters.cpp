// Taking quantization parameters out of a tensor, by logical index.
#include "quant/moved.hpp"
#include "tensor/materialize.hpp"

namespace hurray {

Status for_each_group(const Grouping& groups, const Shape& shape,
                      FunctionRef<Status(const Index&)> visit) {
  if (groups.by == Grouping::By::Tensor) return visit(Index(shape.size()));
  const bool blocks = groups.by == Grouping::By::Block;
  const std::uint64_t step = blocks ? groups.block_size : 1;
  Shape counts = blocks ? shape : Shape(shape.size(), 1);
  counts[groups.axis] = ceil_div(shape[groups.axis], step);
  return for_each_index(counts, [&](Index first) {
    first[groups.axis] *= step;
    return visit(first);
  });
}

Result<std::optional<LogicalQuantization>> gather_parameters(const View::Source& source,
                                                             const Index& origin,
                                                             const Shape& shape, Budget& budget) {
  const Descriptor& descriptor = source.data().descriptor();
  if (descriptor.scheme() == nullptr) return std::nullopt;
  LogicalQuantization logical{with_buffers(*descriptor.scheme(), 1, 2)};
  if (const auto* slots = std::get_if<PerBlockAffine>(descriptor.scheme());
      slots != nullptr && std::holds_alternative<BlockPaged>(descriptor.layout)) {
    logical.slot_scale_type = slots->scale_type;
    logical.scheme = with_buffers(PerChannelAffine{0, 1, slots->zero_point_buffer_index}, 1, 2);
  }

  const Grouping groups = grouping(logical.scheme);
  HURRAY_ASSIGN(const std::size_t count, budget.spend_on(groups.count(shape), sizeof(Parameters)));
  logical.parameters.resize(count);
  HURRAY_TRY(for_each_group(groups, shape, [&](const Index& first) {
    Index index = first;
    for (std::size_t k = 0; k < index.size(); ++k) index[k] += origin[k];
    logical.parameters[static_cast<std::size_t>(groups.entry(shape, first))] =
        source.data().parameters(source.parameter_entry(index));
    return Status{};
  }));
  return logical;
}

}  // namespace hurray
