// Holding bytes to the writer's clauses.
#pragma once

#include <vector>

#include "grading/result.hpp"
#include "hurray/conformance/registry.hpp"
#include "hurray/inspect/annotate.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::runner {

/// What the case reads or writes.
inspect::Kind kind_of(const Case& c);

/// What the library finds against the writer of `bytes`, be it a MUST or a SHOULD.
std::vector<Error> writer_errors(ByteSpan bytes, inspect::Kind kind);

/// Every rule that `bytes` breaks.
std::vector<BrokenRule> broken_rules(ByteSpan bytes, inspect::Kind kind,
                                     const conformance::Registry& registry, Profile profile);

/// The same, with one tensor in memory at a time.
std::vector<BrokenRule> broken_rules(const RandomAccess& input, inspect::Kind kind,
                                     const conformance::Registry& registry, Profile profile);

struct WrittenOutput {
  /// Without those that the case's own tensors break, unless it asks for `valid_output`.
  std::vector<BrokenRule> broken_rules;
  ReplyValues contents;  ///< Empty for a descriptor, or if a broken rule keeps it from being read.
};

/// Checks and reads what a testee wrote for a case. A file's `output` also lies at `path`.
WrittenOutput read_back(const Case& c, ByteSpan output, const Path& path,
                        const conformance::Registry& registry, Profile profile);

}  // namespace hurray::runner
