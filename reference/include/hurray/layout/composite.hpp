// The head of a composite, which owns no data (layouts/composite.md). The rules that involve its
// members are in hurray/tensor/composite.hpp.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// Private rules, which only permissive mode lets through, have no enumerator.
enum class CompositionRule : std::uint8_t { Partition = 0x01, Overlay = 0x02, Group = 0x03 };
enum class CombineOp : std::uint8_t { None = 0x00, Replace = 0x01, Add = 0x02 };

std::string name(CompositionRule rule);
std::string name(CombineOp op);

struct Composite {
  static constexpr LayoutTag tag = LayoutTag::Composite;

  CompositionRule rule = CompositionRule::Group;
  CombineOp combine_op = CombineOp::None;
  std::uint32_t member_count = 0;

  /// Whether the members are boxes in the head's index space.
  bool is_spatial() const {
    return rule == CompositionRule::Partition || rule == CompositionRule::Overlay;
  }

  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;

  static std::size_t buffer_count(std::size_t /*rank*/) { return 0; }

  friend bool operator==(const Composite&, const Composite&) = default;
};

}  // namespace hurray
