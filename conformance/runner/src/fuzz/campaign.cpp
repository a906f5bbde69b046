#include "fuzz/campaign.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "fuzz/pack.hpp"
#include "fuzz/shrink.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner::fuzz {
namespace {

// The testee is started anew for each batch, so that it cannot carry damage very far.
constexpr std::size_t kBatch = 200;

// Bounds the work for a testee that words every rejection differently.
constexpr std::size_t kMostFindings = 100;

// The id of the finding that a result belongs to; empty if it has no fault.
std::string symptom(const CaseResult& result) {
  const Case& c = *result.vector;
  switch (result.fault) {
    case Fault::WrongVerdict:
      if (c.grade == Grade::Reject) return "fuzz/accepted/" + c.clauses[0];
      return cat("fuzz/rejected/", c.operation, "/", gist(result.said));
    case Fault::WrongField: {
      const std::string field = without_indices(result.difference.value().field);
      const bool is_list = field == c.operation;
      return cat("fuzz/wrong/", c.operation, "/", is_list ? c.clauses[0] : slug(field));
    }
    case Fault::InvalidOutput: {
      const BrokenRule* rule = first_fault(result.broken_rules);
      const bool has_clause = rule != nullptr && !rule->clause.empty();
      return cat("fuzz/invalid/", c.operation, "/",
                 has_clause ? rule->clause : gist(result.message));
    }
    case Fault::Crash: return cat("fuzz/crash/", c.operation, "/", gist(result.cause_of_crash()));
    case Fault::Timeout: return "fuzz/timeout/" + c.operation;
    default: return {};
  }
}

// Still without its case. Nothing if the specimen is not valid, or an edit finds no field.
std::optional<Trial> trial_of(Mutant mutant) {
  throw_if_interrupted();
  Result<Input> valid = mutant.specimen.write();
  if (!valid) return std::nullopt;
  if (mutant.edits.empty()) return Trial{std::move(mutant), std::move(*valid)};
  std::optional<Input> input = edited(*valid, valid->rows(), mutant.edits);
  if (!input) return std::nullopt;
  Trial trial{std::move(mutant), std::move(*input)};
  // The faults of several edits can hide or undo one another, so only one can earn a `reject`.
  if (const std::vector<Edit>& edits = trial.mutant.edits; edits.size() == 1) {
    trial.twin = Twin{std::move(*valid), edits[0].field};
  }
  return trial;
}

// Each step of shrinking lowers this, so shrinking ends.
auto complexity(const Trial& trial) {
  std::uint64_t sum = 0;
  for (const std::uint8_t byte : trial.input.bytes) sum += byte;
  return std::tuple(trial.mutant.edits.size(), trial.input.bytes.size(), sum);
}

std::string edits_text(const Mutant& mutant) {
  Strings parts;
  for (const Edit& edit : mutant.edits) parts.push_back(edit.to_string());
  return joined(parts, ", ");
}

}  // namespace

Campaign::Campaign(Testee& testee, const Identity& claims, const GradingRules& rules,
                   Oracle& oracle, const KnownFailures& known, std::function<bool()> is_late)
    : testee_(testee),
      claims_(claims),
      rules_(rules),
      oracle_(oracle),
      known_(known),
      is_late_(std::move(is_late)) {}

void Campaign::run(const std::function<std::optional<Mutant>()>& next,
                   const std::function<void()>& found) {
  for (bool has_more = true; has_more;) {
    std::deque<Trial> trials;
    Examiner examiner(&testee_, rules_);
    while (trials.size() < kBatch && !examiner.has_given_up()) {
      std::optional<Mutant> mutant = is_late_() ? std::nullopt : next();
      has_more = mutant.has_value();
      if (!has_more) break;
      std::optional<Trial> trial = trial_of(std::move(*mutant));
      if (!trial || !make_case(*trial)) {
        tally_.add(Outcome::Skip);
        continue;
      }
      examiner.ask(trials.emplace_back(std::move(*trial)).vector);
      if (is_new(symptom(examiner.results().back()))) break;  // While there is time to shrink it.
    }
    if (examiner.has_given_up()) {
      notes_.emplace("Fuzzing stopped early: the testee kept passing a cap (--give-up-after).");
      has_more = false;
    }
    std::vector<CaseResult> results = finish(examiner);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string id = symptom(results[i]);
      results[i].known = !id.empty() && known_.covers(id);
      tally_.add(results[i].outcome());
      for (Finding& finding : findings_) finding.count += finding.vector.id == id ? 1 : 0;
      if (!is_new(id)) continue;
      add_finding(trials[i], std::move(results[i]), id);
      found();
    }
  }
  if (findings_.size() == kMostFindings) {
    notes_.insert(cat("Only the first ", kMostFindings, " findings are kept."));
  }
}

bool Campaign::is_new(const std::string& id) const {
  return !id.empty() && findings_.size() < kMostFindings && !known_.covers(id) &&
         std::ranges::none_of(findings_, [&](const Finding& f) { return f.vector.id == id; });
}

bool Campaign::make_case(Trial& trial) {
  std::optional<Case> c = oracle_.judge(trial.input, trial.twin);
  if (!c || !exclusion(*c, claims_).empty()) return false;
  trial.vector = std::move(*c);
  return true;
}

std::vector<CaseResult> Campaign::finish(Examiner& examiner) {
  Strings notes;
  std::vector<CaseResult> results = examiner.finish(notes);
  if (notes_.empty()) notes_.insert(notes.begin(), notes.end());
  return results;
}

void Campaign::add_finding(const Trial& trial, CaseResult result, const std::string& id) {
  Trial best = trial;
  bool repeats = true;
  if (result.fault != Fault::Timeout) {  // Each try at a timeout would cost the whole of it.
    while (std::optional<Trial> smaller = simpler(best, id)) best = std::move(*smaller);
    CaseResult alone = ask_alone(best.vector);
    repeats = symptom(alone) == id;
    if (repeats) result = std::move(alone);
    if (!repeats) best = trial;
  }

  Finding& finding = findings_.emplace_back(Finding{best.vector, {}, std::move(result)});
  Case& c = finding.vector;
  finding.result.vector = &c;
  c.id = id;
  c.hint = kProvenance;
  c.description = cat("A mutant of ", best.mutant.seed, best.mutant.edits.empty() ? "" : ", with ",
                      edits_text(best.mutant), ".");
  if (!repeats) c.description += " A new process did not repeat the fault.";
  if (c.grade == Grade::Reject) {
    finding.twin = oracle_.judge(best.twin.value().input);
    c.twin = finding.twin.value().id = "twin" + id.substr(id.find('/'));
    c.edit = edits_text(best.mutant);
    finding.twin->hint = kProvenance;
    finding.twin->description = cat("The valid input from which ", id, " was made.");
  }
}

std::optional<Trial> Campaign::simpler(const Trial& trial, const std::string& id) {
  const auto limit = complexity(trial);
  std::multimap<decltype(complexity(trial)), Trial> candidates;
  for (Mutant& mutant : simplifications(trial.mutant)) {
    if (is_late_()) return std::nullopt;
    std::optional<Trial> candidate = trial_of(std::move(mutant));
    if (!candidate) continue;
    const auto size = complexity(*candidate);
    if (size < limit) candidates.emplace(size, std::move(*candidate));
  }

  Examiner examiner(&testee_, rules_);
  std::vector<Trial*> asked;
  for (auto& [size, candidate] : candidates) {
    if (is_late_() || examiner.has_given_up()) break;
    if (!make_case(candidate)) continue;
    examiner.ask(asked.emplace_back(&candidate)->vector);
    if (symptom(examiner.results().back()) == id) break;
  }
  const std::vector<CaseResult> results = finish(examiner);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (symptom(results[i]) == id) return std::move(*asked[i]);
  }
  return std::nullopt;
}

CaseResult Campaign::ask_alone(const Case& c) {
  Examiner examiner(&testee_, rules_);
  examiner.ask(c);
  return finish(examiner).at(0);
}

}  // namespace hurray::runner::fuzz
