// The three depths of validation, for a tensor and its members.
#include <cstdlib>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/tensor.hpp"
#include "tensor/source.hpp"

namespace hurray {
namespace {

Status for_each_member(const Tensor& tensor, FunctionRef<Status(const Tensor&)> check) {
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    if (const Status status = check(tensor.members[i]); !status) {
      return status.error().within(cat("member ", i));
    }
  }
  return {};
}

Status check_parse(const Tensor& tensor, const DescriptorOptions& options, std::size_t depth) {
  HURRAY_TRY(validate(tensor.descriptor, options));
  HURRAY_TRY(check_composite_depth(tensor.descriptor, depth));
  HURRAY_TRY(for_each_member(
      tensor, [&](const Tensor& member) { return check_parse(member, options, depth + 1); }));
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    HURRAY_TRY(check_member(tensor.descriptor, tensor.members[i].descriptor, i));
  }
  return check_closed(tensor);
}

Status check_mergeable(const Tensor& tensor, const Composite& head) {
  using enum ElementType;
  const ElementType type = tensor.descriptor.type;
  HURRAY_REQUIRE(!is_private(head.rule), "composite.rule-private"_clause, Unsupported,
                 "composition_rule", "a rule whose meaning is known", name(head.rule));
  if (!head.is_spatial()) return {};
  for (const Tensor& member : tensor.members) {
    HURRAY_REQUIRE(holds_dequantized(type) || !member.descriptor.quantization,
                   "composite.quantized-head-type"_clause, Unsupported, "type_tag",
                   "float16, bfloat16, float32 or float64 over a quantized member", name(type));
  }
  // Sums are made in double, which would lose a float128's bits.
  const bool adds = find_info(type) != nullptr && type != Bool && type != Float128;
  HURRAY_REQUIRE(head.combine_op != CombineOp::Add || adds, "overlay.add-overflow"_clause,
                 Unsupported, "type_tag", "a type that an overlay can add", name(type));
  return {};
}

Status check_view(const Tensor& tensor) {
  HURRAY_TRY(validate_extents(tensor.descriptor));
  HURRAY_TRY(check_buffers(tensor));
  if (const auto* head = std::get_if<Composite>(&tensor.descriptor.layout)) {
    HURRAY_TRY(check_mergeable(tensor, *head));
  }
  return for_each_member(tensor, [](const Tensor& member) { return check_view(member); });
}

// A slot that holds no token is undefined, its scale too. Without token counts, only the slots that
// no spread of the tokens could leave empty are certain to hold one.
Status for_each_certain_slot(const StoredData& data, const BlockPaged& paged,
                             FunctionRef<Status(std::uint64_t)> visit) {
  std::uint64_t spare = 0 - data.descriptor().shape[0];
  for (std::uint32_t s = 0; s < paged.num_seqs; ++s) spare += paged.capacity(data.spans(), s);
  for (std::uint32_t s = 0; s < paged.num_seqs; ++s) {
    const std::uint64_t capacity = paged.capacity(data.spans(), s);
    for (std::uint64_t token = 0; token + spare < capacity; ++token) {
      HURRAY_TRY(visit(paged.slot(data.spans(), s, token)));
    }
  }
  return {};
}

Status check_parameters(const StoredData& data, const Quantization& scheme) {
  const Descriptor& descriptor = data.descriptor();
  const auto check = scheme_functions(scheme).check;
  const auto* paged = std::get_if<BlockPaged>(&descriptor.layout);
  HURRAY_ASSIGN(const std::uint64_t count, parameter_count(descriptor, scheme));
  const auto check_entry = [&](std::uint64_t entry) {
    return check(descriptor.type, data.parameters(entry), entry);
  };
  if (paged == nullptr || grouping(scheme).by != Grouping::By::Block) {
    for (std::uint64_t entry = 0; entry < count; ++entry) HURRAY_TRY(check_entry(entry));
    return {};
  }
  return for_each_certain_slot(data, *paged, check_entry);
}

Status read_paged_elements(const StoredData& data, const BlockPaged& paged) {
  const Shape& shape = data.descriptor().shape;
  if (is_empty(shape)) return {};
  return for_each_certain_slot(data, paged, [&](std::uint64_t slot) {
    return for_each_index({shape[1], shape[2]}, [&](const Index& index) -> Status {
      const std::int64_t offset = BlockPaged::offset(shape, slot, index[0], index[1]);
      const Result<Number> value = data.value(data.at(offset), 0);
      return value ? Status{} : value.error().within(cat("slot ", slot));
    });
  });
}

// The offsets that a strided tensor reaches, from the start of its extent. Each dimension takes one
// pass over the extent, however many indices share an offset.
std::vector<bool> reached_offsets(const Shape& shape, const Strides& strides,
                                  const Extent& extent) {
  std::vector<bool> reached(static_cast<std::size_t>(extent.end - extent.begin));
  reached[0] = true;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const auto step = static_cast<std::size_t>(shape[k] > 1 ? std::abs(strides[k]) : 0);
    for (std::size_t first = 0; first < step; ++first) {
      std::uint64_t left = 0;
      for (std::size_t at = first; at < reached.size(); at += step) {
        if (reached[at]) left = shape[k];
        reached[at] = left > 0;
        if (left > 0) --left;
      }
    }
  }
  return reached;
}

Status read_every_element(const Tensor& tensor, Mode mode) {
  if (const auto* paged = std::get_if<BlockPaged>(&tensor.descriptor.layout)) {
    HURRAY_ASSIGN(const StoredData data, StoredData::open(tensor, mode));
    return read_paged_elements(data, *paged);
  }
  HURRAY_ASSIGN(const SourcePtr source, open_source(tensor, {.mode = mode}));
  const Shape& shape = tensor.descriptor.shape;
  const auto* strided = std::get_if<Strided>(&tensor.descriptor.layout);
  if (strided != nullptr && !is_empty(shape) && !strides_nest(shape, strided->strides)) {
    HURRAY_ASSIGN(const Extent extent, strided->extent(shape));
    std::int64_t offset = extent.begin;
    for (const bool reached : reached_offsets(shape, strided->strides, extent)) {
      if (reached) HURRAY_TRY(source->data().value(source->data().at(offset), 0));
      ++offset;
    }
    return {};
  }
  return source->for_each([&](const Index& index, ElementRef element) -> Status {
    const Result<Number> value = source->data().value(element, 0);
    return value ? Status{} : value.error().within(cat("element ", index));
  });
}

// Reserved codes and overflowing sums show only when an element is read.
bool reading_can_fail(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  if (head == nullptr) return descriptor.type == ElementType::Float8E8M0;
  if (head->combine_op != CombineOp::Add || !head->is_spatial()) return false;
  const TypeCategory category = find_info(descriptor.type)->category;
  return category == TypeCategory::Signed || category == TypeCategory::Unsigned;
}

Status check_full(const Tensor& tensor, Mode mode) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_TRY(
      for_each_member(tensor, [&](const Tensor& member) { return check_full(member, mode); }));
  if (!std::holds_alternative<Composite>(descriptor.layout)) {
    HURRAY_ASSIGN(const StoredData data, StoredData::open(tensor, mode));
    const Quantization* scheme = descriptor.scheme();
    const bool excused = mode == Mode::Permissive && scheme != nullptr &&
                         std::holds_alternative<Mxfp>(*scheme);  // Ruling e8m0-zero.
    if (scheme != nullptr && !excused) HURRAY_TRY(check_parameters(data, *scheme));
  }
  return reading_can_fail(descriptor) ? read_every_element(tensor, mode) : Status{};
}

}  // namespace

Status validate(const Tensor& tensor, Depth depth, const DescriptorOptions& options) {
  HURRAY_TRY(check_parse(tensor, options, 0));
  if (depth >= Depth::View) HURRAY_TRY(check_view(tensor));
  if (depth >= Depth::Full) HURRAY_TRY(check_full(tensor, options.mode));
  return {};
}

bool is_uninterpretable(const Error& error) {
  return error.kind() == ErrorKind::Unsupported ||
         error.clause() == "shape.dynamic-unresolved"_clause;
}

Status validate_for_view(const Tensor& tensor) {
  return validate(tensor, Depth::View, {.mode = Mode::Permissive});
}

}  // namespace hurray
