#include "hurray/layout/csf.hpp"

#include <algorithm>

#include "core/polling.hpp"
#include "layout/rules.hpp"
#include "layout/sorted_slices.hpp"

namespace hurray {
namespace {

SortedSlices level_of(BufferSpans buffers, std::size_t level) {
  return {buffers[2 * level + 1], buffers[2 * level + 2]};
}

SliceRules level_rules(std::size_t level) {
  return {cat("pos_", level),         cat("crd_", level),
          "csf.pointer-start"_clause, "csf.pointer-monotonic"_clause,
          "csf.pointer-end"_clause,   "csf.index-order"_clause,
          "csf.index-bounds"_clause};
}

Status require_entries(ByteSpan array, std::uint64_t entries, const std::string& name) {
  HURRAY_REQUIRE(entries <= array.size() / 8, "view.buffer-extent"_clause, BufferTooSmall,
                 cat("the number of entries in ", name), cat("at least ", entries),
                 array.size() / 8);
  return {};
}

Status visit_children(const Csf& csf, BufferSpans buffers, std::size_t level, std::uint64_t parent,
                      Index& index, EntryVisitor visit) {
  const SortedSlices slices = level_of(buffers, level);
  const auto [begin, end] = slices.positions(parent);
  for (std::uint64_t i = begin; i < end; ++i) {
    HURRAY_TRY(poll_stop_at(i));
    index[csf.mode_order[level]] = slices.coordinate(i);
    HURRAY_TRY(level + 1 == index.size()
                   ? visit(index, i)
                   : visit_children(csf, buffers, level + 1, i, index, visit));
  }
  return {};
}

}  // namespace

Status Csf::read(WireReader& in, std::size_t rank) {
  nnz = in.read<std::uint64_t>("nnz");
  in.read_array("mode_order", mode_order, rank);
  in.read_reserved("CSF._reserved", 8, "csf.reserved"_clause);
  return in.status();
}

void Csf::write(WireWriter& out) const {
  out.write(nnz);
  out.write_array(mode_order);
  out.write_zeros(8);
}

Status Csf::validate(const Shape& shape) const {
  const std::size_t rank = shape.size();
  HURRAY_REQUIRE(rank >= 3, "csf.rank"_clause, InvalidLayout, "rank", "at least 3 for CSF", rank);
  HURRAY_TRY(require_per_dimension("mode_order", mode_order.size(), rank, "csf.encoding"_clause));
  for (std::size_t level = 0; level < rank; ++level) {
    const std::uint32_t mode = mode_order[level];
    const bool repeated = std::count(mode_order.begin(), mode_order.begin() + level, mode) > 0;
    HURRAY_REQUIRE(mode < rank && !repeated, "csf.mode-order"_clause, InvalidLayout,
                   indexed("mode_order", level),
                   cat("a dimension below ", rank, " that no other level has"), mode);
  }
  return {};
}

Result<BufferSizes> Csf::index_sizes(const Shape& shape) const {
  // A tree with any entry has at least one node on each level.
  const std::uint64_t nodes = std::min<std::uint64_t>(nnz, 1);
  BufferSizes sizes;
  for (std::size_t level = 0; level < shape.size(); ++level) {
    sizes.push_back(((level == 0 ? 1 : nodes) + 1) * 8);
    sizes.push_back(nodes * 8);
  }
  HURRAY_ASSIGN(sizes.back(), (Checked(nnz) * 8).size("the size of the leaf coordinates"));
  return sizes;
}

Status Csf::check(const Shape& shape, BufferSpans buffers) const {
  std::uint64_t parents = 1;
  for (std::size_t level = 0; level < shape.size(); ++level) {
    const SortedSlices slices = level_of(buffers, level);
    const SliceRules rules = level_rules(level);
    HURRAY_TRY(require_entries(slices.pointers, parents + 1, rules.pointers));
    const std::uint64_t nodes = level + 1 == shape.size() ? nnz : slices.pointer(parents);
    HURRAY_TRY(slices.check_pointers(rules, parents, nodes));
    HURRAY_REQUIRE(nnz > 0 || nodes == 0, "csf.empty"_clause, InvalidIndexData,
                   indexed(rules.pointers, parents), "0 when nnz is 0", nodes);
    HURRAY_TRY(require_entries(slices.coordinates, nodes, rules.coordinates));
    HURRAY_TRY(slices.check_coordinates(rules, parents, shape[mode_order[level]]));
    parents = nodes;
  }
  return {};
}

std::optional<std::uint64_t> Csf::find(const Shape& shape, BufferSpans buffers,
                                       const Index& index) const {
  std::optional<std::uint64_t> position = 0;
  for (std::size_t level = 0; position && level < shape.size(); ++level) {
    position = level_of(buffers, level).find(*position, index[mode_order[level]]);
  }
  return position;
}

Status Csf::for_each(const Shape& shape, BufferSpans buffers, EntryVisitor visit) const {
  Index index(shape.size());
  return visit_children(*this, buffers, 0, 0, index, visit);
}

IndexArrays Csf::build(const Shape& shape, Coordinates coordinates) const {
  const std::size_t rank = shape.size();
  IndexArrays arrays(2 * rank);
  const auto pos = [&](std::size_t level) -> auto& { return arrays[2 * level]; };
  const auto crd = [&](std::size_t level) -> auto& { return arrays[2 * level + 1]; };
  pos(0).push_back(0);
  for (std::size_t i = 0; i < coordinates.size(); i += rank) {
    // An entry shares its predecessor's nodes down to the first level where they differ.
    std::size_t level = 0;
    while (i > 0 && level + 1 < rank && coordinates[i + mode_order[level]] == crd(level).back()) {
      ++level;
    }
    for (; level < rank; ++level) {
      crd(level).push_back(coordinates[i + mode_order[level]]);
      if (level + 1 < rank) pos(level + 1).push_back(crd(level + 1).size());
    }
  }
  for (std::size_t level = 0; level < rank; ++level) pos(level).push_back(crd(level).size());
  return arrays;
}

}  // namespace hurray
