// A list of the cases that a testee is known to fail, which cannot go stale (docs/runner.md).
#pragma once

#include <string>
#include <vector>

#include "grading/result.hpp"

namespace hurray::runner {

class KnownFailures {
 public:
  KnownFailures() = default;

  /// `source` names the list in messages. Throws CannotRun for a line that is no entry.
  KnownFailures(std::string_view text, const std::string& source);

  /// Whether an entry matches the case with this id.
  bool covers(const std::string& id) const;

  /// Marks the results that an entry covers. Gives a line for each entry that is out of date.
  /// One that only a change to the suite has put out of date goes into `notes` instead.
  Strings apply(const Suite& suite, std::vector<CaseResult>& results, Strings& notes) const;

 private:
  struct Entry {
    std::string pattern;
    std::string origin;  // "file:line"
    bool may_pass;
  };

  std::string source_;
  std::vector<Entry> entries_;
};

}  // namespace hurray::runner
