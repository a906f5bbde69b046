#include "grading/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "network/script.hpp"
#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

bool lists(const Case& c, std::string_view feature) {
  return std::find(c.features.begin(), c.features.end(), feature) != c.features.end();
}

bool is_lone_server(const Identity& testee) {
  return testee.spec.kind == TesteeSpec::Kind::Connect;
}

bool is_level_2(const Case& c) {
  return c.features.empty() || (c.features.size() == 1 && lists(c, "writer"));
}

// What every server, or every client, must do.
bool is_core_transport(const Case& c) {
  return c.features.size() == 1 && (lists(c, network::kServer) || lists(c, network::kClient));
}

std::string level_earned(const Run& run) {
  std::string level;
  for (const Verdict& verdict : run.verdicts) {
    if (!verdict.is_feature && verdict.earned) level = verdict.name;
  }
  const bool serves = run.testee.features.contains(network::kServer);
  if (level != "Level 3" || serves == run.testee.features.contains(network::kClient)) return level;
  return level + (serves ? ", as a server" : ", as a client");
}

}  // namespace

Tally tally(const std::vector<CaseResult>& results) {
  Tally counts;
  for (const CaseResult& result : results) counts.add(result.outcome());
  return counts;
}

std::string_view Verdict::standing() const {
  if (!claimed) return "not claimed";
  return earned ? "earned" : "not earned";
}

std::string Verdict::obstacles() const {
  Strings parts;
  if (required == 0) parts.emplace_back("none of its cases applies");
  if (faults != 0) parts.push_back(counted(faults, "fault"));
  if (unanswered != 0) parts.push_back(fmt::format("{} unanswered", unanswered));
  return joined(parts, ", ");
}

std::string exclusion(const Case& c, const Identity& testee) {
  if (testee.c_abi && c.operation != "decode" && c.operation != kCAbi) {
    return "the standard C ABI cannot be asked to " + c.operation;
  }
  const Strings missing = unclaimed(c, testee.features);
  return missing.empty() ? "" : "not claimed: " + joined(missing, ", ");
}

std::vector<Verdict> verdicts(const Suite& suite, const Identity& testee,
                              const std::vector<CaseResult>& results, bool filtered) {
  std::vector<const Case*> applicable;
  Names features;
  for (const Case& c : suite.cases) {
    if (exclusion(c, testee).empty()) applicable.push_back(&c);
    if (!testee.c_abi || c.operation == "decode") {
      features.insert(c.features.begin(), c.features.end());
    }
  }
  features.erase(std::string(kCAbi));
  const bool has_transport =
      testee.features.contains(network::kServer) || testee.features.contains(network::kClient);
  std::erase_if(features, [&](const std::string& feature) {
    if (is_lone_server(testee)) return !feature.starts_with(network::kServer);
    if (testee.features.contains(feature)) return false;
    return is_further(feature) || (network::is_network(feature) && !has_transport);
  });

  std::vector<Verdict> all;
  const auto add = [&](Verdict verdict, const std::function<bool(const Case&)>& includes) {
    if (verdict.claimed) {
      for (const Case* c : applicable) {
        if (includes(*c) && c->grade != Grade::Either) ++verdict.required;
      }
      for (const CaseResult& result : results) {
        if (!includes(*result.vector)) continue;
        if (result.outcome() == Outcome::Pass) ++verdict.passed;
        if (result.moot && result.vector->grade != Grade::Either) --verdict.required;
        if (result.fault == Fault::None) continue;
        ++(result.outcome() == Outcome::Skip ? verdict.unanswered : verdict.faults);
      }
    }
    verdict.earned = !filtered && verdict.required != 0 && verdict.passed == verdict.required &&
                     verdict.faults + verdict.unanswered == 0;
    all.push_back(std::move(verdict));
  };

  if (testee.c_abi) {
    add({"C ABI", false, true}, [](const Case&) { return true; });
  } else if (is_lone_server(testee)) {
    add({"Network server", false, true}, is_core_transport);
  } else {
    add({"Level 1", false, true}, [](const Case& c) { return c.features.empty(); });
    add({"Level 2", false, testee.features.contains("writer")}, is_level_2);
    if (has_transport) {
      add({"Level 3", false, testee.features.contains("writer")},
          [](const Case& c) { return is_level_2(c) || is_core_transport(c); });
    }
  }
  for (const std::string& feature : features) {
    add({feature, true, testee.features.contains(feature)},
        [&](const Case& c) { return lists(c, feature); });
  }
  return all;
}

bool Run::conforms() const {
  return verdicts.front().earned &&
         std::all_of(results.begin(), results.end(),
                     [](const CaseResult& result) { return result.fault == Fault::None; });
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
  } else if (!conforms()) {
    text = "No case failed.";
  } else if (testee.c_abi) {
    text = "Conforms as far as the C ABI shows, which is too little for a compliance level.";
  } else if (is_lone_server(testee)) {
    text = "Conforms as a network server. Level 3 needs Level 2 too: add --adapter or --command.";
  } else {
    text = fmt::format("Conforms at {}.", level_earned(*this));
  }
  if (filtered) text += " A filtered run earns no level or feature.";
  if (!list_problems.empty()) text += " The known-failure list is out of date.";
  return text;
}

}  // namespace hurray::runner
