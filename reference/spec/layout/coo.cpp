#include "hurray/layout/coo.hpp"

#include <algorithm>
#include <compare>

#include "core/order.hpp"
#include "core/polling.hpp"
#include "layout/rules.hpp"
#include "layout/sorted_slices.hpp"

namespace hurray {
namespace {

Index entry_at(ByteSpan indices, std::size_t rank, std::uint64_t position) {
  Index index(rank);
  for (std::size_t d = 0; d < rank; ++d) {
    index[d] = load_entry<std::uint64_t>(indices, position * rank + d);
  }
  return index;
}

bool precedes(const Index& a, const Index& b) {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
}

// How the indices at two positions compare, lexicographically.
std::strong_ordering compare_entries(ByteSpan indices, std::size_t rank, std::uint64_t a,
                                     std::uint64_t b) {
  for (std::size_t d = 0; d < rank; ++d) {
    const auto first = load_entry<std::uint64_t>(indices, a * rank + d);
    const auto second = load_entry<std::uint64_t>(indices, b * rank + d);
    if (first != second) return first <=> second;
  }
  return std::strong_ordering::equal;
}

}  // namespace

Status Coo::read(WireReader& in, std::size_t /*rank*/) {
  nnz = in.read<std::uint64_t>("nnz");
  is_sorted =
      in.read_bool("is_sorted", "coo.is-sorted"_clause, ErrorKind::InvalidLayout, show_hex<2>);
  in.read_reserved("COO._reserved", 7, "coo.reserved"_clause);
  return in.status();
}

void Coo::write(WireWriter& out) const {
  out.write(nnz);
  out.write(is_sorted);
  out.write_zeros(7);
}

Status Coo::validate(const Shape& shape) { return require_not_scalar(shape, tag); }

Result<BufferSizes> Coo::index_sizes(const Shape& shape) const {
  HURRAY_ASSIGN(const auto indices, (Checked(nnz) * shape.size() * 8).size("the size of indices"));
  return BufferSizes{indices};
}

Status Coo::check(const Shape& shape, BufferSpans buffers) const {
  const std::size_t rank = shape.size();
  const ByteSpan indices = buffers[1];
  for (std::uint64_t position = 0; position < nnz; ++position) {
    HURRAY_TRY(poll_stop_at(position));
    for (std::size_t d = 0; d < rank; ++d) {
      const auto coordinate = load_entry<std::uint64_t>(indices, position * rank + d);
      HURRAY_REQUIRE(coordinate < shape[d], "coo.index-bounds"_clause, InvalidIndexData,
                     indexed("indices", position * rank + d), cat("less than ", shape[d]),
                     coordinate);
    }
  }

  HURRAY_ASSIGN(const std::vector<std::uint64_t> sorted, sorted_positions(shape, buffers));
  for (std::uint64_t i = 1; i < nnz; ++i) {
    HURRAY_TRY(poll_stop_at(i));
    const std::uint64_t previous = sorted.empty() ? i - 1 : sorted[static_cast<std::size_t>(i - 1)];
    const std::uint64_t position = sorted.empty() ? i : sorted[static_cast<std::size_t>(i)];
    const std::strong_ordering order = compare_entries(indices, rank, previous, position);
    HURRAY_REQUIRE(std::is_neq(order), "coo.index-unique"_clause, InvalidIndexData,
                   indexed("indices", position * rank), "an index that no other entry has",
                   cat("the start of ", entry_at(indices, rank, position)));
    HURRAY_REQUIRE(std::is_lt(order), "coo.index-order"_clause, InvalidIndexData,
                   indexed("indices", position * rank),
                   cat("an index after ", entry_at(indices, rank, previous)),
                   cat("the start of ", entry_at(indices, rank, position)));
  }
  return {};
}

Result<std::vector<std::uint64_t>> Coo::sorted_positions(const Shape& shape,
                                                         BufferSpans buffers) const {
  const std::size_t rank = shape.size();
  const ByteSpan indices = buffers[1];
  std::vector<std::uint64_t> positions;
  if (is_sorted) return positions;
  std::uint64_t in_order = 1;
  while (in_order < nnz && std::is_lt(compare_entries(indices, rank, in_order - 1, in_order))) {
    HURRAY_TRY(poll_stop_at(in_order++));
  }
  if (in_order >= nnz) return positions;

  std::vector<Keyed> entries;
  entries.reserve(static_cast<std::size_t>(nnz));
  HURRAY_TRY(for_each(shape, buffers, [&](const Index& index, std::uint64_t position) {
    entries.push_back({row_major_position(shape, index), static_cast<std::size_t>(position)});
    return Status{};
  }));
  HURRAY_TRY(sort_by_key(entries));
  positions.reserve(entries.size());
  for (const Keyed& entry : entries) positions.push_back(entry.item);
  return positions;
}

std::optional<std::uint64_t> Coo::find(const Shape& shape, BufferSpans buffers, const Index& index,
                                       std::span<const std::uint64_t> sorted) const {
  const auto position = [&](std::uint64_t i) {
    return sorted.empty() ? i : sorted[static_cast<std::size_t>(i)];
  };
  const auto entry = [&](std::uint64_t i) {
    return entry_at(buffers[1], shape.size(), position(i));
  };
  const std::uint64_t i =
      first_not(0, nnz, [&](std::uint64_t at) { return precedes(entry(at), index); });
  if (i == nnz || entry(i) != index) return std::nullopt;
  return position(i);
}

Status Coo::for_each(const Shape& shape, BufferSpans buffers, EntryVisitor visit) const {
  Index index(shape.size());
  for (std::uint64_t i = 0; i < nnz; ++i) {
    HURRAY_TRY(poll_stop_at(i));
    for (std::size_t d = 0; d < index.size(); ++d) {
      index[d] = load_entry<std::uint64_t>(buffers[1], i * index.size() + d);
    }
    HURRAY_TRY(visit(index, i));
  }
  return {};
}

PerDimension<std::uint32_t> Coo::storage_order(std::size_t rank) { return axes_in_order(rank); }

IndexArrays Coo::build(const Shape& /*shape*/, Coordinates coordinates) {
  IndexArrays arrays(1);
  arrays[0].assign(coordinates.begin(), coordinates.end());
  return arrays;
}

}  // namespace hurray
