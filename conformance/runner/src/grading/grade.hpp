// Putting one case to a testee, and grading its reply (docs/runner.md).
#pragma once

#include "grading/result.hpp"
#include "hurray/conformance/registry.hpp"
#include "support/files.hpp"
#include "testee/testee.hpp"

namespace hurray::runner {

struct GradingRules {
  const conformance::Registry* registry = nullptr;
  Profile profile = Profile::Standard;

  /// Hold the testee to the clause of each rejection, and to the `reference` of `either` cases.
  bool as_reference = false;

  /// If set, `decode` is graded on these fields alone, with indices written "[]".
  const Names* visible = nullptr;

  /// The time for one network case.
  double seconds = Caps{}.seconds;
};

/// Grades the status and the values of a reply. For a writer, the values are its output's contents.
CaseResult grade(const Case& c, const Reply& reply, const GradingRules& rules);

/// Asks a testee one case after another, and pins each crash on the case that caused it.
class Examiner {
 public:
  /// Stops asking once the testee has had to be killed on `give_up_after` cases in a row, unless
  /// that is 0. With no testee it only keeps records.
  Examiner(Testee* testee, const GradingRules& rules, std::uint64_t max_output_bytes,
           unsigned give_up_after);

  /// The case must outlive its result.
  void ask(const Case& c);

  /// Records a case that does not apply to this testee.
  void pass_over(const Case& c, std::string reason);

  /// Records a case that was put to a server.
  void record(CaseResult result) { results_.push_back(std::move(result)); }

  /// Stops the testee, and adds to `notes` whatever was odd about that.
  std::vector<CaseResult> finish(Strings& notes);

  const std::vector<CaseResult>& results() const { return results_; }

 private:
  CaseResult grade_writer(const Case& c, Reply reply, const Path& path);
  void blame_previous(const Reply& aftermath);

  Testee* testee_;
  GradingRules rules_;
  std::uint64_t max_output_bytes_;
  unsigned give_up_after_;
  unsigned killed_in_a_row_ = 0;
  ScratchDirectory scratch_;
  std::vector<CaseResult> results_;
  std::size_t previous_ = 0;  // The last of results_ that was asked.
};

}  // namespace hurray::runner
