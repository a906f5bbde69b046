// Finding the tensors of a file with no index to go by.
#pragma once

#include "survey/survey.hpp"

namespace hurray::inspect {

/// Follows the tensors from the header on, as a sequential reader does, and adds them to `survey`,
/// with what there is of a footer after them. The file starts at `start`.
void walk_file(ByteSpan input, std::uint64_t start, Search search, Survey& survey);

}  // namespace hurray::inspect
