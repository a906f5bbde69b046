// The head of a composite, which owns no data (layouts/composite.md). The rules that involve its
// members are in hurray/tensor/composite.hpp.
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// How members make up their head: they tile it, they correct a base, or they are unrelated.
/// Private rules, which only permissive mode lets through, have no enumerator.
enum class CompositionRule : std::uint8_t { Partition = 0x01, Overlay = 0x02, Group = 0x03 };
/// What a correction does to the value below it in an overlay. Other rules have None.
enum class CombineOp : std::uint8_t { None = 0x00, Replace = 0x01, Add = 0x02 };

/// @{
/// The value as messages and the inspector print it.
std::string name(CompositionRule rule);
std::string name(CombineOp op);
/// @}

/// The layout of a head: a descriptor with no buffers, whose members are the tensors after it.
struct Composite {
  /// Its byte in the header.
  static constexpr LayoutTag tag = LayoutTag::Composite;

  CompositionRule rule = CompositionRule::Group;  ///< `composition_rule` on the wire.
  CombineOp combine_op = CombineOp::None;         ///< None unless `rule` is Overlay.
  std::uint32_t member_count = 0;  ///< Direct members only: a nested composite counts as one.

  /// Whether the members are boxes in the head's index space.
  bool is_spatial() const {
    return rule == CompositionRule::Partition || rule == CompositionRule::Overlay;
  }

  /// @name What every layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;

  static std::size_t buffer_count(std::size_t /*rank*/) { return 0; }
  /// @}

  friend bool operator==(const Composite&, const Composite&) = default;
};

}  // namespace hurray
