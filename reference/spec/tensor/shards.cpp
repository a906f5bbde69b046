// split() and reassemble(): the parts of hurray/tensor/slice.hpp that copy.
#include <algorithm>
#include <utility>

#include "hurray/tensor/slice.hpp"
#include "quant/moved.hpp"
#include "tensor/boxes.hpp"
#include "tensor/materialize.hpp"

namespace hurray {
namespace {

Descriptor type_and_shape(const Descriptor& like, Shape shape) {
  return {.type = like.type, .shape = std::move(shape), .extension_type = like.extension_type};
}

Result<Tensor> copy_box(const View::Source& source, const Index& origin, const Shape& shape,
                        Budget& budget) {
  const Descriptor& parent = source.data().descriptor();
  Descriptor box = type_and_shape(parent, shape);
  box.shard = Shard{parent.shape, origin};
  HURRAY_TRY(budget.spend(sizeof(Tensor)));
  HURRAY_ASSIGN(auto quantization, gather_parameters(source, origin, shape, budget));
  const auto for_each = [&](ElementVisitor visit) {
    return for_each_index(shape, [&](const Index& index) -> Status {
      ElementScratch scratch{};
      HURRAY_ASSIGN(const auto element, source.find(to_parent(box, index), scratch));
      return element ? visit(index, *element) : Status{};
    });
  };
  return materialize({box, std::move(quantization), source.is_complete(), for_each}, RowMajor{}, {},
                     budget);
}

// A lookup in an overlay asks every member whose box holds the index, which may be all of them.
Result<SourcePtr> merged_once(const View::Source& composite, Budget& budget) {
  const Descriptor& head = composite.data().descriptor();
  const auto for_each = [&](ElementVisitor visit) { return composite.for_each(visit); };
  const Elements elements{type_and_shape(head, head.shape), {}, composite.is_complete(), for_each};
  HURRAY_ASSIGN(const Tensor merged, materialize(elements, RowMajor{}, {}, budget));
  return open_source(merged, {});
}

Status check_alike(const Descriptor& first, const Descriptor& shard) {
  HURRAY_EXPECT(shard.shard.has_value(), InvalidShard, "its shard section", "one", "missing");
  HURRAY_EXPECT(shard.shard->parent_shape == first.shard->parent_shape, InvalidShard,
                "parent_shape", first.shard->parent_shape, shard.shard->parent_shape);
  HURRAY_EXPECT(shard.type == first.type && shard.extension_type == first.extension_type,
                InvalidShard, "type_tag", name(first.type), name(shard.type));
  const auto scheme = [](const Descriptor& d) {
    return d.scheme() != nullptr ? std::optional(with_buffers(*d.scheme(), 1, 2)) : std::nullopt;
  };
  HURRAY_EXPECT(scheme(shard) == scheme(first), InvalidShard, "its quantization",
                "the first shard's", "different");
  return {};
}

// The parent's parameters, from those of its shards.
Result<LogicalQuantization> merge_parameters(const Quantization& scheme, const Shape& shape,
                                             std::span<const SourcePtr> sources, Budget& budget) {
  const Grouping groups = grouping(scheme);
  HURRAY_ASSIGN(const std::size_t count,
                budget.spend_on(groups.count(shape), sizeof(Parameters) + 1));
  LogicalQuantization merged{with_buffers(scheme, 1, 2)};
  merged.parameters.resize(count);
  std::vector<bool> seen(merged.parameters.size());
  for (const SourcePtr& source : sources) {
    const Descriptor& shard = source->data().descriptor();
    HURRAY_EXPECT(groups.by != Grouping::By::Block ||
                      shard.shard->offset[groups.axis] % groups.block_size == 0,
                  InvalidShard, indexed("shard_offset", groups.axis),
                  cat("a multiple of block_size, ", groups.block_size),
                  shard.shard->offset[groups.axis]);
    HURRAY_TRY(for_each_group(groups, shard.shape, [&](const Index& first) -> Status {
      const Parameters own = source->data().parameters(source->parameter_entry(first));
      const auto entry = static_cast<std::size_t>(groups.entry(shape, to_parent(shard, first)));
      if (entry >= seen.size()) return {};  // An empty shard at the parent's far edge.
      HURRAY_EXPECT(!seen[entry] || merged.parameters[entry] == own, InvalidShard,
                    indexed("scale", entry), "the same in every shard", "different");
      seen[entry] = true;
      merged.parameters[entry] = own;
      return {};
    }));
  }
  return merged;
}

}  // namespace

Result<std::vector<Tensor>> split(const Tensor& tensor, std::uint32_t axis, std::uint64_t parts,
                                  const ViewOptions& options) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_EXPECT(axis < descriptor.rank(), InvalidArgument, "axis",
                cat("less than the rank, ", descriptor.rank()), axis);
  HURRAY_EXPECT(parts > 0, InvalidArgument, "the number of parts", "at least 1", 0);
  Budget budget(options);
  HURRAY_ASSIGN(SourcePtr source, open_for_visiting(tensor, options, budget));
  // Slabs are filled by looking up each element, stored or not.
  if (!source->is_complete()) HURRAY_TRY(budget.work(*element_count(descriptor.shape)));
  if (std::holds_alternative<Composite>(descriptor.layout)) {
    HURRAY_ASSIGN(source, merged_once(*source, budget));
  }

  const Grouping groups = descriptor.grouping();
  const bool by_block = groups.by == Grouping::By::Block && groups.axis == axis &&
                        !std::holds_alternative<BlockPaged>(descriptor.layout);
  const std::uint64_t unit = by_block ? groups.block_size : 1;
  const std::uint64_t units = descriptor.shape[axis] / unit;
  parts = std::clamp<std::uint64_t>(units, 1, parts);

  std::vector<Tensor> slabs;
  Index origin(descriptor.rank());
  Shape shape = descriptor.shape;
  for (std::uint64_t part = 0; part < parts; ++part, origin[axis] += shape[axis]) {
    // The last slab also takes a partial block, which cannot stand alone.
    shape[axis] = part + 1 == parts ? descriptor.shape[axis] - origin[axis]
                                    : (units / parts + (part < units % parts ? 1 : 0)) * unit;
    HURRAY_ASSIGN(Tensor slab, copy_box(*source, origin, shape, budget));
    slabs.push_back(std::move(slab));
  }
  return slabs;
}

Result<Tensor> reassemble(std::span<const Tensor> shards, const ViewOptions& options) {
  HURRAY_EXPECT(!shards.empty(), InvalidArgument, "the number of shards", "at least 1", 0);
  const Descriptor& first = shards[0].descriptor;
  Budget budget(options);
  std::vector<SourcePtr> sources;
  bool complete = true;
  for (const Tensor& shard : shards) {
    const Status alike = check_alike(first, shard.descriptor);
    const Result<SourcePtr> source =
        alike ? open_for_visiting(shard, options, budget) : alike.error();
    if (!source) return source.error().within(cat("shard ", sources.size()));
    complete = complete && (*source)->is_complete();
    sources.push_back(*source);
  }
  const Shape& shape = first.shard->parent_shape;
  HURRAY_TRY(check_exact_cover(shape, shards));

  std::optional<LogicalQuantization> quantization;
  if (const Quantization* scheme = first.scheme()) {
    HURRAY_ASSIGN(quantization, merge_parameters(*scheme, shape, sources, budget));
  }
  const auto for_each = [&](ElementVisitor visit) -> Status {
    for (const SourcePtr& source : sources) {
      HURRAY_TRY(source->for_each([&](const Index& index, ElementRef element) {
        return visit(to_parent(source->data().descriptor(), index), element);
      }));
    }
    return {};
  };
  return materialize({type_and_shape(first, shape), std::move(quantization), complete, for_each},
                     RowMajor{}, {}, budget);
}

}  // namespace hurray
