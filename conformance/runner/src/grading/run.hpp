// A finished run, and the verdicts that follow from it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "grading/result.hpp"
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

/// A level, a feature or the C ABI.
struct Verdict {
  std::string name;
  bool is_feature = false;
  bool claimed = false;
  bool earned = false;
  std::size_t passed = 0;
  std::size_t required = 0;    ///< Its cases that apply to the testee, without the `either` ones.
  std::size_t faults = 0;      ///< Its cases with a fault, known or not, of any grade.
  std::size_t unanswered = 0;  ///< Its skips that cost the verdict. They are not in `faults`.

  /// "earned", "not earned" or "not claimed".
  std::string_view standing() const;

  /// Why it is not earned, as in "2 faults, 46 unanswered".
  std::string obstacles() const;
};

/// Why a case does not apply to a testee; empty if it does.
std::string exclusion(const Case& c, const Identity& testee);

/// Denominators are over the whole suite, and a filtered run earns nothing.
std::vector<Verdict> verdicts(const Suite& suite, const Identity& testee,
                              const std::vector<CaseResult>& results, bool filtered);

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

  /// No case has a fault, known or not, and the run was whole.
  bool conforms() const;

  /// The exit status is 0.
  bool succeeded() const;

  /// The result in one sentence.
  std::string conclusion() const;

  std::string replay(const Case& c) const { return replay_prefix + " --case " + c.id; }
};

}  // namespace hurray::runner
