// The sources of tensors that own their data: dense, sparse and block-paged.
#include <algorithm>
#include <functional>
#include <utility>

#include "tensor/addressing.hpp"
#include "tensor/entry.hpp"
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
  SparseSource(StoredData stored, std::vector<std::uint64_t> sorted)
      : Source(std::move(stored)), sorted_(std::move(sorted)) {}

  bool is_complete() const override { return false; }

  Found find(const Index& index, ElementScratch& /*scratch*/) const override {
    std::optional<std::uint64_t> position;
    if constexpr (std::is_same_v<L, Coo>) {
      position = layout().find(shape(), data().spans(), index, sorted_);
    } else {
      position = layout().find(shape(), data().spans(), index);
    }
    if (!position) return std::nullopt;
    HURRAY_TRY(require_unchanged(index, *position));
    return data().at(static_cast<std::int64_t>(*position));
  }

  Status for_each(ElementVisitor visit) const override {
    return layout().for_each(shape(), data().spans(),
                             [&](const Index& index, std::uint64_t at) -> Status {
                               HURRAY_TRY(require_unchanged(index, at));
                               return visit(index, data().at(static_cast<std::int64_t>(at)));
                             });
  }

  std::span<const std::uint64_t> sorted_positions() const override { return sorted_; }

  Status spend_on_visits(Budget& /*budget*/) const override { return {}; }

 private:
  const L& layout() const { return std::get<L>(data().descriptor().layout); }
  const Shape& shape() const { return data().descriptor().shape; }

  // The index arrays are too large to copy, and another thread or process may write to them.
  Status require_unchanged(const Index& index, std::uint64_t position) const {
    const bool inside = std::equal(index.begin(), index.end(), shape().begin(), std::less());
    HURRAY_EXPECT(inside && position < layout().nnz, InvalidIndexData, "the index data",
                  "it to stay as it was checked", "changing");
    return {};
  }

  std::vector<std::uint64_t> sorted_;  // Of an unsorted COO tensor.
};

// The sequences' tokens, one sequence after another.
class PagedSource final : public View::Source {
 public:
  PagedSource(StoredData stored, SequenceLengths lengths)
      : Source(std::move(stored)),
        tokens_(std::get<BlockPaged>(data().descriptor().layout), std::move(lengths)) {}

  Found find(const Index& index, ElementScratch& /*scratch*/) const override { return at(index); }

  Status for_each(ElementVisitor visit) const override {
    return for_each_index(data().descriptor().shape,
                          [&](const Index& index) { return visit(index, at(index)); });
  }

  // Tokens with no elements still have parameters to visit.
  Status spend_on_visits(Budget& budget) const override {
    const Descriptor& descriptor = data().descriptor();
    const bool only_tokens = descriptor.quantization && is_empty(descriptor.shape);
    return only_tokens ? budget.work(descriptor.shape[0]) : Source::spend_on_visits(budget);
  }

  std::uint64_t parameter_entry(const Index& index) const override {
    return data().parameter_entry(index, slot(index[0]));
  }

 private:
  std::uint64_t slot(std::uint64_t token) const { return tokens_.slot(data().spans(), token); }

  ElementRef at(const Index& index) const {
    return data().at(
        BlockPaged::offset(data().descriptor().shape, slot(index[0]), index[1], index[2]));
  }

  PagedTokens tokens_;
};

template <SparseLayout L>
Result<SourcePtr> open_sparse_source(const L& layout, StoredData data) {
  std::vector<std::uint64_t> sorted;
  if constexpr (std::is_same_v<L, Coo>) {
    HURRAY_ASSIGN(sorted, layout.sorted_positions(data.descriptor().shape, data.spans()));
  }
  return std::make_shared<SparseSource<L>>(std::move(data), std::move(sorted));
}

}  // namespace

Status View::Source::for_each_value(ValueVisitor visit) const {
  return for_each([&](const Index& index, ElementRef element) {
    const Result<Number> value = data_.value(element, parameter_entry(index));
    const Status status = value ? visit(index, *value) : value.error();
    return status ? status : status.error().within(cat("element ", index));
  });
}

Status View::Source::spend_on_visits(Budget& budget) const {
  HURRAY_ASSIGN(const std::uint64_t count, element_count(data_.descriptor().shape));
  const std::uint64_t room = std::uint64_t{data_.spans()[0].size()} * 8 / data_.width();
  return budget.work(count - std::min(count, room));
}

bool View::Source::reads(ByteSpan memory) const {
  return std::ranges::any_of(data_.spans(), [&](ByteSpan span) { return overlap(span, memory); });
}

Result<SourcePtr> open_for_visiting(const Tensor& tensor, const ViewOptions& options,
                                    Budget& budget) {
  HURRAY_TRY(validate_for_view(tensor));
  HURRAY_ASSIGN(SourcePtr source, open_source(tensor, options));
  HURRAY_TRY(source->spend_on_visits(budget));
  return source;
}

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
          return open_sparse_source(layout, std::move(data));
        } else if constexpr (std::is_same_v<L, BlockPaged>) {
          HURRAY_ASSIGN(SequenceLengths lengths,
                        layout.sequence_lengths(tensor.descriptor.shape, data.spans(),
                                                options.sequence_lengths));
          return std::make_shared<PagedSource>(std::move(data), std::move(lengths));
        } else {
          static_assert(!AddressedBy<L, Addressing::Indirect>, "this layout needs a source");
          return open_composite_source(tensor, std::move(data), options);
        }
      },
      tensor.descriptor.layout);
}

}  // namespace hurray
