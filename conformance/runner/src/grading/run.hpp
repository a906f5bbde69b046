// A finished run, and the conclusion that follows from its verdicts.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "grading/verdicts.hpp"
#include "hurray/conformance/registry.hpp"
#include "testee/testee.hpp"

namespace hurray::runner {

/// How many cases had each outcome.
class Tally {
 public:
  void add(Outcome outcome) { ++counts_[static_cast<std::size_t>(outcome)]; }
  std::size_t operator[](Outcome outcome) const {
    return counts_[static_cast<std::size_t>(outcome)];
  }

 private:
  std::array<std::size_t, kOutcomes.size()> counts_ = {};
};

Tally tally(const std::vector<CaseResult>& results);

struct Run {
  const Suite* suite = nullptr;
  const conformance::Registry* registry = nullptr;
  Identity testee = {};  ///< With the features that were used.
  bool filtered = false;
  std::string replay_prefix = {};  ///< The command line, without filters and reports.
  double seconds = 0;
  std::vector<CaseResult> results = {};
  std::vector<Verdict> verdicts = {};
  Strings list_problems = {};  ///< What is out of date in the known-failure list.
  Strings notes = {};

  /// It is a whole run of the runner's own pack.
  bool can_earn() const { return suite->is_own && !filtered; }

  /// Some case has a fault, known or not.
  bool has_faults() const;

  /// The highest verdict that is earned, such as "Level 2". Empty if any case has a fault.
  std::string verdict() const;

  /// The run was whole and had no fault, and the verdict is more than Descriptors. Against another
  /// pack, which gives no verdict, it is enough that a case passed.
  bool conforms() const;

  /// The exit status is 0.
  bool succeeded() const;

  /// The result in a sentence or two.
  std::string conclusion() const;

  std::string replay(const Case& c) const { return replay_prefix + " --case " + c.id; }
};

}  // namespace hurray::runner
