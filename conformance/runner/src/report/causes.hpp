// One mistake usually fails many cases. This finds the short list of things to mend.
#pragma once

#include <string>
#include <vector>

#include "grading/result.hpp"

namespace hurray::runner {

struct Cause {
  std::string title;                       ///< "The reply lacks buffer[].memory_class".
  std::vector<const CaseResult*> results;  ///< Never empty. The first is the best example.
};

/// The faults that are `known`, or those that are not, by cause and largest first. Cases that were
/// not run have none.
std::vector<Cause> causes(const std::vector<CaseResult>& results, bool known);

}  // namespace hurray::runner
