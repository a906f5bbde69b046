// The three depths of validation, for a tensor and its members.
#include <algorithm>
#include <map>

#include "hurray/core/stop.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/tensor.hpp"
#include "tensor/members.hpp"
#include "tensor/source.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

Status for_each_member(const Tensor& tensor, FunctionRef<Status(const Tensor&)> check) {
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    HURRAY_TRY(poll_stop());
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

  // A page is visited once, however many sequences share it: its first slot, and the tokens in it.
  std::map<std::uint64_t, std::uint64_t> pages;
  for (std::uint32_t s = 0; s < paged.num_seqs; ++s) {
    const std::uint64_t capacity = paged.capacity(data.spans(), s);
    const std::uint64_t certain = capacity - std::min(capacity, spare);
    for (std::uint64_t token = 0; token < certain; token += paged.page_size) {
      HURRAY_TRY(poll_stop());
      std::uint64_t& tokens = pages[paged.slot(data.spans(), s, token)];
      tokens = std::max(tokens, std::min<std::uint64_t>(certain - token, paged.page_size));
    }
  }
  for (const auto& [first, tokens] : pages) {
    for (std::uint64_t slot = first; slot < first + tokens; ++slot) HURRAY_TRY(visit(slot));
  }
  return {};
}

Status check_parameters(const StoredData& data, const Quantization& scheme) {
  const Descriptor& descriptor = data.descriptor();
  const auto check = scheme_functions(scheme).check;
  const auto* paged = std::get_if<BlockPaged>(&descriptor.layout);
  HURRAY_ASSIGN(const std::uint64_t count, parameter_count(descriptor, scheme));
  const auto check_entry = [&](std::uint64_t entry) -> Status {
    HURRAY_TRY(poll_stop());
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

// Reads each place once, however many indices share it.
Status read_aliased_elements(const StoredData& data, const Strided& strided) {
  return for_each_reached_offset(data.descriptor().shape, strided,
                                 [&](std::int64_t offset) -> Status {
                                   HURRAY_TRY(data.value(data.at(offset), 0));
                                   return {};
                                 });
}

Status read_every_element(const Tensor& tensor, Mode mode, Budget& budget) {
  const Descriptor& descriptor = tensor.descriptor;
  if (const auto* paged = std::get_if<BlockPaged>(&descriptor.layout)) {
    HURRAY_ASSIGN(const StoredData data, StoredData::open(tensor, mode));
    return read_paged_elements(data, *paged);
  }
  // The budget that all members share is the one that counts.
  HURRAY_ASSIGN(const SourcePtr source,
                open_source(tensor, {.mode = mode, .work_limit = UINT64_MAX}));
  if (std::holds_alternative<Composite>(descriptor.layout)) {
    // Only a corrected element is a sum that can fail.
    return for_each_corrected(
        *source, budget, [](const Index& /*index*/, ElementRef /*element*/) { return Status{}; });
  }
  const auto* strided = std::get_if<Strided>(&descriptor.layout);
  if (strided != nullptr && !is_empty(descriptor.shape) &&
      !strides_nest(descriptor.shape, strided->strides)) {
    return read_aliased_elements(source->data(), *strided);
  }
  HURRAY_TRY(source->spend_on_visits(budget));
  return source->for_each_value(
      [](const Index& /*index*/, const Number& /*value*/) { return Status{}; });
}

// Reserved codes and overflowing sums show only when an element is read.
bool reading_can_fail(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  if (head == nullptr) return descriptor.type == ElementType::Float8E8M0;
  if (head->combine_op != CombineOp::Add || !head->is_spatial()) return false;
  const TypeCategory category = find_info(descriptor.type)->category;
  return category == TypeCategory::Signed || category == TypeCategory::Unsigned;
}

Status check_full(const Tensor& tensor, Mode mode, Budget& budget) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_TRY(for_each_member(
      tensor, [&](const Tensor& member) { return check_full(member, mode, budget); }));
  if (!std::holds_alternative<Composite>(descriptor.layout)) {
    HURRAY_ASSIGN(const StoredData data, StoredData::open(tensor, mode));
    const Quantization* scheme = descriptor.scheme();
    const bool excused = mode == Mode::Permissive && scheme != nullptr &&
                         std::holds_alternative<Mxfp>(*scheme);  // Ruling e8m0-zero.
    if (scheme != nullptr && !excused) HURRAY_TRY(check_parameters(data, *scheme));
  }
  return reading_can_fail(descriptor) ? read_every_element(tensor, mode, budget) : Status{};
}

}  // namespace

Status validate(const Tensor& tensor, Depth depth, const DescriptorOptions& options,
                std::uint64_t work_limit) {
  HURRAY_TRY(check_parse(tensor, options, 0));
  if (depth >= Depth::View) HURRAY_TRY(check_view(tensor));
  if (depth < Depth::Full) return {};
  Budget budget({.work_limit = work_limit});
  return check_full(tensor, options.mode, budget);
}

bool is_uninterpretable(const Error& error) {
  return error.kind() == ErrorKind::Unsupported ||
         error.clause() == "shape.dynamic-unresolved"_clause;
}

Status validate_for_view(const Tensor& tensor) {
  return validate(tensor, Depth::View, {.mode = Mode::Permissive});
}

}  // namespace hurray
