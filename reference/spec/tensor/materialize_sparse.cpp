#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "tensor/axes.hpp"
#include "tensor/new_tensor.hpp"

namespace hurray {
namespace {

// The entries to store, in the order in which they were met.
struct Entries {
  std::size_t count = 0;
  std::vector<std::uint64_t> coordinates;
  Buffer values;
};

Result<Entries> collect(const Elements& elements, std::uint32_t width, Budget& budget) {
  const auto for_each_non_zero = [&](ElementVisitor visit) {
    return elements.for_each([&](const Index& index, ElementRef element) {
      const bool zero = elements.quantization
                            ? zero_code_at(elements, index) == load_element(element, width)
                            : is_all_zero(element, width);
      return zero ? Status{} : visit(index, element);
    });
  };
  // For each entry: its value, its rank in the sort, and its coordinates as met, as sorted, and in
  // up to two growing index arrays.
  const std::size_t rank = elements.like.rank();
  const std::uint64_t working_size = ceil_div(width, 8) + 8 + 6 * rank * 8;
  Entries entries;
  HURRAY_TRY(for_each_non_zero([&](const Index& /*index*/, ElementRef /*element*/) {
    ++entries.count;
    return budget.spend(working_size);
  }));
  HURRAY_ASSIGN(entries.values, Buffer::allocate(entries.count * ceil_div(width, 8)));
  entries.coordinates.reserve(entries.count * rank);
  std::int64_t position = 0;
  HURRAY_TRY(for_each_non_zero([&](const Index& index, ElementRef element) {
    entries.coordinates.insert(entries.coordinates.end(), index.begin(), index.end());
    copy_element(element, entries.values.writable_bytes().data(), position++, width);
    return Status{};
  }));
  return entries;
}

struct Keyed {
  std::uint64_t key;
  std::size_t position;
};

// A stable radix sort, so that the time grows as the entries do.
void sort_by_key(std::vector<Keyed>& items) {
  constexpr int kDigitBits = 10;
  constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;
  if (std::ranges::is_sorted(items, {}, &Keyed::key)) return;
  const std::uint64_t highest = std::ranges::max(items, {}, &Keyed::key).key;
  std::vector<Keyed> moved(items.size());
  for (int shift = 0; shift < 64 && (highest >> shift) != 0; shift += kDigitBits) {
    const auto digit = [&](const Keyed& item) {
      return static_cast<std::size_t>((item.key >> shift) % kDigits);
    };
    std::array<std::size_t, kDigits> starts{};
    for (const Keyed& item : items) ++starts[digit(item)];
    std::size_t total = 0;
    for (std::size_t& start : starts) total += std::exchange(start, total);
    for (const Keyed& item : items) moved[starts[digit(item)]++] = item;
    items.swap(moved);
  }
}

// The entries' positions, sorted by the coordinates that `order` names, the last of them first.
std::vector<std::size_t> sorted(const Entries& entries, const PerDimension<std::uint32_t>& order) {
  std::vector<std::size_t> positions(entries.count);
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  std::vector<Keyed> items(entries.count);
  for (std::size_t k = order.size(); k-- > 0;) {
    std::ranges::transform(positions, items.begin(), [&](std::size_t position) {
      return Keyed{entries.coordinates[position * order.size() + order[k]], position};
    });
    sort_by_key(items);
    std::ranges::transform(items, positions.begin(), &Keyed::position);
  }
  return positions;
}

// The part of the work that depends on which sparse layout it is.
struct SparseSteps {
  FunctionRef<Layout(std::uint64_t nnz)> with_nnz;
  PerDimension<std::uint32_t> storage_order;
  FunctionRef<IndexArrays(Coordinates)> build;
};

Result<Tensor> write_sparse(const Elements& elements, const SparseSteps& steps, Budget& budget) {
  const std::size_t rank = elements.like.rank();
  // The empty tensor shows whether the layout can hold this one, and what its pointers take.
  HURRAY_ASSIGN(const Descriptor empty, describe(elements, steps.with_nnz(0)));
  for (std::size_t i = 0; i < layout_buffer_count(empty.layout, rank); ++i) {
    HURRAY_TRY(budget.spend(empty.buffers[i].byte_size));
  }
  HURRAY_ASSIGN(const std::uint32_t width, element_width(empty));
  HURRAY_ASSIGN(const Entries entries, collect(elements, width, budget));
  const std::vector<std::size_t> positions = sorted(entries, steps.storage_order);
  // Entries are fetched from all over memory, so each is asked for a little ahead.
  const auto soon = [&](std::size_t i) { return positions[std::min(i + 16, entries.count - 1)]; };
  std::vector<std::uint64_t> coordinates;
  coordinates.reserve(entries.coordinates.size());
  for (std::size_t i = 0; i < entries.count; ++i) {
    __builtin_prefetch(entries.coordinates.data() + soon(i) * rank);
    const std::uint64_t* index = entries.coordinates.data() + positions[i] * rank;
    coordinates.insert(coordinates.end(), index, index + rank);
  }
  const IndexArrays arrays = steps.build(coordinates);

  HURRAY_ASSIGN(Descriptor descriptor, describe(elements, steps.with_nnz(entries.count)));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    descriptor.buffers[i + 1].byte_size = std::uint64_t{arrays[i].size()} * 8;
  }
  HURRAY_ASSIGN(Tensor tensor, allocate_within(std::move(descriptor), elements, budget));
  for (std::size_t i = 0; i < entries.count; ++i) {
    __builtin_prefetch(entries.values.bytes().data() + soon(i) * width / 8);
    copy_element({entries.values.bytes().data(), static_cast<std::int64_t>(positions[i])},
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
  const Shape& shape = elements.like.shape;
  if (auto* coo = std::get_if<Coo>(&target)) coo->is_sorted = true;
  if (auto* csf = std::get_if<Csf>(&target); csf != nullptr && csf->mode_order.empty()) {
    csf->mode_order = axes_in_order(shape.size());
  }
  return std::visit(
      [&]<typename L>(L& layout) -> Result<Tensor> {
        if constexpr (SparseLayout<L>) {
          const auto with_nnz = [&](std::uint64_t nnz) {
            layout.nnz = nnz;
            return Layout(layout);
          };
          const auto build = [&](Coordinates entries) { return layout.build(shape, entries); };
          return write_sparse(elements, {with_nnz, layout.storage_order(shape.size()), build},
                              budget);
        } else {
          return Error(ErrorKind::InvalidArgument, "the target layout is not sparse");
        }
      },
      target);
}

}  // namespace hurray
