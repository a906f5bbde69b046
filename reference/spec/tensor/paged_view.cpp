#include <utility>

#include "hurray/tensor/view.hpp"
#include "tensor/source.hpp"

namespace hurray {

struct PagedView::State {
  StoredData data;
  BlockPaged layout;

  std::uint64_t capacity(std::uint32_t sequence) const {
    return sequence < layout.num_seqs ? layout.capacity(data.spans(), sequence) : 0;
  }

  Result<std::uint64_t> slot(std::uint32_t sequence, const Index& index) const {
    HURRAY_REQUIRE(sequence < layout.num_seqs, "view.index-bounds"_clause, IndexOutOfBounds,
                   "the sequence", cat("less than ", layout.num_seqs), sequence);
    const Shape& shape = data.descriptor().shape;
    HURRAY_TRY(check_index({capacity(sequence), shape[1], shape[2]}, index));
    return layout.slot(data.spans(), sequence, index[0]);
  }

  ElementRef at(std::uint64_t slot, const Index& index) const {
    return data.at(BlockPaged::offset(data.descriptor().shape, slot, index[1], index[2]));
  }
};

PagedView::PagedView(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result<PagedView> PagedView::open(const Tensor& tensor, Mode mode) {
  const auto* layout = std::get_if<BlockPaged>(&tensor.descriptor.layout);
  HURRAY_EXPECT(layout != nullptr, InvalidArgument, "the layout", "block-paged",
                name(layout_tag(tensor.descriptor.layout)));
  HURRAY_TRY(validate_for_view(tensor));
  HURRAY_ASSIGN(StoredData data, StoredData::open(tensor, mode));
  return PagedView(std::make_shared<const State>(State{std::move(data), *layout}));
}

std::uint32_t PagedView::sequences() const { return state_->layout.num_seqs; }

std::uint64_t PagedView::capacity(std::uint32_t sequence) const {
  return state_->capacity(sequence);
}

Result<ElementBits> PagedView::bits(std::uint32_t sequence, const Index& index) const {
  HURRAY_ASSIGN(const std::uint64_t slot, state_->slot(sequence, index));
  return state_->data.bits(state_->at(slot, index));
}

Result<Number> PagedView::value(std::uint32_t sequence, const Index& index) const {
  HURRAY_ASSIGN(const std::uint64_t slot, state_->slot(sequence, index));
  return state_->data.value(state_->at(slot, index), state_->data.parameter_entry(index, slot));
}

}  // namespace hurray
