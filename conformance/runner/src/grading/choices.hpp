// What a writer may choose not to write (memory-layout.md:83, compliance.md § Level 2).
#pragma once

#include <vector>

#include "grading/result.hpp"

namespace hurray::runner {

/// The choices that a case makes for a writer, such as "CSR layout" or "shard section". A writer
/// may decline a case that makes any. There are none in a reader's case, or in a required round
/// trip.
Strings writer_choices(const Case& c);

/// What a testee has been seen to write without a fault, starting with the row-major layout. Where
/// it also declined a case that holds nothing else, the name ends in "(in part)".
Strings written_choices(const std::vector<CaseResult>& results);

}  // namespace hurray::runner
