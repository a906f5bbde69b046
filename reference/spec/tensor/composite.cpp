#include "hurray/tensor/composite.hpp"

#include <utility>

#include "tensor/boxes.hpp"
#include "tensor/members.hpp"

namespace hurray {
namespace {

const Composite* head_fields(const Descriptor& descriptor) {
  return std::get_if<Composite>(&descriptor.layout);
}

std::size_t declared_members(const Tensor& tensor) {
  const Composite* head = head_fields(tensor.descriptor);
  return head != nullptr ? head->member_count : 0;
}

Status check_box(const Descriptor& head, const Descriptor& member) {
  const LayoutTag tag = layout_tag(member.layout);
  HURRAY_REQUIRE(tag != LayoutTag::BlockPaged, "composite.paged-member"_clause, InvalidComposite,
                 "its layout", "one that can be a shard", name(tag));
  HURRAY_REQUIRE(tag != LayoutTag::Csf, "composite.csf-member"_clause, InvalidComposite,
                 "its layout", "one that can be a shard", name(tag));
  HURRAY_REQUIRE(member.shard.has_value(), "composite.member-shard"_clause, InvalidComposite,
                 "its shard section", "one", "missing");
  HURRAY_REQUIRE(member.shard->parent_shape == head.shape, "composite.member-parent"_clause,
                 InvalidComposite, "parent_shape", cat("the head's shape, ", head.shape),
                 member.shard->parent_shape);
  // A quantized member decodes to whatever the head says (ruling member-type).
  HURRAY_REQUIRE(member.quantization ||
                     (member.type == head.type && member.extension_type == head.extension_type),
                 "composite.member-type"_clause, InvalidComposite, "type_tag",
                 cat("the head's, ", name(head.type)), name(member.type));
  return {};
}

Status check_overlay_role(const Descriptor& head, const Descriptor& member, std::size_t position) {
  HURRAY_REQUIRE(head_fields(member) == nullptr, "overlay.nested-head"_clause, InvalidComposite,
                 "its layout", "one that can carry a role in an overlay", "composite");
  HURRAY_REQUIRE(member.member_role.has_value(), "overlay.member-section"_clause, InvalidComposite,
                 "its composite member section", "one in an overlay", "missing");
  const MemberRole role = *member.member_role;
  if (position > 0) {
    HURRAY_REQUIRE(role == MemberRole::Correction, "overlay.single-base"_clause, InvalidComposite,
                   "member_role", "correction", name(role));
    return {};
  }
  HURRAY_REQUIRE(role == MemberRole::Base, "overlay.base-first"_clause, InvalidComposite,
                 "member_role", "base", name(role));
  HURRAY_REQUIRE(member.shape == head.shape, "overlay.base-span"_clause, InvalidComposite,
                 "the base's shape", cat("the head's, ", head.shape), member.shape);
  return {};
}

Status check_member_of(const Composite& fields, const Descriptor& head, const Descriptor& member,
                       std::size_t position) {
  if (fields.is_spatial()) HURRAY_TRY(check_box(head, member));
  if (fields.rule == CompositionRule::Overlay) return check_overlay_role(head, member, position);
  HURRAY_REQUIRE(!member.member_role || is_private(fields.rule), "composite.member-section"_clause,
                 InvalidComposite, "its composite member section",
                 cat("none in a ", name(fields.rule)), "present");
  return {};
}

// We read a sparse correction under replace, and do not write one (ruling overlay-sparse-replace).
Status check_correction_writable(CombineOp op, const Descriptor& correction) {
  HURRAY_REQUIRE(op != CombineOp::Replace || addressing(correction.layout) != Addressing::Sparse,
                 "overlay.sparse-replace"_clause, InvalidComposite, "a correction's layout",
                 "a dense one under replace", name(layout_tag(correction.layout)));
  return {};
}

Result<Tensor> make_composite(ElementType type, Shape shape, CompositionRule rule, CombineOp op,
                              std::vector<Tensor> members) {
  Tensor head;
  head.descriptor.type = type;
  head.descriptor.shape = std::move(shape);
  head.descriptor.layout = Composite{rule, op, static_cast<std::uint32_t>(members.size())};
  if (is_private(type) && !members.empty()) {
    head.descriptor.extension_type = members[0].descriptor.extension_type;
  }
  head.members = std::move(members);
  HURRAY_TRY(validate(head, Depth::View));
  return head;
}

}  // namespace

Status check_member(const Descriptor& head, const Descriptor& member, std::size_t position) {
  const Composite* fields = head_fields(head);
  HURRAY_REQUIRE(fields != nullptr && position < fields->member_count, "composite.binding"_clause,
                 InvalidComposite, "the number of members",
                 fields != nullptr ? fields->member_count : 0, cat("at least ", position + 1));
  const Status status = check_member_of(*fields, head, member, position);
  return status ? status : status.error().within(cat("member ", position));
}

Status check_closed(const Tensor& head) {
  HURRAY_REQUIRE(head.members.size() == declared_members(head), "composite.torn"_clause,
                 InvalidComposite, "the number of members", declared_members(head),
                 head.members.size());
  const Composite* fields = head_fields(head.descriptor);
  if (fields == nullptr || fields->rule != CompositionRule::Partition) return {};
  return check_exact_cover(head.descriptor.shape, head.members);
}

Status check_composite_depth(const Descriptor& descriptor, std::size_t enclosing_heads) {
  HURRAY_REQUIRE(head_fields(descriptor) == nullptr || enclosing_heads < kMaxCompositeDepth,
                 "composite.depth"_clause, InvalidComposite, "the number of nested heads",
                 cat("at most ", kMaxCompositeDepth), enclosing_heads + 1);
  return {};
}

Result<std::optional<Tensor>> CompositeAssembler::push(Tensor tensor) {
  HURRAY_TRY(check_composite_depth(tensor.descriptor, open_.size()));
  if (is_open()) {
    HURRAY_TRY(
        check_member(open_.back().descriptor, tensor.descriptor, open_.back().members.size()));
  }
  while (tensor.members.size() == declared_members(tensor)) {
    HURRAY_TRY(check_closed(tensor));
    if (!is_open()) return std::optional(std::move(tensor));
    open_.back().members.push_back(std::move(tensor));
    tensor = std::move(open_.back());
    open_.pop_back();
  }
  open_.push_back(std::move(tensor));
  return std::nullopt;
}

Status CompositeAssembler::finish() const {
  return is_open() ? check_closed(open_.back()) : Status{};
}

Result<Tensor> make_partition(ElementType type, std::vector<Tensor> shards) {
  HURRAY_EXPECT(!shards.empty() && shards[0].descriptor.shard, InvalidArgument, "the first shard",
                "a tensor with a shard section", "missing");
  Shape shape = shards[0].descriptor.shard->parent_shape;
  return make_composite(type, std::move(shape), CompositionRule::Partition, CombineOp::None,
                        std::move(shards));
}

Result<Tensor> make_overlay(ElementType type, CombineOp op, Tensor base,
                            std::vector<Tensor> corrections) {
  const Shape shape = base.descriptor.shape;
  const Shard whole{shape, Index(shape.size())};
  for (Tensor& correction : corrections) {
    HURRAY_TRY(check_correction_writable(op, correction.descriptor));
    if (!correction.descriptor.shard) correction.descriptor.shard = whole;
    correction.descriptor.member_role = MemberRole::Correction;
  }
  base.descriptor.shard = whole;
  base.descriptor.member_role = MemberRole::Base;
  corrections.insert(corrections.begin(), std::move(base));
  return make_composite(type, shape, CompositionRule::Overlay, op, std::move(corrections));
}

Result<Tensor> make_group(std::vector<Tensor> members) {
  return make_composite(ElementType::UInt8, {0}, CompositionRule::Group, CombineOp::None,
                        std::move(members));
}

}  // namespace hurray
