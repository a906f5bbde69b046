// What a descriptor says about its data, without the data: sizes and addresses.
// Every function here takes a descriptor that validate() has accepted.
#pragma once

#include <cstdint>

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

/// The bits in one element. Fails for an unknown type, and for a private one that is wider than a
/// byte without being whole bytes.
Result<std::uint32_t> element_width(const Descriptor& descriptor);

/// The number of scales: one for each channel, block or, in a block-paged tensor, slot.
Result<std::uint64_t> parameter_count(const Descriptor& descriptor, const Quantization& scheme);

/// The size that a writer gives each buffer that the layout and the scheme use, `byte_offset` and
/// padding included. The handles are ignored. Where an index array's length is in the data (inner
/// CSF levels, the block table), this is a lower bound.
Result<BufferSizes> required_sizes(const Descriptor& descriptor);

/// The descriptor's half of the View depth: the tensor can be interpreted, and every byte that it
/// addresses lies inside the size that its handle declares.
Status validate_extents(const Descriptor& descriptor);

/// The offset of an element of a dense layout, in elements from `byte_offset`.
Result<std::int64_t> element_offset(const Descriptor& descriptor, const Index& index);

/// Replaces dynamic dimensions. `extents` is the whole shape, and must agree with the known ones.
Result<Descriptor> with_extents(Descriptor descriptor, const Shape& extents);

}  // namespace hurray
