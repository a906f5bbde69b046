#include <utility>

#include "hurray/core/stop.hpp"
#include "tensor/materialize.hpp"

namespace hurray {

// Each sequence gets pages of its own, in order. Unused slots are zero, with a scale of one.
Result<Tensor> materialize_paged(const Elements& elements, BlockPaged target,
                                 const SequenceLengths& lengths, Budget& budget) {
  const Shape& shape = elements.like.shape;
  target.num_pages = 0;
  HURRAY_TRY(target.validate(shape));
  Checked tokens = 0;
  for (const std::uint64_t length : lengths) {
    tokens = tokens + length;
    target.num_pages += ceil_div(length, target.page_size);
  }
  HURRAY_ASSIGN(const std::uint64_t total, tokens.size("the sum of sequence_lengths"));
  HURRAY_REQUIRE(total == shape[0], "paged.token-counts"_clause, InvalidArgument,
                 "the sum of sequence_lengths", shape[0], total);
  target.num_seqs = static_cast<std::uint32_t>(lengths.size());

  HURRAY_ASSIGN(Descriptor descriptor, describe(elements, target));
  HURRAY_ASSIGN(descriptor.buffers[1].byte_size,
                (Checked(target.num_pages) * target.index_width()).size("the size of block_table"));
  if (!elements.complete || is_empty(shape)) HURRAY_TRY(budget.work(total));
  HURRAY_TRY(budget.spend(Checked(total) * sizeof(std::uint64_t)));
  HURRAY_ASSIGN(Tensor tensor, allocate_within(std::move(descriptor), elements, budget));

  const auto set_index = [&](std::size_t buffer, std::uint64_t entry, std::uint64_t value) {
    store_element(tensor.buffers[buffer].writable_bytes().data(), static_cast<std::int64_t>(entry),
                  target.index_width() * 8, {value});
  };
  std::vector<std::uint64_t> slots;
  slots.reserve(static_cast<std::size_t>(total));
  std::uint64_t page = 0;
  for (std::size_t s = 0; s < lengths.size(); ++s) {
    for (std::uint64_t t = 0; t < lengths[s]; ++t) slots.push_back(page * target.page_size + t);
    page += ceil_div(lengths[s], target.page_size);
    set_index(2, s + 1, page);
  }
  for (page = 0; page < target.num_pages; ++page) set_index(1, page, page);

  if (elements.quantization && scheme_of(*tensor.descriptor.scheme()) == Scheme::PerBlockAffine) {
    for (std::uint64_t slot = 0; slot < target.num_pages * target.page_size; ++slot) {
      HURRAY_TRY(poll_stop());
      store_parameters(tensor, slot, {});
    }
    for (std::size_t token = 0; token < slots.size(); ++token) {
      HURRAY_TRY(poll_stop());
      store_parameters(tensor, slots[token], elements.quantization->parameters[token]);
    }
  }
  HURRAY_TRY(scatter(elements, tensor, budget, [&](const Index& index) {
    return BlockPaged::offset(shape, slots[static_cast<std::size_t>(index[0])], index[1], index[2]);
  }));
  return tensor;
}

}  // namespace hurray
