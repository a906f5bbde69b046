// The way back: from an entry of a buffer to the logical elements that it serves.
#pragma once

#include <optional>
#include <string>

#include "tensor/locate.hpp"

namespace hurray::inspect {

/// An index whose element is `entry` of the first array; with broadcast strides, the lowest. None
/// if no index leads there, as in the padding of a tile. Fails if that cannot be told quickly.
Result<std::optional<Index>> index_of_entry(const Locator& locator, std::uint64_t entry);

/// The elements that share scale number `entry`, as a subscript such as "[3, 64:96]". Empty if
/// there are none.
std::string elements_of_parameter(const Descriptor& descriptor, std::uint64_t entry);

}  // namespace hurray::inspect
