// The sources of tensors that own their data: dense, sparse and block-paged.
#include <algorithm>
#include <numeric>
#include <utility>

#include "tensor/source.hpp"

namespace hurray {
namespace {

using Found = Result<std::optional<ElementRef>>;

template <DenseLayout L>
class DenseSource final : public View::Source {
 public:
  using Source::Source;

  Found find(const Index& index, ElementScratch& /*scratch*/) const override { return at(index); }

  Status for_each(ElementVisitor visit) const override {
    return for_each_index(data().descriptor().shape,
                          [&](const Index& index) { return visit(index, at(index)); });
  }

 private:
  ElementRef at(const Index& index) const {
    const Descriptor& descriptor = data().descriptor();
    return data().at(std::get<L>(descriptor.layout).offset(descriptor.shape, index));
  }
};

template <SparseLayout L>
class SparseSource final : public View::Source {
 public:
  explicit SparseSource(StoredData stored) : Source(std::move(stored)) {
    if constexpr (std::is_same_v<L, Coo>) {
      if (!layout().is_sorted) sorted_ = layout().sorted_positions(shape(), data().spans());
    }
  }

  bool is_complete() const override { return false; }

  Found find(const Index& index, ElementScratch& /*scratch*/) const override {
    std::optional<std::uint64_t> position;
    if constexpr (std::is_same_v<L, Coo>) {
      position = layout().find(shape(), data().spans(), index, sorted_);
    } else {
      position = layout().find(shape(), data().spans(), index);
    }
    if (!position) return std::nullopt;
    return data().at(static_cast<std::int64_t>(*position));
  }

  Status for_each(ElementVisitor visit) const override {
    return layout().for_each(shape(), data().spans(), [&](const Index& index, std::uint64_t at) {
      return visit(index, data().at(static_cast<std::int64_t>(at)));
    });
  }

 private:
  const L& layout() const { return std::get<L>(data().descriptor().layout); }
  const Shape& shape() const { return data().descriptor().shape; }

  std::vector<std::uint64_t> sorted_;  // Spares an unsorted COO tensor a scan for each lookup.
};

// The sequences' tokens, one sequence after another.
class PagedSource final : public View::Source {
 public:
  PagedSource(StoredData stored, SequenceLengths lengths)
      : Source(std::move(stored)), ends_(std::move(lengths)) {
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  }

  Found find(const Index& index, ElementScratch& /*scratch*/) const override { return at(index); }

  Status for_each(ElementVisitor visit) const override {
    return for_each_index(data().descriptor().shape,
                          [&](const Index& index) { return visit(index, at(index)); });
  }

  std::uint64_t parameter_entry(const Index& index) const override {
    return data().parameter_entry(index, slot(index[0]));
  }

 private:
  std::uint64_t slot(std::uint64_t token) const {
    const auto sequence = std::upper_bound(ends_.begin(), ends_.end(), token);
    const std::uint64_t first = sequence == ends_.begin() ? 0 : *(sequence - 1);
    return std::get<BlockPaged>(data().descriptor().layout)
        .slot(data().spans(), static_cast<std::uint32_t>(sequence - ends_.begin()), token - first);
  }

  ElementRef at(const Index& index) const {
    return data().at(
        BlockPaged::offset(data().descriptor().shape, slot(index[0]), index[1], index[2]));
  }

  std::vector<std::uint64_t> ends_;
};

}  // namespace

Result<SourcePtr> open_source(const Tensor& tensor, const ViewOptions& options) {
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  HURRAY_EXPECT(head == nullptr || head->is_spatial(), Unsupported, "the tensor",
                "one with elements of its own", "a group, whose members are read one by one");
  HURRAY_ASSIGN(StoredData data, StoredData::open(tensor, options.mode));
  return std::visit(
      [&]<typename L>(const L& layout) -> Result<SourcePtr> {
        if constexpr (DenseLayout<L>) {
          return std::make_shared<DenseSource<L>>(std::move(data));
        } else if constexpr (SparseLayout<L>) {
          return std::make_shared<SparseSource<L>>(std::move(data));
        } else if constexpr (std::is_same_v<L, BlockPaged>) {
          HURRAY_ASSIGN(SequenceLengths lengths,
                        layout.sequence_lengths(tensor.descriptor.shape, data.spans(),
                                                options.sequence_lengths));
          return std::make_shared<PagedSource>(std::move(data), std::move(lengths));
        } else {
          return open_composite_source(tensor, std::move(data), options);
        }
      },
      tensor.descriptor.layout);
}

}  // namespace hurray
