// An index that is damaged or cut, beside the tensors that were found without it.
#pragma once

#include "survey/diagnosis.hpp"

namespace hurray::inspect {

/// Gives the survey's tensors the names that can be read in its index. Returns a fault for each
/// entry that cannot be read, or that disagrees with its tensor. The file starts at `start`.
std::vector<Diagnosis> name_from_unchecked_index(ByteSpan input, std::uint64_t start,
                                                 Survey& survey);

}  // namespace hurray::inspect
