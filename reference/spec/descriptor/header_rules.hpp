// Checks that the decoder must make before it can read on, and that validation shares.
#pragma once

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

Status check_flags(std::uint32_t flags);
Status check_rank(std::uint64_t rank);
Status check_type_tag(ElementType type, Mode mode);
Status check_layout_tag(LayoutTag tag, Mode mode);
Status check_extension_flag(ElementType type, std::uint32_t flags);

/// The scheme's own rules, and those that it has with the layout.
Status check_scheme(const Quantization& scheme, const Descriptor& descriptor);

}  // namespace hurray
