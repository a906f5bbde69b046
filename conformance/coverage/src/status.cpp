#include "status.hpp"

#include <algorithm>
#include <utility>

namespace hurray::conformance::coverage {

Status Entry::status() const {
  // First, so that a case on a rule that we depart from does not show the rule as met.
  if (const std::string& exemption = clause->exemption; !exemption.empty()) {
    const bool departs = exemption.starts_with(kRulingPrefix) && exemption != "ruling:unobservable";
    return departs ? Status::departure : Status::exempt;
  }
  if (!graded_cases.empty()) return Status::graded;
  if (either_cases.empty() && tests.empty()) return Status::open;
  return clause->level == "RULING" ? Status::ruling : Status::reference_only;
}

std::vector<Entry> assess(const Registry& registry, const std::vector<CoverageCase>& cases) {
  std::map<std::string_view, Entry> evidence;
  for (const CoverageCase& vector : cases) {
    const bool graded = vector.grade == "accept" || vector.grade == "reject";
    for (const std::string& id : vector.grades) evidence[id].graded_cases.push_back(vector.id);
    for (const std::string& id : vector.clauses) {
      if (std::ranges::find(vector.grades, id) != vector.grades.end()) continue;
      Entry& entry = evidence[id];
      (graded ? entry.graded_cases : entry.either_cases).push_back(vector.id);
    }
  }
  for (const ClauseTest& test : registry.tests()) {
    evidence[test.clause].tests.push_back(&test);
  }
  std::vector<Entry> entries;
  for (const RegisteredClause& clause : registry.clauses()) {
    entries.push_back(std::move(evidence[clause.id]));
    entries.back().clause = &clause;
  }
  return entries;
}

Counts count(const std::vector<Entry>& entries) {
  Counts counts{};
  for (const Entry& entry : entries) {
    ++counts.at(static_cast<std::size_t>(entry.status()));
  }
  return counts;
}

std::map<std::string, Counts> count_by(const std::vector<Entry>& entries,
                                       std::string RegisteredClause::* column) {
  std::map<std::string, Counts> groups;
  for (const Entry& entry : entries) {
    ++groups[entry.clause->*column].at(static_cast<std::size_t>(entry.status()));
  }
  return groups;
}

}  // namespace hurray::conformance::coverage
