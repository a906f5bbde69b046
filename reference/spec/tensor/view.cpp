#include "hurray/tensor/view.hpp"

#include <utility>

#include "tensor/budget.hpp"
#include "tensor/source.hpp"

namespace hurray {
namespace {

// Appends `read` of every element of `tensor`, or of each member of a group.
template <typename T, typename Read>
Status append_all(const Tensor& tensor, const ViewOptions& options, Budget& budget,
                  std::vector<T>& list, const Read& read) {
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  if (head != nullptr && head->rule == CompositionRule::Group) {
    for (const Tensor& member : tensor.members) {
      HURRAY_TRY(append_all(member, options, budget, list, read));
    }
    return {};
  }
  HURRAY_ASSIGN(const SourcePtr source, open_source(tensor, options));
  const Shape& shape = tensor.descriptor.shape;
  HURRAY_ASSIGN(const std::uint64_t count, element_count(shape));
  HURRAY_TRY(budget.spend(Checked(count) * sizeof(T)));
  HURRAY_TRY(source->spend_on_visits(budget));
  T unstored{};
  if (!source->is_complete()) {
    HURRAY_ASSIGN(unstored, read(*source, Index(), std::nullopt));
  }
  const std::size_t first = list.size();
  list.resize(first + static_cast<std::size_t>(count), unstored);
  return source->for_each([&](const Index& index, ElementRef element) -> Status {
    HURRAY_ASSIGN(list[first + static_cast<std::size_t>(row_major_position(shape, index))],
                  read(*source, index, element));
    return {};
  });
}

template <typename T, typename Read>
Result<std::vector<T>> read_all(const Tensor& tensor, const ViewOptions& options,
                                const Read& read) {
  HURRAY_TRY(validate_for_view(tensor));
  Budget budget(options);
  std::vector<T> list;
  HURRAY_TRY(append_all(tensor, options, budget, list, read));
  return list;
}

Result<Number> value_at(const View::Source& source, const Index& index,
                        std::optional<ElementRef> element) {
  return source.data().value(element, element ? source.parameter_entry(index) : 0);
}

}  // namespace

View::View(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

Result<View> View::open(const Tensor& tensor, const ViewOptions& options) {
  HURRAY_TRY(validate_for_view(tensor));
  HURRAY_ASSIGN(SourcePtr source, open_source(tensor, options));
  return View(std::move(source));
}

const Descriptor& View::descriptor() const { return source_->data().descriptor(); }
std::uint32_t View::width() const { return source_->data().width(); }
bool View::is_complete() const { return source_->is_complete(); }

Result<ElementBits> View::bits(const Index& index) const {
  HURRAY_TRY(check_index(shape(), index));
  ElementScratch scratch{};
  HURRAY_ASSIGN(const auto element, source_->find(index, scratch));
  return source_->data().bits(element);
}

Result<Number> View::value(const Index& index) const {
  HURRAY_TRY(check_index(shape(), index));
  ElementScratch scratch{};
  HURRAY_ASSIGN(const auto element, source_->find(index, scratch));
  return value_at(*source_, index, element);
}

Status View::for_each_stored(ElementVisitor visit) const { return source_->for_each(visit); }

Result<Number> View::value_of(const Index& index, ElementRef element) const {
  HURRAY_TRY(check_index(shape(), index));
  return value_at(*source_, index, element);
}

Result<Parameters> View::parameters(const Index& index) const {
  HURRAY_EXPECT(descriptor().scheme() != nullptr, InvalidArgument, "the tensor", "a quantized one",
                "not quantized");
  HURRAY_TRY(check_index(shape(), index));
  return source_->data().parameters(source_->parameter_entry(index));
}

Result<std::vector<Number>> read_values(const Tensor& tensor, const ViewOptions& options) {
  return read_all<Number>(tensor, options, value_at);
}

Result<std::vector<ElementBits>> read_elements(const Tensor& tensor, const ViewOptions& options) {
  return read_all<ElementBits>(
      tensor, options,
      [](const View::Source& source, const Index& /*index*/, std::optional<ElementRef> element) {
        return source.data().bits(element);
      });
}

}  // namespace hurray
