// The library's layouts give each position, and its View each value. This file adds the words.
#include "tensor/locate.hpp"

#include <utility>

#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

// Explains one layout's way, and gives the element's offset from `byte_offset` if it is stored.
struct Way {
  using Position = std::optional<std::int64_t>;

  Position operator()(const RowMajor& /*layout*/) { return by_strides(RowMajor::strides(shape)); }
  Position operator()(const ColumnMajor& /*layout*/) {
    return by_strides(ColumnMajor::strides(shape));
  }
  Position operator()(const Strided& layout) { return by_strides(layout.strides); }

  Position operator()(const Tiled& layout) {
    Shape outer = shape;
    Index inside = index;
    std::int64_t start = 0;
    for (std::size_t depth = 0; depth < layout.levels.size(); ++depth) {
      const TileLevel& level = layout.levels[depth];
      Index tile = inside;
      Index corner = inside;
      for (std::size_t k = 0; k < shape.size(); ++k) {
        tile[k] /= level.tile_shape[k];
        inside[k] %= level.tile_shape[k];
        corner[k] -= inside[k];
      }
      const auto here = layout.levels.begin() + static_cast<std::ptrdiff_t>(depth);
      start += Tiled{{here, layout.levels.end()}}.offset(outer, corner);
      steps.push_back(cat("tiles of ", level.tile_shape, ", in ", name(level.outer_layout),
                          " order: tile ", tile, " starts at element ", start,
                          ", and the index inside it is ", inside));
      outer = level.tile_shape;
    }
    const std::int64_t offset = layout.offset(shape, index);
    steps.push_back(cat("the tile is ", name(layout.levels.back().inner_layout), ": ", start, " + ",
                        offset - start, " = element ", offset));
    return offset;
  }

  Position operator()(const Morton& layout) {
    const std::int64_t code = layout.offset(shape, index);
    steps.push_back(cat("Morton curve: interleaving the bits of ", index,
                        ", with dimension 0 lowest, gives element ", code));
    return code;
  }

  Position operator()(const Hilbert& layout) {
    const std::int64_t step = layout.offset(shape, index);
    steps.push_back(
        cat("Hilbert curve of order ", layout.order, ": it reaches ", index, " at element ", step));
    return step;
  }

  // A new dense layout is located before anyone has words for it.
  template <DenseLayout L>
  Position operator()(const L& layout) {
    const std::int64_t offset = layout.offset(shape, index);
    steps.push_back(cat("the ", name(L::tag), " layout puts ", index, " at element ", offset));
    return offset;
  }

  Position operator()(const Coo& layout) {
    Position found;
    static_cast<void>(layout.for_each(shape, spans, [&](const Index& at, std::uint64_t position) {
      if (at == index) found = static_cast<std::int64_t>(position);
      return Status{};
    }));
    steps.push_back(found ? cat("entry ", *found, " of indices is ", index)
                          : cat("none of the ", layout.nnz, " entries of indices is ", index));
    return found;
  }

  Position operator()(const Csr& /*layout*/) { return look_up(2, index[0], 1, index[1]); }
  Position operator()(const Csc& /*layout*/) { return look_up(2, index[1], 1, index[0]); }

  Position operator()(const Csf& layout) {
    Position node = 0;
    for (std::size_t level = 0; node && level < shape.size(); ++level) {
      node = look_up(2 * level + 1, static_cast<std::uint64_t>(*node), 2 * level + 2,
                     index[layout.mode_order[level]]);
    }
    return node;
  }

  Position operator()(const BlockPaged& layout) {
    std::uint32_t sequence = 0;
    std::uint64_t token = index[0];
    while (token >= lengths[sequence]) token -= lengths[sequence++];
    const std::uint64_t first = arrays[2].index_at(sequence);
    const std::uint64_t entry = first + token / layout.page_size;
    slot = layout.slot(spans, sequence, token);
    const std::int64_t offset = BlockPaged::offset(shape, *slot, index[1], index[2]);
    steps.push_back(cat("token ", index[0], " is token ", token, " of sequence ", sequence,
                        ", whose pages start at seq_ptr[", sequence, "] = ", first));
    steps.push_back(cat("with ", counted(layout.page_size, "token"), " to a page, it is in page ",
                        indexed("block_table", entry), " = ", arrays[1].index_at(entry),
                        ", at place ", token % layout.page_size, ": slot ", *slot));
    steps.push_back(cat("(", *slot, " * ", shape[1], " + ", index[1], ") * ", shape[2], " + ",
                        index[2], " = element ", offset));
    return offset;
  }

  // No View opens the last two, and a composite's members are located one by one.
  Position operator()(const Composite& /*layout*/) { return std::nullopt; }
  Position operator()(const PrivateLayout& /*layout*/) { return std::nullopt; }
  Position operator()(const UnknownLayout& /*layout*/) { return std::nullopt; }

  Position by_strides(const Strides& strides) {
    std::string sum;
    for (std::size_t k = 0; k < index.size(); ++k) {
      sum += cat(k > 0 ? " + " : "", index[k], " * ", strides[k]);
    }
    const std::int64_t offset = Strided{strides}.offset(shape, index);
    steps.push_back(cat("index times strides: ", sum.empty() ? "0" : sum, " = element ", offset));
    return offset;
  }

  // Among the coordinates that two pointers bound.
  Position look_up(std::size_t pointer_buffer, std::uint64_t parent, std::size_t coordinate_buffer,
                   std::uint64_t wanted) {
    const Array& pointers = arrays[pointer_buffer];
    const Array& coordinates = arrays[coordinate_buffer];
    const std::uint64_t end = pointers.index_at(parent + 1);
    std::uint64_t entry = pointers.index_at(parent);
    const std::string bounds = cat(indexed(pointers.name, parent), " = ", entry, " and ",
                                   indexed(pointers.name, parent + 1), " = ", end,
                                   " bound a run of ", coordinates.name, ", in which ");
    while (entry < end && coordinates.index_at(entry) != wanted) ++entry;
    if (entry >= end) {
      steps.push_back(cat(bounds, "there is no ", wanted));
      return std::nullopt;
    }
    steps.push_back(cat(bounds, indexed(coordinates.name, entry), " = ", wanted));
    return static_cast<std::int64_t>(entry);
  }

  const Shape& shape;
  const Index& index;
  const std::vector<Array>& arrays;
  BufferSpans spans;
  const SequenceLengths& lengths;
  std::vector<std::string>& steps;
  std::optional<std::uint64_t> slot = {};  // Of a paged tensor's token.
};

Result<Cell> cell_of(const Array& array, std::uint64_t entry) {
  HURRAY_TRY(check_index({array.count}, {entry}));
  return array.cell(entry);
}

}  // namespace

std::vector<ByteSpan> spans_of(const Tensor& tensor) {
  std::vector<ByteSpan> spans;
  for (const Buffer& buffer : tensor.buffers) spans.push_back(buffer.bytes());
  return spans;
}

std::optional<Index> index_in_member(const Descriptor& member, const Index& index) {
  Index local = index;
  for (std::size_t k = 0; k < index.size(); ++k) {
    if (member.shard) local[k] -= member.shard->offset[k];
    if (local[k] >= member.shape[k]) return std::nullopt;  // Also one that has wrapped.
  }
  return local;
}

Locator::Locator(const Item& item, const Options& options, View view)
    : item_(&item), options_(&options), view_(std::move(view)), arrays_(arrays_of(item)) {}

Result<Locator> Locator::open(const Item& item, const Options& options) {
  HURRAY_ASSIGN(View view, open_view(item, options));
  Locator locator(item, options, std::move(view));
  const Descriptor& descriptor = item.tensor.descriptor;
  if (const auto* paged = std::get_if<BlockPaged>(&descriptor.layout)) {
    HURRAY_ASSIGN(locator.lengths_, paged->sequence_lengths(descriptor.shape, spans_of(item.tensor),
                                                            options.sequence_lengths));
  }
  return locator;
}

Result<Location> Locator::locate(const Index& index) const {
  const Descriptor& descriptor = item_->tensor.descriptor;
  HURRAY_TRY(check_index(descriptor.shape, index));
  Location location{item_->name, index};
  if (find_info(descriptor.type) != nullptr) {
    HURRAY_ASSIGN(location.value, view_.value(index));
  }
  HURRAY_TRY(add_members(location));

  const std::vector<ByteSpan> spans = spans_of(item_->tensor);
  Way way{descriptor.shape, index, arrays_, spans, lengths_, location.steps};
  const std::optional<std::int64_t> position = std::visit(way, descriptor.layout);
  if (!position) return location;
  const Array& elements = arrays_[0];
  if (descriptor.byte_offset != 0) {
    location.steps.push_back(cat("elements count from byte_offset ", descriptor.byte_offset,
                                 ", which is ", indexed(elements.name, elements.origin)));
  }
  HURRAY_ASSIGN(location.element,
                cell_of(elements, elements.origin + static_cast<std::uint64_t>(*position)));
  if (descriptor.scheme() != nullptr) HURRAY_TRY(add_parameters(way.slot, location));
  return location;
}

Status Locator::add_members(Location& location) const {
  const auto* head = std::get_if<Composite>(&item_->tensor.descriptor.layout);
  if (head == nullptr) return {};
  for (const Item& member : item_->members) {
    const std::optional<Index> local = index_in_member(member.tensor.descriptor, location.index);
    if (!local) continue;
    HURRAY_ASSIGN(const Locator locator, open(member, *options_));
    HURRAY_ASSIGN(Location inside, locator.locate(*local));
    location.steps.push_back(cat("member ", in_quotes(member.name), " covers it, at ", *local));
    if (inside.element) location.element = inside.element;
    location.members.push_back(std::move(inside));
  }
  if (location.members.size() > 1) {
    location.steps.emplace_back(head->combine_op == CombineOp::Add
                                    ? "the members' values are added"
                                    : "the last member that stores it wins");
  }
  return {};
}

Status Locator::add_parameters(std::optional<std::uint64_t> slot, Location& location) const {
  const Descriptor& descriptor = item_->tensor.descriptor;
  HURRAY_ASSIGN(location.parameters, view_.parameters(location.index));
  const Grouping groups = descriptor.grouping();
  // A paged tensor has a block for each slot (ruling paged-scales).
  const std::uint64_t entry = slot && groups.by == Grouping::By::Block
                                  ? *slot
                                  : groups.entry(descriptor.shape, location.index);
  if (const Array* scales = find_array(arrays_, kScales)) {
    HURRAY_ASSIGN(location.scale, cell_of(*scales, entry));
  }
  if (const Array* zero_points = find_array(arrays_, kZeroPoints)) {
    HURRAY_ASSIGN(location.zero_point, cell_of(*zero_points, entry));
  }
  return {};
}

}  // namespace hurray::inspect
