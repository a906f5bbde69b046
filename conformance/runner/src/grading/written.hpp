// Holding bytes to the writer's clauses.
#pragma once

#include <vector>

#include "grading/result.hpp"
#include "hurray/conformance/registry.hpp"
#include "hurray/inspect/annotate.hpp"

namespace hurray::runner {

/// Every rule that `bytes` breaks.
std::vector<BrokenRule> broken_rules(ByteSpan bytes, inspect::Kind kind,
                                     const conformance::Registry& registry, Profile profile);

struct WrittenOutput {
  std::vector<BrokenRule> broken_rules;  ///< Without those that the case's own tensors break.
  ReplyValues contents;                  ///< Empty if a broken rule keeps it from being read.
};

/// Checks and reads what a testee wrote for a case. A file's `output` also lies at `path`.
WrittenOutput read_back(const Case& c, ByteSpan output, const Path& path,
                        const conformance::Registry& registry, Profile profile);

}  // namespace hurray::runner
