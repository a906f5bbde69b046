// The merged view of a partition or an overlay (layouts/composite.md, Composition Semantics).
#include <algorithm>
#include <utility>

#include "core/order.hpp"
#include "hurray/core/stop.hpp"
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
  Number sum;
  bool wrapped = false;
  if (const auto* i = std::get_if<std::int64_t>(&x)) {
    const Result<std::int64_t> exact = (Checked(*i) + std::get<std::int64_t>(y)).get("the sum");
    wrapped = !exact;
    if (exact) sum = *exact;
  } else {
    const std::uint64_t modular = std::get<std::uint64_t>(x) + std::get<std::uint64_t>(y);
    wrapped = modular < std::get<std::uint64_t>(x);
    sum = modular;
  }
  HURRAY_ASSIGN(const ElementBits bits, encode_element(type, sum));
  HURRAY_REQUIRE(!wrapped && decode_element(type, bits) == sum, "overlay.add-overflow"_clause,
                 InvalidValue, "an overlay's sum", cat("a value of ", name(type)),
                 cat(to_string(x), " + ", to_string(y)));
  return bits;
}

class CompositeSource : public View::Source {
 public:
  CompositeSource(StoredData stored, std::vector<SourcePtr> members, BoxTree boxes)
      : Source(std::move(stored)), members_(std::move(members)), boxes_(std::move(boxes)) {}

  Status spend_on_visits(Budget& budget) const override {
    for (const SourcePtr& member : members_) HURRAY_TRY(member->spend_on_visits(budget));
    return {};
  }

  bool reads(ByteSpan memory) const override {
    return std::ranges::any_of(members_,
                               [&](const SourcePtr& member) { return member->reads(memory); });
  }

  const std::vector<SourcePtr>& members() const { return members_; }
  const BoxTree& boxes() const { return boxes_; }

 protected:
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

 private:
  std::vector<SourcePtr> members_;
  BoxTree boxes_;
};

class PartitionSource final : public CompositeSource {
 public:
  using CompositeSource::CompositeSource;

  bool is_complete() const override {
    return std::ranges::all_of(members(),
                               [](const SourcePtr& member) { return member->is_complete(); });
  }

  Found find(const Index& index, ElementScratch& scratch) const override {
    return member_at(boxes().containing(index)[0], index, scratch);
  }

  Status for_each(ElementVisitor visit) const override {
    for (std::size_t m = 0; m < members().size(); ++m) {
      HURRAY_TRY(members()[m]->for_each([&](const Index& local, ElementRef stored) -> Status {
        ElementScratch scratch{};
        HURRAY_ASSIGN(const ElementRef element, decoded(m, local, stored, scratch));
        return visit(to_parent(members()[m]->data().descriptor(), local), element);
      }));
    }
    return {};
  }
};

static_assert(kBytesToList >= 3 * sizeof(Keyed), "to grow a list, and to sort it");

// Which members of an overlay to merge at each index, in a form that costs what they store.
struct Coverage {
  // The base, and each correction that stores so much that it may as well be asked at every index.
  Members wide = {0};

  // The elements of the other corrections: a row-major position and a member, in that order.
  std::vector<Keyed> listed;

  // The members at `position`. Their entries in `listed` start at `next`, which moves past them.
  Members at(std::uint64_t position, std::size_t& next) const {
    Members members = wide;
    for (; next < listed.size() && listed[next].key == position; ++next) {
      members.push_back(listed[next].item);
    }
    if (members.size() > wide.size()) std::sort(members.begin(), members.end());
    return members;
  }
};

class OverlaySource final : public CompositeSource {
 public:
  OverlaySource(StoredData stored, std::vector<SourcePtr> members, BoxTree boxes,
                const ViewOptions& options)
      : CompositeSource(std::move(stored), std::move(members), std::move(boxes)),
        limits_(options) {}

  bool is_complete() const override { return base().is_complete(); }

  Found find(const Index& index, ElementScratch& scratch) const override {
    return merged(boxes().containing(index), index, scratch);
  }

  Status for_each(ElementVisitor visit) const override {
    HURRAY_ASSIGN(const Coverage coverage, find_coverage());
    if (is_complete() || coverage.wide.size() > 1) return visit_everywhere(coverage, visit);
    HURRAY_TRY(visit_listed(coverage, visit));
    return base().for_each([&](const Index& index, ElementRef stored) -> Status {
      const std::uint64_t position = row_major_position(shape(), index);
      if (std::ranges::binary_search(coverage.listed, position, {}, &Keyed::key)) return {};
      ElementScratch scratch{};
      HURRAY_ASSIGN(const ElementRef element, decoded(0, index, stored, scratch));
      return visit(index, element);
    });
  }

  Status for_each_corrected(Budget& budget, ElementVisitor visit) const {
    for (std::size_t m = 1; m < members().size(); ++m)
      HURRAY_TRY(members()[m]->spend_on_visits(budget));
    HURRAY_ASSIGN(const Coverage coverage, find_coverage());
    return coverage.wide.size() > 1 ? visit_everywhere(coverage, visit)
                                    : visit_listed(coverage, visit);
  }

 private:
  // A wide correction stores at least one in so many of the head's elements.
  static constexpr std::uint64_t kWide = 8;

  const Source& base() const { return *members()[0]; }
  const Shape& shape() const { return data().descriptor().shape; }

  Result<Coverage> find_coverage() const {
    Coverage coverage;
    Budget budget = limits_;
    HURRAY_ASSIGN(const std::uint64_t total, element_count(shape()));
    for (std::size_t m = 1; m < members().size(); ++m) {
      const Descriptor& correction = members()[m]->data().descriptor();
      const std::uint64_t stored =
          layout_nnz(correction.layout).value_or(*element_count(correction.shape));
      if (stored > total / kWide) {
        coverage.wide.push_back(m);
        continue;
      }
      HURRAY_TRY(members()[m]->spend_on_visits(budget));
      HURRAY_TRY(budget.spend(Checked(stored) * kBytesToList));
      HURRAY_TRY(members()[m]->for_each([&](const Index& local, ElementRef /*element*/) {
        coverage.listed.push_back({row_major_position(shape(), to_parent(correction, local)), m});
        return Status{};
      }));
    }
    HURRAY_TRY(sort_by_key(coverage.listed));
    return coverage;
  }

  Status visit_everywhere(const Coverage& coverage, ElementVisitor visit) const {
    std::uint64_t position = 0;
    std::size_t next = 0;
    return for_each_index(shape(), [&](const Index& index) {
      return visit_merged(coverage.at(position++, next), index, visit);
    });
  }

  Status visit_listed(const Coverage& coverage, ElementVisitor visit) const {
    for (std::size_t next = 0; next < coverage.listed.size();) {
      const std::uint64_t position = coverage.listed[next].key;
      HURRAY_TRY(visit_merged(coverage.at(position, next), index_at(shape(), position), visit));
    }
    return {};
  }

  Status visit_merged(const Members& here, const Index& index, ElementVisitor visit) const {
    HURRAY_TRY(poll_stop(here.size()));
    ElementScratch scratch{};
    HURRAY_ASSIGN(const auto element, merged(here, index, scratch));
    return element ? visit(index, *element) : Status{};
  }

  // `here` has every member that stores `index`, in order.
  Found merged(const Members& here, const Index& index, ElementScratch& scratch) const {
    if (std::get<Composite>(data().descriptor().layout).combine_op == CombineOp::Add) {
      return sum_at(here, index, scratch);
    }
    // The last member wins, and only with what it stores (ruling overlay-sparse-replace).
    for (std::size_t i = here.size(); i-- > 0;) {
      Found found = member_at(here[i], index, scratch);
      if (!found || *found) return found;
    }
    return std::nullopt;
  }

  Found sum_at(const Members& here, const Index& index, ElementScratch& scratch) const {
    std::optional<ElementBits> sum;
    for (const std::size_t m : here) {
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

  Budget limits_;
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
  HURRAY_ASSIGN(BoxTree boxes, BoxTree::of(tensor.members, tensor.descriptor.rank()));
  if (std::get<Composite>(tensor.descriptor.layout).rule == CompositionRule::Partition) {
    return std::make_shared<PartitionSource>(std::move(data), std::move(members), std::move(boxes));
  }
  return std::make_shared<OverlaySource>(std::move(data), std::move(members), std::move(boxes),
                                         options);
}

std::vector<const View::Source*> members_within(const View::Source& source, const Index& offset,
                                                const Shape& shape) {
  const auto& composite = static_cast<const CompositeSource&>(source);
  std::vector<const View::Source*> found;
  for (const std::size_t m : composite.boxes().overlapping(offset, shape)) {
    found.push_back(composite.members()[m].get());
  }
  return found;
}

Status for_each_corrected(const View::Source& source, Budget& budget, ElementVisitor visit) {
  return static_cast<const OverlaySource&>(source).for_each_corrected(budget, visit);
}

}  // namespace hurray
