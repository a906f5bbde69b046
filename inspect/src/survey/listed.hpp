// Finding the tensors of a file by an index that can be trusted, also where they have moved.
#pragma once

#include "survey/diagnosis.hpp"
#include "survey/footer.hpp"

namespace hurray::inspect {

/// The tensor that `listed` names, `shift` bytes from where it says.
Entry read_listed(ByteSpan input, const IndexEntry& listed, std::int64_t shift,
                  const FileHeader& header);

/// Doubts each tensor that may share in the damage to the descriptor after it.
void doubt_neighbours(ByteSpan input, std::vector<Entry>& entries);

/// Adds the tensors and the KV section of a verified footer to `survey`, for a file that starts at
/// `start`. Gives the places where bytes were inserted or removed.
std::vector<Shift> survey_listed(ByteSpan input, std::uint64_t start, Footer footer,
                                 Survey& survey);

}  // namespace hurray::inspect
