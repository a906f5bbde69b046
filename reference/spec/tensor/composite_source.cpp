// The merged view of a partition or an overlay (layouts/composite.md, Composition Semantics).
#include <algorithm>
#include <utility>

#include "tensor/boxes.hpp"
#include "tensor/source.hpp"

namespace hurray {
namespace {

using Found = Result<std::optional<ElementRef>>;

// `a + b` in the head's type: floats round at each step, and integers must not overflow.
Result<ElementBits> add_elements(ElementType type, ElementBits a, ElementBits b) {
  const Number x = decode_element(type, a);
  const Number y = decode_element(type, b);
  if (const auto* real = std::get_if<double>(&x)) return encode_element(type, *real + to_double(y));
  if (const auto* z = std::get_if<Complex>(&x)) {
    const auto& w = std::get<Complex>(y);
    return encode_element(type, Complex{z->real + w.real, z->imag + w.imag});
  }
  Number sum = x;
  bool wrapped = false;
  if (auto* i = std::get_if<std::int64_t>(&sum)) {
    wrapped = __builtin_add_overflow(*i, std::get<std::int64_t>(y), i);
  } else if (auto* u = std::get_if<std::uint64_t>(&sum)) {
    wrapped = __builtin_add_overflow(*u, std::get<std::uint64_t>(y), u);
  }
  HURRAY_ASSIGN(const ElementBits bits, encode_element(type, sum));
  HURRAY_REQUIRE(!wrapped && decode_element(type, bits) == sum, "overlay.add-overflow"_clause,
                 InvalidValue, "an overlay's sum", cat("a value of ", name(type)),
                 cat(to_string(x), " + ", to_string(y)));
  return bits;
}

class CompositeSource final : public View::Source {
 public:
  CompositeSource(StoredData stored, std::vector<SourcePtr> members)
      : Source(std::move(stored)),
        head_(std::get<Composite>(data().descriptor().layout)),
        members_(std::move(members)) {}

  bool is_complete() const override {
    if (head_.rule == CompositionRule::Overlay) return members_[0]->is_complete();
    return std::all_of(members_.begin(), members_.end(),
                       [](const SourcePtr& member) { return member->is_complete(); });
  }

  Found find(const Index& index, ElementScratch& scratch) const override {
    if (head_.combine_op == CombineOp::Add) return sum_at(index, scratch);
    // The last member wins, and only with what it stores (ruling overlay-sparse-replace).
    for (std::size_t m = members_.size(); m-- > 0;) {
      Found found = member_at(m, index, scratch);
      if (!found || *found) return found;
    }
    return std::nullopt;
  }

  Status for_each(ElementVisitor visit) const override {
    for (std::size_t m = 0; m < members_.size(); ++m) {
      HURRAY_TRY(members_[m]->for_each([&](const Index& local, ElementRef stored) -> Status {
        const Index index = to_parent(members_[m]->data().descriptor(), local);
        ElementScratch scratch{};
        if (head_.rule == CompositionRule::Partition) {
          HURRAY_ASSIGN(const ElementRef element, decoded(m, local, stored, scratch));
          return visit(index, element);
        }
        // An overlay's index is visited for the first member that stores it.
        for (std::size_t earlier = 0; earlier < m; ++earlier) {
          HURRAY_ASSIGN(const auto seen, member_at(earlier, index, scratch));
          if (seen) return {};
        }
        HURRAY_ASSIGN(const auto merged, find(index, scratch));
        return visit(index, merged.value_or(stored));
      }));
      if (head_.rule == CompositionRule::Overlay && is_complete()) break;
    }
    return {};
  }

 private:
  // A member's element in the head's type (ruling member-type).
  Result<ElementRef> decoded(std::size_t m, const Index& local, ElementRef stored,
                             ElementScratch& scratch) const {
    const Source& member = *members_[m];
    if (!member.data().descriptor().quantization) return stored;
    HURRAY_ASSIGN(const Number value, member.data().value(stored, member.parameter_entry(local)));
    HURRAY_ASSIGN(const ElementBits bits, encode_element(data().descriptor().type, value));
    return in_scratch(scratch, data().width(), bits);
  }

  Found member_at(std::size_t m, const Index& index, ElementScratch& scratch) const {
    const std::optional<Index> local = to_local(members_[m]->data().descriptor(), index);
    if (!local) return std::nullopt;
    HURRAY_ASSIGN(const auto stored, members_[m]->find(*local, scratch));
    if (!stored) return std::nullopt;
    HURRAY_ASSIGN(const ElementRef element, decoded(m, *local, *stored, scratch));
    return element;
  }

  Found sum_at(const Index& index, ElementScratch& scratch) const {
    std::optional<ElementBits> sum;
    for (std::size_t m = 0; m < members_.size(); ++m) {
      HURRAY_ASSIGN(const auto element, member_at(m, index, scratch));
      if (!element) continue;
      ElementBits term = load_element(*element, data().width());
      if (sum) {
        HURRAY_ASSIGN(term, add_elements(data().descriptor().type, *sum, term));
      }
      sum = term;
    }
    if (!sum) return std::nullopt;
    return in_scratch(scratch, data().width(), *sum);
  }

  Composite head_;
  std::vector<SourcePtr> members_;
};

}  // namespace

Result<SourcePtr> open_composite_source(const Tensor& tensor, StoredData data,
                                        const ViewOptions& options) {
  std::vector<SourcePtr> members;
  for (const Tensor& member : tensor.members) {
    const Result<SourcePtr> source = open_source(member, options);
    if (!source) return source.error().within(cat("member ", members.size()));
    members.push_back(*source);
  }
  return std::make_shared<CompositeSource>(std::move(data), std::move(members));
}

}  // namespace hurray
