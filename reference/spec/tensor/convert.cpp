// Changing the element type, of a whole tensor or of a box.
#include "hurray/tensor/convert.hpp"

#include <algorithm>

#include "core/elements.hpp"
#include "tensor/entry.hpp"
#include "tensor/plain.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

Result<std::uint32_t> converted_width(const View::Source& source, ElementType type) {
  if (keeps_bits(source.data().descriptor(), type)) return source.data().width();
  HURRAY_EXPECT(find_info(type) != nullptr, Unsupported, "the result's type",
                "one of the 26 public types", name(type));
  HURRAY_EXPECT(source.is_complete() || type != ElementType::Float8E8M0, Unsupported,
                "the result's type", "one with a zero, for a sparse tensor", name(type));
  return find_info(type)->bits;
}

// The place of `index` in the box's row-major order, if the box holds it, and holds no index twice.
std::optional<std::int64_t> position_in(const Box& box, const Index& index) {
  std::int64_t position = 0;
  for (std::size_t k = 0; k < box.size(); ++k) {
    const auto count = static_cast<std::int64_t>(box[k].count);
    const std::int64_t step = count > 1 ? box[k].step : 1;
    const auto distance = static_cast<std::int64_t>(index[k] - box[k].start);
    const std::int64_t i = distance / step;
    if (distance % step != 0 || i < 0 || i >= count) return std::nullopt;
    position = position * count + i;
  }
  return position;
}

// Whether to go through a sparse tensor's entries, and not to search for each element of the box.
bool has_fewer_entries(const View::Source& source, const BoxToRead& box) {
  const std::optional<std::uint64_t> nnz = layout_nnz(source.data().descriptor().layout);
  const auto repeats = [](const Range& range) { return range.step == 0; };
  return nnz && *nnz < *element_count(box.shape) && std::ranges::none_of(box.ranges, repeats);
}

}  // namespace

bool keeps_bits(const Descriptor& from, ElementType type) {
  return from.type == type && !from.quantization;
}

Result<ElementRef> converted(const View::Source& source, const Index& index, ElementRef element,
                             ElementType type, ElementScratch& scratch) {
  if (keeps_bits(source.data().descriptor(), type)) return element;
  const Result<Number> value = source.data().value(element, source.parameter_entry(index));
  const Result<ElementBits> bits = value ? encode_element(type, *value) : value.error();
  if (!bits) return bits.error().within(cat("element ", index));
  return in_scratch(scratch, find_info(type)->bits, *bits);
}

Descriptor retyped(const Descriptor& like, ElementType type) {
  Descriptor result{
      .type = type, .shape = like.shape, .shard = like.shard, .member_role = like.member_role};
  if (type == like.type) result.extension_type = like.extension_type;
  return result;
}

Result<Tensor> plain_convert(const Tensor& tensor, ElementType type, const Layout& layout,
                             const ViewOptions& options) {
  Budget budget(options);
  HURRAY_ASSIGN(const SourcePtr source, open_for_visiting(tensor, options, budget));
  HURRAY_TRY(converted_width(*source, type));
  const auto for_each = [&](ElementVisitor visit) {
    return source->for_each([&](const Index& index, ElementRef stored) -> Status {
      ElementScratch scratch{};
      HURRAY_ASSIGN(const ElementRef element, converted(*source, index, stored, type, scratch));
      return visit(index, element);
    });
  };
  const Elements values{retyped(tensor.descriptor, type), {}, source->is_complete(), for_each};
  return write_as(values, layout, *source, options, budget);
}

Result<Shape> box_shape(const Shape& shape, const Box& box) {
  HURRAY_EXPECT(box.size() <= shape.size(), InvalidArgument, "the number of ranges",
                cat("at most the rank, ", shape.size()), box.size());
  Shape counts = shape;
  for (std::size_t k = 0; k < box.size(); ++k) {
    HURRAY_TRY(check_range(box[k], shape[k], k));
    counts[k] = box[k].count;
  }
  return counts;
}

Result<BoxToRead> plan_box(MutableByteSpan out, const View::Source& source, const Box& box,
                           ElementType type) {
  const Shape& whole = source.data().descriptor().shape;
  BoxToRead plan{.ranges = box, .type = type};
  HURRAY_ASSIGN(plan.shape, box_shape(whole, box));
  for (std::size_t k = box.size(); k < whole.size(); ++k) plan.ranges.push_back({0, whole[k]});
  HURRAY_ASSIGN(plan.width, converted_width(source, type));
  HURRAY_ASSIGN(const std::uint64_t count, element_count(plan.shape));
  HURRAY_ASSIGN(const std::uint64_t size, packed_size(count, plan.width).size("the box's size"));
  HURRAY_EXPECT(out.size() >= size, BufferTooSmall, "the size of out", cat("at least ", size),
                out.size());
  plan.out = out.first(static_cast<std::size_t>(size));
  HURRAY_EXPECT(!source.reads(plan.out), InvalidArgument, "out", "memory of its own",
                "overlapping the tensor");
  return plan;
}

Status plain_read_box(const View::Source& source, const BoxToRead& box) {
  std::ranges::fill(box.out, std::uint8_t{0});
  const auto store = [&](const Index& index, ElementRef stored, std::int64_t position) -> Status {
    ElementScratch scratch{};
    HURRAY_ASSIGN(const ElementRef element, converted(source, index, stored, box.type, scratch));
    copy_element(element, box.out.data(), position, box.width);
    return {};
  };
  if (has_fewer_entries(source, box)) {
    return source.for_each([&](const Index& index, ElementRef stored) {
      const std::optional<std::int64_t> position = position_in(box.ranges, index);
      return position ? store(index, stored, *position) : Status{};
    });
  }
  std::int64_t position = 0;
  return for_each_index(box.shape, [&](Index index) -> Status {
    for (std::size_t k = 0; k < index.size(); ++k) index[k] = index_in(box.ranges[k], index[k]);
    ElementScratch merged{};
    HURRAY_ASSIGN(const auto stored, source.find(index, merged));
    if (stored) HURRAY_TRY(store(index, *stored, position));
    ++position;
    return {};
  });
}

}  // namespace hurray
