// Putting mutants to a testee, and grouping and shrinking its faults (docs/runner.md).
#pragma once

#include <deque>
#include <functional>

#include "fuzz/oracle.hpp"
#include "grading/grade.hpp"
#include "grading/known_failures.hpp"
#include "grading/run.hpp"

namespace hurray::runner::fuzz {

/// A mutant, and the case that it makes.
struct Trial {
  Mutant mutant;
  Input input;
  std::optional<Twin> twin = {};
  Case vector = {};
};

/// The mutants with one symptom, and the simplest of them.
struct Finding {
  Case vector;
  std::optional<Case> twin;  ///< Of a `reject` case.
  CaseResult result;         ///< Points to `vector`.
  std::size_t count = 1;
};

class Campaign {
 public:
  /// Asks and shrinks nothing more once `is_late` says so.
  Campaign(Testee& testee, const Identity& claims, const GradingRules& rules, Oracle& oracle,
           const KnownFailures& known, std::function<bool()> is_late);

  /// Takes mutants from `next` until it has none, and calls `found` after each new finding.
  void run(const std::function<std::optional<Mutant>()>& next, const std::function<void()>& found);

  const std::deque<Finding>& findings() const { return findings_; }
  const Tally& tally() const { return tally_; }
  const Names& notes() const { return notes_; }

 private:
  bool is_new(const std::string& id) const;
  bool make_case(Trial& trial);  // False if it is not for this testee.
  std::vector<CaseResult> finish(Examiner& examiner);
  void add_finding(const Trial& trial, CaseResult result, const std::string& id);
  std::optional<Trial> simpler(const Trial& trial, const std::string& id);
  CaseResult ask_alone(const Case& c);

  Testee& testee_;
  const Identity& claims_;
  GradingRules rules_;
  Oracle& oracle_;
  const KnownFailures& known_;
  std::function<bool()> is_late_;
  std::deque<Finding> findings_;
  Tally tally_;
  Names notes_;
};

}  // namespace hurray::runner::fuzz
