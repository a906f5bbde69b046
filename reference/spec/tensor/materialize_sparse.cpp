#include <type_traits>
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
  const std::uint64_t working_size = bytes_to_collect(width, order.size());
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

// Calls `use` with the fields of a sparse layout.
template <typename AnyLayout, typename Use>
void with_sparse(AnyLayout& layout, Use use) {
  std::visit(
      [&]<typename L>(L& fields) {
        if constexpr (SparseLayout<std::remove_const_t<L>>) use(fields);
      },
      layout);
}

}  // namespace

PerDimension<std::uint32_t> storage_order(const Descriptor& sparse) {
  PerDimension<std::uint32_t> order;
  with_sparse(sparse.layout,
              [&](const auto& fields) { order = fields.storage_order(sparse.rank()); });
  return order;
}

std::uint64_t bytes_to_collect(std::uint32_t width, std::size_t rank) {
  // Its value, its key twice to sort, and its coordinates once whole and in up to two growing index
  // arrays.
  return ceil_div(width, 8) + 2 * sizeof(Keyed) + 5 * rank * 8;
}

Result<Descriptor> describe_empty_sparse(const Elements& elements, Layout target, Budget& budget) {
  const std::size_t rank = elements.like.rank();
  if (auto* coo = std::get_if<Coo>(&target)) coo->is_sorted = true;
  if (auto* csf = std::get_if<Csf>(&target); csf != nullptr && csf->mode_order.empty()) {
    csf->mode_order = axes_in_order(rank);
  }
  with_sparse(target, [](auto& fields) { fields.nnz = 0; });
  HURRAY_ASSIGN(Descriptor empty, describe(elements, target));
  for (std::size_t i = 0; i < layout_buffer_count(target, rank); ++i) {
    HURRAY_TRY(budget.spend(empty.buffers[i].byte_size));
  }
  return empty;
}

Result<Tensor> allocate_sparse(const Elements& elements, Layout layout, std::uint64_t nnz,
                               const IndexArrays& arrays, Budget& budget) {
  with_sparse(layout, [&](auto& fields) { fields.nnz = nnz; });
  HURRAY_ASSIGN(Descriptor descriptor, describe(elements, layout));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    descriptor.buffers[i + 1].byte_size = std::uint64_t{arrays[i].size()} * 8;
  }
  HURRAY_ASSIGN(Tensor tensor, allocate_within(std::move(descriptor), elements, budget));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const MutableByteSpan stored = tensor.buffers[i + 1].writable_bytes();
    for (std::size_t j = 0; j < arrays[i].size(); ++j) store_entry(stored, j, arrays[i][j]);
  }
  return tensor;
}

Result<Tensor> materialize_sparse(const Elements& elements, const Layout& target, Budget& budget) {
  HURRAY_ASSIGN(const Descriptor empty, describe_empty_sparse(elements, target, budget));
  HURRAY_ASSIGN(const std::uint32_t width, element_width(empty));
  const PerDimension<std::uint32_t> order = storage_order(empty);
  HURRAY_ASSIGN(const Entries entries, collect(elements, order, width, budget));
  HURRAY_ASSIGN(const auto coordinates, coordinates_of(entries, empty.shape, order));
  IndexArrays arrays;
  with_sparse(empty.layout,
              [&](const auto& fields) { arrays = fields.build(empty.shape, coordinates); });
  HURRAY_ASSIGN(Tensor tensor,
                allocate_sparse(elements, empty.layout, entries.sorted.size(), arrays, budget));
  for (std::size_t i = 0; i < entries.sorted.size(); ++i) {
    HURRAY_TRY(poll_stop_at(i));
    copy_element({entries.values.bytes().data(), static_cast<std::int64_t>(entries.sorted[i].item)},
                 tensor.buffers[0].writable_bytes().data(), static_cast<std::int64_t>(i), width);
  }
  return tensor;
}

}  // namespace hurray
