#include <utility>

#include "core/elements.hpp"
#include "core/order.hpp"
#include "core/polling.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/materialize.hpp"

namespace hurray {
namespace {

Index permuted(const Index& values, const PerDimension<std::uint32_t>& order) {
  Index result(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) result[k] = values[order[k]];
  return result;
}

// The entries to store.
struct Entries {
  Buffer values;              // As they were met.
  std::vector<Keyed> sorted;  // Each one's place in storage order, and its number among the values.
};

Result<Entries> collect(const Elements& elements, const PerDimension<std::uint32_t>& order,
                        std::uint32_t width, Budget& budget) {
  const auto for_each_non_zero = [&](ElementVisitor visit) {
    return elements.for_each([&](const Index& index, ElementRef element) {
      const bool zero = elements.quantization
                            ? zero_code_at(elements, index) == load_element(element, width)
                            : is_all_zero(element, width);
      return zero ? Status{} : visit(index, element);
    });
  };
  // For each entry: its value, its key twice to sort, and its coordinates once whole and in up to
  // two growing index arrays.
  const std::uint64_t working_size = ceil_div(width, 8) + 2 * sizeof(Keyed) + 5 * order.size() * 8;
  std::size_t count = 0;
  HURRAY_TRY(for_each_non_zero([&](const Index& /*index*/, ElementRef /*element*/) {
    ++count;
    return budget.spend(working_size);
  }));

  Entries entries;
  HURRAY_ASSIGN(entries.values, Buffer::allocate(count * ceil_div(width, 8)));
  entries.sorted.reserve(count);
  const Shape shape = permuted(elements.like.shape, order);
  HURRAY_TRY(for_each_non_zero([&](const Index& index, ElementRef element) -> Status {
    const std::size_t item = entries.sorted.size();
    HURRAY_EXPECT(item < count, InvalidValue, "the data", "it to stay as it was counted",
                  "changing");
    entries.sorted.push_back({row_major_position(shape, permuted(index, order)), item});
    copy_element(element, entries.values.writable_bytes().data(), static_cast<std::int64_t>(item),
                 width);
    return {};
  }));
  HURRAY_TRY(sort_by_key(entries.sorted));
  return entries;
}

Result<std::vector<std::uint64_t>> coordinates_of(const Entries& entries, const Shape& shape,
                                                  const PerDimension<std::uint32_t>& order) {
  const Shape stored_shape = permuted(shape, order);
  std::vector<std::uint64_t> coordinates(entries.sorted.size() * order.size());
  for (std::size_t i = 0; i < entries.sorted.size(); ++i) {
    HURRAY_TRY(poll_stop());
    const Index stored = index_at(stored_shape, entries.sorted[i].key);
    for (std::size_t k = 0; k < order.size(); ++k)
      coordinates[i * order.size() + order[k]] = stored[k];
  }
  return coordinates;
}

template <SparseLayout L>
Result<Tensor> write_sparse(const Elements& elements, L layout, Budget& budget) {
  const std::size_t rank = elements.like.rank();
  // The empty tensor shows whether the layout can hold this one, and what its pointers take.
  layout.nnz = 0;
  HURRAY_ASSIGN(const Descriptor empty, describe(elements, layout));
  for (std::size_t i = 0; i < layout_buffer_count(empty.layout, rank); ++i) {
    HURRAY_TRY(budget.spend(empty.buffers[i].byte_size));
  }
  HURRAY_ASSIGN(const std::uint32_t width, element_width(empty));
  const PerDimension<std::uint32_t> order = layout.storage_order(rank);
  HURRAY_ASSIGN(const Entries entries, collect(elements, order, width, budget));
  HURRAY_ASSIGN(const auto coordinates, coordinates_of(entries, empty.shape, order));
  const IndexArrays arrays = layout.build(empty.shape, coordinates);

  layout.nnz = entries.sorted.size();
  HURRAY_ASSIGN(Descriptor descriptor, describe(elements, layout));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    descriptor.buffers[i + 1].byte_size = std::uint64_t{arrays[i].size()} * 8;
  }
  HURRAY_ASSIGN(Tensor tensor, allocate_within(std::move(descriptor), elements, budget));
  for (std::size_t i = 0; i < entries.sorted.size(); ++i) {
    HURRAY_TRY(poll_stop_at(i));
    copy_element({entries.values.bytes().data(), static_cast<std::int64_t>(entries.sorted[i].item)},
                 tensor.buffers[0].writable_bytes().data(), static_cast<std::int64_t>(i), width);
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (std::size_t j = 0; j < arrays[i].size(); ++j) {
      store_entry(tensor.buffers[i + 1].writable_bytes(), j, arrays[i][j]);
    }
  }
  return tensor;
}

}  // namespace

Result<Tensor> materialize_sparse(const Elements& elements, Layout target, Budget& budget) {
  if (auto* coo = std::get_if<Coo>(&target)) coo->is_sorted = true;
  if (auto* csf = std::get_if<Csf>(&target); csf != nullptr && csf->mode_order.empty()) {
    csf->mode_order = axes_in_order(elements.like.rank());
  }
  return std::visit(
      [&]<typename L>(const L& layout) -> Result<Tensor> {
        if constexpr (SparseLayout<L>) {
          return write_sparse(elements, layout, budget);
        } else {
          return Error(ErrorKind::InvalidArgument, "the target layout is not sparse");
        }
      },
      target);
}

}  // namespace hurray
