#include "hurray/layout/compressed.hpp"

#include <numeric>

#include "core/polling.hpp"
#include "layout/sorted_slices.hpp"

namespace hurray {
namespace {

SliceRules rules_for(std::uint32_t major_axis) {
  if (major_axis == 0) {
    return {"row_ptr",
            "col_indices",
            "csr.pointer-start"_clause,
            "csr.pointer-monotonic"_clause,
            "csr.pointer-end"_clause,
            "csr.index-order"_clause,
            "csr.index-bounds"_clause};
  }
  return {"col_ptr",
          "row_indices",
          "csc.pointer-start"_clause,
          "csc.pointer-monotonic"_clause,
          "csc.pointer-end"_clause,
          "csc.index-order"_clause,
          "csc.index-bounds"_clause};
}

SortedSlices slices_of(BufferSpans buffers) { return {buffers[2], buffers[1]}; }

}  // namespace

template <std::uint32_t MajorAxis>
Status Compressed<MajorAxis>::read(WireReader& in, std::size_t /*rank*/) {
  nnz = in.read<std::uint64_t>("nnz");
  if constexpr (MajorAxis == 0) {
    in.read_reserved("CSR._reserved", 8, "csr.reserved"_clause);
  } else {
    in.read_reserved("CSC._reserved", 8, "csc.reserved"_clause);
  }
  return in.status();
}

template <std::uint32_t MajorAxis>
void Compressed<MajorAxis>::write(WireWriter& out) const {
  out.write(nnz);
  out.write_zeros(8);
}

template <std::uint32_t MajorAxis>
Status Compressed<MajorAxis>::validate(const Shape& shape) {
  HURRAY_REQUIRE(shape.size() == 2, MajorAxis == 0 ? "csr.rank"_clause : "csc.rank"_clause,
                 InvalidLayout, "rank", cat("2 for ", name(tag)), shape.size());
  return {};
}

template <std::uint32_t MajorAxis>
Result<BufferSizes> Compressed<MajorAxis>::index_sizes(const Shape& shape) const {
  HURRAY_ASSIGN(const auto indices, (Checked(nnz) * 8).size("the size of the indices"));
  HURRAY_ASSIGN(const auto pointers,
                ((Checked(shape[MajorAxis]) + 1) * 8).size("the size of the pointers"));
  return BufferSizes{indices, pointers};
}

template <std::uint32_t MajorAxis>
Status Compressed<MajorAxis>::check(const Shape& shape, BufferSpans buffers) const {
  const SliceRules rules = rules_for(MajorAxis);
  HURRAY_TRY(slices_of(buffers).check_pointers(rules, shape[MajorAxis], nnz));
  return slices_of(buffers).check_coordinates(rules, shape[MajorAxis], shape[1 - MajorAxis]);
}

template <std::uint32_t MajorAxis>
std::optional<std::uint64_t> Compressed<MajorAxis>::find(const Shape& /*shape*/,
                                                         BufferSpans buffers, const Index& index) {
  return slices_of(buffers).find(index[MajorAxis], index[1 - MajorAxis]);
}

template <std::uint32_t MajorAxis>
Status Compressed<MajorAxis>::for_each(const Shape& shape, BufferSpans buffers,
                                       EntryVisitor visit) {
  const SortedSlices slices = slices_of(buffers);
  Index index(2);
  for (std::uint64_t major = 0; major < shape[MajorAxis]; ++major) {
    index[MajorAxis] = major;
    HURRAY_TRY(poll_stop_at(major));
    const auto [begin, end] = slices.positions(major);
    for (std::uint64_t i = begin; i < end; ++i) {
      HURRAY_TRY(poll_stop_at(i));
      index[1 - MajorAxis] = slices.coordinate(i);
      HURRAY_TRY(visit(index, i));
    }
  }
  return {};
}

template <std::uint32_t MajorAxis>
IndexArrays Compressed<MajorAxis>::build(const Shape& shape, Coordinates coordinates) {
  IndexArrays arrays(2);
  std::vector<std::uint64_t>& indices = arrays[0];
  std::vector<std::uint64_t>& pointers = arrays[1];
  indices.reserve(coordinates.size() / 2);
  pointers.resize(static_cast<std::size_t>(shape[MajorAxis]) + 1);
  for (std::size_t i = 0; i < coordinates.size(); i += 2) {
    indices.push_back(coordinates[i + 1 - MajorAxis]);
    ++pointers[static_cast<std::size_t>(coordinates[i + MajorAxis]) + 1];
  }
  std::partial_sum(pointers.begin(), pointers.end(), pointers.begin());
  return arrays;
}

template struct Compressed<0>;
template struct Compressed<1>;

}  // namespace hurray
