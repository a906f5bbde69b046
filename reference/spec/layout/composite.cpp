#include "hurray/layout/composite.hpp"

namespace hurray {

std::string name(CompositionRule rule) {
  switch (rule) {
    case CompositionRule::Partition: return "partition";
    case CompositionRule::Overlay: return "overlay";
    case CompositionRule::Group: return "group";
  }
  return hex(tag_byte(rule));
}

std::string name(CombineOp op) {
  switch (op) {
    case CombineOp::None: return "n/a";
    case CombineOp::Replace: return "replace";
    case CombineOp::Add: return "add";
  }
  return hex(tag_byte(op));
}

Status Composite::read(WireReader& in, std::size_t /*rank*/) {
  rule = in.read<CompositionRule>("composition_rule", show_name<CompositionRule>);
  combine_op = in.read<CombineOp>("combine_op", show_name<CombineOp>);
  in.read_reserved("composite._reserved", 2, "composite.reserved"_clause);
  member_count = in.read<std::uint32_t>("member_count");
  return in.status();
}

void Composite::write(WireWriter& out) const {
  out.write(rule);
  out.write(combine_op);
  out.write_zeros(2);
  out.write(member_count);
}

Status Composite::validate(const Shape& shape) const {
  HURRAY_REQUIRE(is_spatial() || rule == CompositionRule::Group || is_private(rule),
                 "composite.rule"_clause, InvalidLayout, "composition_rule", "0x01, 0x02 or 0x03",
                 name(rule));
  HURRAY_REQUIRE(member_count != UINT32_MAX, "composite.open-count"_clause, InvalidLayout,
                 "member_count", "a definite count", hex(member_count));
  if (is_private(rule)) return {};

  const bool overlay = rule == CompositionRule::Overlay;
  const bool combines = combine_op == CombineOp::Replace || combine_op == CombineOp::Add;
  HURRAY_REQUIRE(overlay ? combines : combine_op == CombineOp::None, "composite.combine-op"_clause,
                 InvalidLayout, "combine_op",
                 overlay ? "0x01 or 0x02 for an overlay" : "0x00 outside an overlay",
                 hex(tag_byte(combine_op)));
  HURRAY_REQUIRE(!overlay || member_count > 0, "overlay.no-members"_clause, InvalidLayout,
                 "member_count", "at least 1, for the overlay's base", 0);
  HURRAY_REQUIRE(rule != CompositionRule::Partition || member_count > 0 || is_empty(shape),
                 "partition.no-members"_clause, InvalidLayout, "member_count",
                 "at least 1 for a partition that has elements", 0);
  HURRAY_REQUIRE(!is_spatial() || !is_dynamic(shape), "composite.dynamic"_clause, InvalidShape,
                 "shape", cat("static for a composite's ", name(rule)), "dynamic");
  return {};
}

}  // namespace hurray
