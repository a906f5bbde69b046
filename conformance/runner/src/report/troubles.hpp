// Refusals that cost no verdict, but predict trouble between implementations.
#pragma once

#include <string>
#include <vector>

#include "grading/run.hpp"

namespace hurray::runner {

/// Some `either` inputs that the testee refuses although a known writer produces them.
struct Trouble {
  std::string_view writer;  ///< "the authors' packages" or "our library".
  std::string topic;        ///< The ruling that leaves the choice, or else the clause.
  std::vector<const Case*> cases = {};
};

inline constexpr std::string_view kTroubleHeading =
    "It may refuse these inputs, and does, but other implementations write them";

/// The authors' come first, and then the largest.
std::vector<Trouble> troubles(const Run& run);

}  // namespace hurray::runner
