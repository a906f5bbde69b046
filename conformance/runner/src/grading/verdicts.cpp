#include "grading/verdicts.hpp"

#include <algorithm>
#include <functional>

#include "network/script.hpp"
#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

using Includes = std::function<bool(const Case&)>;

bool is_of_descriptors(const Case& c) { return c.features.empty(); }

// Descriptors of layouts 0x01 to 0x0B (compliance.md:91); and for Tier 1 types in 0x01 to 0x09,
// sizes, addresses, exact bits and the sparse invariants (lines 14, 85 and 115 to 117).
bool is_of_level_1(const Case& c) {
  return std::ranges::all_of(c.features, [&](const std::string& feature) {
    return feature == "sizes" || feature == "offsets" || feature == "elements" ||
           least_claim(c, feature) == kLayoutDescriptors;
  });
}

bool lists_only(const Case& c, std::string_view feature) {
  return c.features.size() == 1 && c.lists(feature);
}

bool is_of_level_2(const Case& c) {
  return is_of_level_1(c) || lists_only(c, kWriter) || c.valid_output == kWriter;
}

bool is_of_feature(const Case& c, std::string_view name) {
  // Without the plain cases, a writer could earn it by refusing everything.
  if (name == kWriterChecks) return !c.valid_output.empty() || lists_only(c, kWriter);
  return std::ranges::any_of(c.features, [&](const std::string& feature) {
    return feature == name || least_claim(c, feature) == name;
  });
}

// Invalid output that only `writer.checks` forbids costs no other verdict.
bool counts_against(const CaseResult& result, const Verdict& verdict) {
  if (result.fault == Fault::InvalidOutput && result.vector->valid_output == kWriterChecks) {
    return verdict.name == kWriterChecks;
  }
  return result.fault != Fault::None;
}

// Those that the testee claims, and those that it is worth telling it of.
Names features_to_report(const Suite& suite, const Identity& testee) {
  Names features;
  for (const Case& c : suite.cases) {
    if (testee.c_abi ? c.operation != "decode" && c.operation != kCAbi : c.operation == kCAbi) {
      continue;
    }
    if ((c.operation == kPython) != testee.is_python()) continue;
    if (!c.valid_output.empty()) features.insert(c.valid_output);
    for (const std::string& feature : c.features) {
      features.insert(feature);
      const std::string_view least = least_claim(c, feature);
      if (testee.features.contains(least)) features.emplace(least);
    }
  }
  const bool has_transport =
      testee.features.contains(network::kServer) || testee.features.contains(network::kClient);
  std::erase_if(features, [&](const std::string& feature) {
    if (testee.spec.kind == TesteeSpec::Kind::Connect) {
      return !feature.starts_with(network::kServer);
    }
    if (testee.features.contains(feature)) return false;
    const bool is_reference = testee.spec.kind == TesteeSpec::Kind::Reference;
    return (is_further(feature) && !is_reference) ||
           (network::is_network(feature) && !has_transport);
  });
  return features;
}

struct Judge {
  const Suite& suite;
  const Identity& testee;
  const std::vector<CaseResult>& results;
  bool can_earn;

  // A level is claimed by claiming all that its cases need.
  Verdict level(std::string_view name, const Includes& includes) const {
    Names missing;
    for (const Case& c : suite.cases) {
      if (c.grade == Grade::Either || !includes(c)) continue;
      for (const std::string& feature : unclaimed(c, testee.features)) {
        missing.emplace(least_claim(c, feature));
      }
    }
    return scored({.name = std::string(name), .missing = {missing.begin(), missing.end()}},
                  includes);
  }

  Verdict feature(const std::string& name) const {
    Verdict verdict{.name = name, .is_feature = true};
    if (!testee.features.contains(name)) verdict.missing = {name};
    return scored(std::move(verdict), [&](const Case& c) { return is_of_feature(c, name); });
  }

  Verdict scored(Verdict verdict, const Includes& includes) const {
    if (!verdict.claimed()) return verdict;
    for (const Case& c : suite.cases) {
      if (c.grade != Grade::Either && includes(c) && exclusion(c, testee).empty()) {
        ++verdict.required;
      }
    }
    bool is_shown = false;  // Nothing is earned by refusing alone.
    bool is_lacking = false;
    for (const CaseResult& result : results) {
      const Case& c = *result.vector;
      if (!includes(c)) continue;
      if (result.outcome() == Outcome::Pass) ++verdict.passed;
      is_shown = is_shown || result.shows_use;
      is_lacking = is_lacking || result.lacks_equipment;
      if (result.moot && c.grade != Grade::Either) --verdict.required;
      if (counts_against(result, verdict)) {
        ++(result.outcome() == Outcome::Skip ? verdict.unanswered : verdict.faults);
      }
    }
    verdict.earned = can_earn && is_shown && verdict.passed == verdict.required &&
                     verdict.faults + verdict.unanswered == 0;
    verdict.untested = is_lacking && verdict.required + verdict.faults + verdict.unanswered == 0;
    return verdict;
  }
};

std::vector<Verdict> levels(const Judge& judge) {
  const Identity& testee = judge.testee;
  if (testee.c_abi) return {judge.scored({"C ABI"}, [](const Case&) { return true; })};
  if (testee.is_python()) {
    return {judge.scored({"Python API"}, [](const Case& c) { return c.operation == kPython; })};
  }

  // What every server, or every client, must do, in each role that the testee takes.
  const auto is_of_transport = [&](const Case& c) {
    return (lists_only(c, network::kServer) || lists_only(c, network::kClient)) &&
           testee.features.contains(c.features[0]);
  };
  if (testee.spec.kind == TesteeSpec::Kind::Connect) {
    return {judge.level("Network server", is_of_transport)};
  }
  std::vector<Verdict> all = {judge.level(kDescriptors, is_of_descriptors),
                              judge.level("Level 1", is_of_level_1),
                              judge.level("Level 2", is_of_level_2)};
  if (testee.features.contains(network::kServer) || testee.features.contains(network::kClient)) {
    all.push_back(judge.level(
        "Level 3", [&](const Case& c) { return is_of_level_2(c) || is_of_transport(c); }));
  }
  return all;
}

}  // namespace

std::string_view Verdict::standing() const {
  if (!claimed()) return "not claimed";
  if (untested) return "not tested";
  return earned ? "earned" : "not earned";
}

std::string Verdict::score() const {
  return earned || passed < required ? cat(passed, " of ", required) : "";
}

std::string Verdict::obstacles() const {
  if (untested) return "this machine lacks what it needs";
  Strings parts;
  if (faults != 0) parts.push_back(counted(faults, "fault"));
  if (unanswered != 0) parts.push_back(cat(unanswered, " unanswered"));
  if (parts.empty() && passed < required) return cat(required - passed, " unsupported");
  if (parts.empty() && !earned) return "no fault, but it was never seen in use";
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
  const Judge judge{suite, testee, results, suite.is_own && !filtered};
  std::vector<Verdict> all = levels(judge);
  for (const std::string& feature : features_to_report(suite, testee)) {
    if (feature != kCAbi && feature != kPython) all.push_back(judge.feature(feature));
  }
  return all;
}

}  // namespace hurray::runner
