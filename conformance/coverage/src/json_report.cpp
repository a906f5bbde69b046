#include <nlohmann/json.hpp>

#include "hurray/core/version.hpp"
#include "reports.hpp"

namespace hurray::conformance::coverage {
namespace {

using Json = nlohmann::ordered_json;

Json entry_json(const Entry& entry) {
  const RegisteredClause& clause = *entry.clause;
  Json tests = Json::array();
  for (const ClauseTest* test : entry.tests) {
    tests.push_back({{"file", test->file}, {"test", test->test}});
  }
  return {{"id", clause.id},
          {"status", kStatusNames.at(static_cast<std::size_t>(entry.status()))},
          {"chapter", clause.chapter},
          {"level", clause.level},
          {"binds", clause.binds},
          {"scope", clause.scope},
          {"feature", clause.feature},
          {"exemption", clause.exemption},
          {"text", clause.text},
          {"location", clause_location(clause)},
          {"url", clause_url(clause)},
          {"graded_cases", entry.graded_cases},
          {"either_cases", entry.either_cases},
          {"tests", tests}};
}

}  // namespace

std::string json_report(const std::vector<Entry>& entries) {
  Json report;
  const Counts counts = count(entries);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    report["summary"][std::string(kStatusNames.at(i))] = counts.at(i);
  }
  report["commit"] = kSpecificationCommit;
  for (const Entry& entry : entries) {
    report["clauses"].push_back(entry_json(entry));
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace hurray::conformance::coverage
