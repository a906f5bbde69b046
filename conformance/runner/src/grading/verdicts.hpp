// The levels of compliance.md and the features: which cases count for each, and who has earned it.
#pragma once

#include <string>
#include <vector>

#include "grading/result.hpp"
#include "testee/testee.hpp"

namespace hurray::runner {

/// The verdict of a testee that reads descriptors and no data. It is less than Level 1.
inline constexpr std::string_view kDescriptors = "Descriptors";

/// A feature, or a level: one of compliance.md, or what stands in for them.
struct Verdict {
  std::string name;
  bool is_feature = false;
  bool earned = false;
  Strings missing = {};  ///< The features that the testee would have to claim for it.
  std::size_t passed = 0;
  std::size_t required = 0;    ///< Its cases that apply to the testee, without the `either` ones.
  std::size_t faults = 0;      ///< Its cases with a fault, known or not, of any grade.
  std::size_t unanswered = 0;  ///< Its skips that cost the verdict. They are not in `faults`.
  bool untested = false;       ///< This machine lacks what each of its cases needs.

  bool claimed() const { return missing.empty(); }

  /// "earned", "not earned", "not tested" or "not claimed".
  std::string_view standing() const;

  /// "38 of 40". Empty where the count would not show why it is not earned.
  std::string score() const;

  /// Why it is not earned, as in "2 faults, 46 unanswered".
  std::string obstacles() const;
};

/// Why a case does not apply to a testee; empty if it does.
std::string exclusion(const Case& c, const Identity& testee);

/// The levels from the lowest up, and then the features. Denominators are over the whole suite.
/// Nothing is earned from a filtered run, or from a pack that is not the runner's own.
std::vector<Verdict> verdicts(const Suite& suite, const Identity& testee,
                              const std::vector<CaseResult>& results, bool filtered);

}  // namespace hurray::runner
