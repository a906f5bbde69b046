// Findings as a pack of vectors (docs/vectors.md).
#pragma once

#include <string_view>
#include <vector>

#include "suite/suite.hpp"

namespace hurray::runner::fuzz {

/// What a pack's manifest, and each of its cases, says of its expected values.
inline constexpr std::string_view kProvenance =
    "The expected answers come from the reference alone, and no second implementation has "
    "confirmed them: check the clause's text before changing yours.";

/// Throws CannotRun unless `directory` is empty or can be made. Changes nothing.
void require_room_for_pack(const Path& directory);

/// Writes `cases`, whose values are not files, for the specification that `golden` is for.
void save_pack(const Path& directory, const Suite& golden, const std::vector<const Case*>& cases);

}  // namespace hurray::runner::fuzz
