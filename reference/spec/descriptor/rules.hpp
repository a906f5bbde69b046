// validate() in its two halves, since the decoder must check the header before it can read on.
#pragma once

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

/// The fields of the fixed header that say what follows it.
struct DescriptorHeader {
  std::uint32_t flags;
  ElementType type;
  LayoutTag layout;
  std::uint64_t rank;
};

Status check_header(const DescriptorHeader& header, Mode mode);

/// Every other rule of the Parse depth.
Status check_body(const Descriptor& descriptor, const DescriptorOptions& options);

/// The scheme's own rules, and those that it has with the layout.
Status check_scheme(const Quantization& scheme, const Descriptor& descriptor);

/// What DescriptorBuilder::build() does, in place.
Status finish_building(Descriptor& descriptor);

}  // namespace hurray
