#include "report/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "grading/choices.hpp"
#include "hurray/core/version.hpp"
#include "report/causes.hpp"
#include "report/troubles.hpp"

namespace hurray::runner {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json) {
  return json.dump(1, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string identifier(std::string_view words) {
  std::string text(words);
  std::replace(text.begin(), text.end(), ' ', '_');
  return text;
}

Json heading(const Suite& suite) {
  return {{"format", 1},
          {"runner_version", kVersion},
          {"suite_version", suite.version},
          {"specification",
           {{"version", suite.specification_version}, {"commit", suite.specification_commit}}},
          {"vectors", suite.directory.string()},
          {"profile", name(suite.profile)}};
}

Json testee_json(const Identity& testee) {
  Json json = {{"name", testee.name},
               {"version", testee.version},
               {"kind", name(testee.spec.kind)},
               {"path", testee.spec.target},
               {"features", testee.features}};
  if (!testee.spec.interpreter.empty()) json["interpreter"] = testee.spec.interpreter;
  return json;
}

Json summary_json(const std::vector<CaseResult>& results) {
  const Tally counts = tally(results);
  Json summary;
  for (const Outcome outcome : kOutcomes) summary[std::string(name(outcome))] = counts[outcome];
  return summary;
}

Json rules_json(const std::vector<BrokenRule>& rules) {
  Json list = Json::array();
  for (const BrokenRule& rule : rules) {
    list.push_back({{"clause", rule.clause},
                    {"offset", rule.offset ? Json(*rule.offset) : Json()},
                    {"message", rule.message},
                    {"warning", rule.is_warning}});
  }
  return list;
}

Json difference_json(const Difference& difference) {
  Json json = {{"field", difference.field},
               {"expected", difference.expected},
               {"actual", difference.actual ? Json(*difference.actual) : Json()}};
  if (difference.item) json["item"] = *difference.item;
  if (!difference.element.empty()) json["element"] = difference.element;
  if (difference.byte) json["byte"] = *difference.byte;
  return json;
}

Json case_json(const Case& c) {
  Json json;
  json["id"] = c.id;
  json["operation"] = c.operation;
  json["clauses"] = c.clauses;
  json["features"] = c.features;
  json["grade"] = name(c.grade);
  return json;
}

Json result_json(const CaseResult& result) {
  Json json = case_json(*result.vector);
  json["outcome"] = name(result.outcome());
  if (result.status) json["status"] = name(*result.status);
  if (result.fault != Fault::None) json["fault"] = identifier(name(result.fault));
  if (!result.message.empty()) json["message"] = result.message;
  if (!result.said.empty()) json["testee_message"] = result.said;
  if (!result.log.empty()) json["stderr"] = result.log;
  if (result.difference) json["difference"] = difference_json(*result.difference);
  if (!result.broken_rules.empty()) json["broken_rules"] = rules_json(result.broken_rules);
  return json;
}

Json verdict_json(const Verdict& verdict) {
  return {{"name", verdict.name},
          {"claimed", verdict.claimed()},
          {"earned", verdict.earned},
          {"passed", verdict.passed},
          {"required", verdict.required},
          {"faults", verdict.faults},
          {"unanswered", verdict.unanswered},
          {"missing", verdict.missing}};
}

Json causes_json(const Run& run) {
  Json list = Json::array();
  for (const Cause& cause : causes(run.results, false)) {
    Strings ids;
    for (const CaseResult* result : cause.results) ids.push_back(result->vector->id);
    list.push_back({{"title", cause.title}, {"cases", ids}});
  }
  return list;
}

Json troubles_json(const Run& run) {
  Json list = Json::array();
  for (const Trouble& trouble : troubles(run)) {
    Strings ids;
    for (const Case* c : trouble.cases) ids.push_back(c->id);
    list.push_back({{"topic", trouble.topic}, {"writer", trouble.writer}, {"cases", ids}});
  }
  return list;
}

}  // namespace

std::string json_report(const Run& run) {
  Json report = heading(*run.suite);
  report["testee"] = testee_json(run.testee);
  report["filtered"] = run.filtered;
  report["conforms"] = run.conforms();
  const std::string highest = run.verdict();
  report["verdict"] = highest.empty() ? Json() : Json(highest);
  report["exit_status"] = run.succeeded() ? 0 : 1;
  report["conclusion"] = run.conclusion();
  report["summary"] = summary_json(run.results);
  report["levels"] = Json::array();
  report["features"] = Json::array();
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.name == kDescriptors) {
      report["descriptors"] = verdict_json(verdict);  // It is no level of the specification.
    } else {
      report[verdict.is_feature ? "features" : "levels"].push_back(verdict_json(verdict));
    }
  }
  report["writes"] = written_choices(run.results);
  report["causes"] = causes_json(run);
  report["troubles"] = troubles_json(run);
  report["known_failure_problems"] = run.list_problems;
  report["notes"] = run.notes;
  Json& cases = report["cases"] = Json::array();
  for (const CaseResult& result : run.results) {
    cases.push_back(result_json(result));
    if (result.fault != Fault::None) cases.back()["replay"] = run.replay(*result.vector);
  }
  return dumped(report);
}

std::string json_report(const Matrix& matrix) {
  Json report = heading(*matrix.suite);
  report["exit_status"] = matrix.succeeded() ? 0 : 1;
  report["conclusion"] = matrix.conclusion();
  report["known_failure_problems"] = matrix.list_problems;
  report["notes"] = matrix.notes;
  const auto add = [&](const char* list, Json entry, const std::vector<CaseResult>& results) {
    entry["summary"] = summary_json(results);
    for (const CaseResult& result : results) entry["cases"].push_back(result_json(result));
    report[list].push_back(std::move(entry));
  };
  for (const Matrix::Producer& producer : matrix.testees) {
    report["testees"].push_back(testee_json(producer.testee));
  }
  for (std::size_t p = 0; p < matrix.testees.size(); ++p) {
    add("writers", {{"producer", p}}, matrix.testees[p].written);
    for (std::size_t c = 0; c < matrix.testees.size(); ++c) {
      add("cells", {{"producer", p}, {"consumer", c}}, matrix.testees[p].read[c]);
    }
  }
  return dumped(report);
}

std::string json_report(const std::string& path, std::string_view kind,
                        const std::vector<BrokenRule>& rules) {
  return dumped({{"format", 1},
                 {"path", path},
                 {"kind", kind},
                 {"conforms", first_fault(rules) == nullptr},
                 {"broken_rules", rules_json(rules)}});
}

}  // namespace hurray::runner
