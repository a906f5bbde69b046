// Which tensors of a damaged input are sound, and what they are called.
#pragma once

#include <string>
#include <vector>

#include "survey/contents.hpp"

namespace hurray::inspect {

/// What becomes of one entry.
struct Fate {
  std::string name;
  Naming naming = Naming::Position;  ///< A name that a digest confirms counts as the index's.
  std::string loss = {};             ///< Why it is not saved. Empty if it is sound.
};

struct Salvage {
  std::vector<Fate> fates;          ///< One for each entry. A head is lost with any of its members.
  std::vector<std::string> absent;  ///< The names that have a digest, and were not found at all.
};

/// Checks each selected tensor to the Full depth. Where there are digests, they settle every doubt.
Salvage judge(const Contents& contents, const Options& options);

}  // namespace hurray::inspect
