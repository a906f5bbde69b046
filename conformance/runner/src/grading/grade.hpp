// Putting one case to a testee, and grading its reply (docs/runner.md).
#pragma once

#include <map>

#include "grading/result.hpp"
#include "hurray/conformance/registry.hpp"
#include "support/files.hpp"
#include "testee/testee.hpp"

namespace hurray::runner {

struct GradingRules {
  const conformance::Registry* registry = nullptr;
  Profile profile = Profile::Standard;

  /// Hold the testee to the clause of each rejection, to the `reference` of `either` cases, and to
  /// numbers without their `within`.
  bool as_reference = false;

  /// If set, `decode` is graded on these fields alone, with indices written "[]".
  const Names* visible = nullptr;

  Caps caps = {};

  /// The features that the testee claims, which decide whether `valid_output` binds it.
  Names claims = {};

  /// The Python API cannot be asked everything, nor show every value. The Examiner sets this.
  bool is_python = false;
};

/// Grades the status and the values of a reply. For a writer, the values are its output's contents.
CaseResult grade(const Case& c, const Reply& reply, const GradingRules& rules);

/// Asks a testee one case after another, and pins each crash on the case that caused it.
class Examiner {
 public:
  /// With no testee it only keeps records.
  Examiner(Testee* testee, const GradingRules& rules) : testee_(testee), rules_(rules) {
    rules_.is_python = testee != nullptr && testee->identity().is_python();
  }

  /// Whether the testee has had to be killed so often in a row that it is asked no more.
  bool has_given_up() const {
    return killed_in_a_row_ != 0 && killed_in_a_row_ == rules_.caps.give_up_after;
  }

  /// Writes the file that the case reads, if it is small, long before the case is asked. A reader
  /// that guards against changes, as ours does, waits for the clock to tick on a brand-new file.
  void write_ahead(const Case& c);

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
  Path file_for(const Case& c);
  CaseResult grade_writer(const Case& c, Reply reply, const Path& path);
  std::optional<CaseResult> fetch_output(const Case& c, const Reply& reply, const Path& path,
                                         Bytes& output) const;
  void keep_output(Bytes output, CaseResult& result);
  void blame_previous(const Reply& aftermath);

  Testee* testee_;
  GradingRules rules_;
  unsigned killed_in_a_row_ = 0;
  std::uint64_t wrong_output_bytes_ = 0;
  ScratchDirectory scratch_;
  std::map<const Case*, Path> written_ahead_;
  std::vector<CaseResult> results_;
  std::size_t previous_ = 0;  // The last of results_ that was asked.
};

}  // namespace hurray::runner
