// Telling which element of a tensor an item of a reply's list stands for.
#pragma once

#include <string>

#include "suite/suite.hpp"

namespace hurray::runner {

/// "element [2, 3]", "the offset of element [2, 3]" and the like. Empty if the difference is not in
/// such a list, or the request does not tell.
std::string element_named(const Case& c, const Difference& difference);

}  // namespace hurray::runner
