// Edits to a descriptor as a value, for changes that take several fields at once.
#pragma once

#include <optional>

#include "hurray/descriptor/descriptor.hpp"
#include "mutator.hpp"

namespace hurray::fuzz {

/// The descriptor at the start of `bytes` with another type, shape, layout, scheme or section, and
/// small buffers of the sizes that it then needs. Nothing unless permissive mode accepts both.
std::optional<Descriptor> redesigned(ByteSpan bytes, Random& random);

}  // namespace hurray::fuzz
