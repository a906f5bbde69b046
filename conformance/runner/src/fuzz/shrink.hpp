// The steps by which a mutant gets simpler.
#pragma once

#include <vector>

#include "fuzz/specimen.hpp"

namespace hurray::runner::fuzz {

/// Mutants that each lack one thing of `mutant`: an edit, a tensor, a section, part of an extent.
/// Some are invalid or no smaller, which is for the caller to find out.
std::vector<Mutant> simplifications(const Mutant& mutant);

}  // namespace hurray::runner::fuzz
