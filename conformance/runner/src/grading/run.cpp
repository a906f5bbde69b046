#include "grading/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "network/script.hpp"

namespace hurray::runner {
namespace {

// What a run with no fault has come to.
std::string success_text(const Run& run) {
  const std::string verdict = run.verdict();
  if (verdict.empty()) return "No case failed.";
  if (run.testee.c_abi) {
    return "Conforms as far as the C ABI shows, which is too little for a compliance level.";
  }
  if (run.testee.spec.kind == TesteeSpec::Kind::Connect) {
    return "Conforms as a network server. Level 3 needs Level 2 too: add --adapter or --command.";
  }
  if (run.testee.is_python()) {
    return "Conforms as far as the Python API shows, which is too little for a compliance level.";
  }
  if (verdict != kDescriptors) return fmt::format("Conforms at {}.", verdict);
  const Verdict& level = *std::ranges::find(run.verdicts, "Level 1", &Verdict::name);
  return fmt::format("Earns Descriptors, and no level. Level 1 still needs these features: {}.",
                     joined(level.missing, ", "));
}

}  // namespace

Tally tally(const std::vector<CaseResult>& results) {
  Tally counts;
  for (const CaseResult& result : results) counts.add(result.outcome());
  return counts;
}

bool Run::has_faults() const {
  return std::ranges::any_of(results,
                             [](const CaseResult& result) { return result.fault != Fault::None; });
}

std::string Run::verdict() const {
  if (has_faults()) return "";
  std::string level;
  for (const Verdict& each : verdicts) {
    if (!each.is_feature && each.earned) level = each.name;
  }
  const bool serves = testee.features.contains(network::kServer);
  if (level != "Level 3" || serves == testee.features.contains(network::kClient)) return level;
  return level + (serves ? ", as a server" : ", as a client");
}

bool Run::conforms() const {
  if (filtered || has_faults()) return false;
  if (!suite->is_own) return tally(results)[Outcome::Pass] != 0;
  const std::string level = verdict();
  return !level.empty() && level != kDescriptors;
}

bool Run::succeeded() const {
  return list_problems.empty() &&
         std::none_of(results.begin(), results.end(), std::mem_fn(&CaseResult::fails_run));
}

std::string Run::conclusion() const {
  const Tally counts = tally(results);
  const std::size_t failed =
      counts[Outcome::Fail] + counts[Outcome::Crash] + counts[Outcome::Timeout];
  const std::size_t known = counts[Outcome::Known];
  std::size_t unanswered = 0;
  for (const CaseResult& result : results) {
    if (result.fault != Fault::None && result.outcome() == Outcome::Skip) ++unanswered;
  }
  Strings parts;
  if (failed != 0) parts.push_back(counted(failed, known == 0 ? "failure" : "new failure"));
  if (known != 0) parts.push_back(counted(known, "known failure"));
  if (unanswered != 0) parts.push_back(counted(unanswered, "unanswered case"));

  std::string text;
  if (!parts.empty()) {
    text = fmt::format("{} conform: {}.", failed + known == 0 ? "Not shown to" : "Does not",
                       joined(parts, ", "));
    if (succeeded()) text += " None is new.";
  } else {
    text = success_text(*this);
  }
  if (filtered) {
    text += " A filtered run earns no level or feature.";
  } else if (!suite->is_own) {
    text += " A custom pack earns no level or feature.";
  }
  if (!list_problems.empty()) text += " The known-failure list is out of date.";
  return text;
}

}  // namespace hurray::runner
