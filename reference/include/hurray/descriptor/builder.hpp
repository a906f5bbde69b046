// Makes descriptors that are valid by construction.
#pragma once

#include <vector>

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

/// Collects a descriptor's parts. build() sizes the buffer table unless one was given.
///
///     DescriptorBuilder(ElementType::UInt4, {128, 256}).quantization(Nf4{.axis = 1}).build();
class DescriptorBuilder {
 public:
  /// Starts with a row-major tensor that has no optional section.
  DescriptorBuilder(ElementType type, Shape shape);

  /// @{
  /// Sets the member of Descriptor that has this name. Nothing is checked before build().
  DescriptorBuilder& layout(Layout layout);
  DescriptorBuilder& byte_offset(std::uint64_t offset);
  DescriptorBuilder& quantization(const Quantization& scheme);
  DescriptorBuilder& shard(Shard shard);
  DescriptorBuilder& statistics(const Statistics& statistics);
  DescriptorBuilder& extension_type(const ExtensionType& type);
  DescriptorBuilder& member_role(MemberRole role);
  /// @}

  /// Appends a handle. Needed where sizes cannot be worked out: a dynamic shape, a private layout,
  /// CSF, and a block table with pages to spare.
  DescriptorBuilder& buffer(const BufferHandle& handle);

  /// Validates at the Parse depth and, where the tensor can be sized, checks that it fits its
  /// buffers and that its layout is one that we write.
  Result<Descriptor> build() const;

 private:
  Descriptor descriptor_;
};

/// Fails for tile and Morton fields under which elements collide or overrun, which we read and do
/// not write (rulings tiled-addressing and morton-bits). The shape must be static.
Status check_writable(const Layout& layout, const Shape& shape);

/// The rules for writers that a valid descriptor breaks, although readers let it through: surplus
/// buffers, a reserved device tag, impossible statistics, and so on.
std::vector<Error> broken_writer_rules(const Descriptor& descriptor);

/// Fails with the first of those. Every stream, file and network writer calls it in strict mode.
/// encode() does not, since it gives back the bytes of whatever was decoded.
Status check_writer_rules(const Descriptor& descriptor);

}  // namespace hurray
