// The rules between a head and its members, for CompositeAssembler and validate().
#pragma once

#include "hurray/tensor/composite.hpp"

namespace hurray {

/// Fails for a head that already has kMaxCompositeDepth heads around it.
Status check_composite_depth(const Descriptor& descriptor, std::size_t enclosing_heads);

/// The checks on the member at `position`, made as it arrives.
Status check_member(const Descriptor& head, const Descriptor& member, std::size_t position);

/// The checks made at the last member: that all have come, and that a partition's boxes cover its
/// head exactly.
Status check_closed(const Tensor& head);

}  // namespace hurray
