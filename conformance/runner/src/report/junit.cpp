#include "report/junit.hpp"

#include <fmt/core.h>

#include "report/terminal.hpp"

namespace hurray::runner {
namespace {

std::string property(std::string_view name, std::string_view value) {
  return fmt::format("   <property name=\"{}\" value=\"{}\"/>\n", markup(name), markup(value));
}

std::string properties(const Run& run) {
  std::string text =
      property("testee", label(run.testee)) + property("testee_path", run.testee.spec.target) +
      property("suite_version", run.suite->version) +
      property("specification_version", run.suite->specification_version) +
      property("specification_commit", run.suite->specification_commit) +
      property("profile", name(run.suite->profile)) + property("conclusion", run.conclusion());
  for (const Verdict& verdict : run.verdicts) {
    const std::string score = verdict.score();
    text += property(verdict.name, cat(verdict.standing(), score.empty() ? "" : ", ", score));
  }
  return text;
}

std::string test_case(std::string_view group, std::string_view id, std::string_view body) {
  return fmt::format("  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", markup(group),
                     markup(id), body);
}

std::string problem(std::string_view element, std::string_view type, std::string_view message,
                    std::string_view text) {
  return fmt::format("<{0} type=\"{1}\" message=\"{2}\">{3}</{0}>", element, type, markup(message),
                     markup(text));
}

std::string skip_reason(const CaseResult& result) {
  if (result.outcome() == Outcome::Known)
    return fmt::format("known failure ({}): {}", name(result.fault), result.message);
  if (result.outcome() == Outcome::Either) return fmt::format("either: {}", name(*result.status));
  return result.message;
}

}  // namespace

std::string junit_report(const Run& run) {
  std::size_t failures = run.list_problems.size();
  std::size_t errors = 0;
  std::size_t skipped = 0;
  std::string cases;
  for (const CaseResult& result : run.results) {
    std::string body;
    if (result.fails_run()) {
      const bool is_error = result.fault == Fault::Crash || result.fault == Fault::Timeout;
      ++(is_error ? errors : failures);
      body = problem(is_error ? "error" : "failure", name(result.fault), result.message,
                     failure_text(*run.registry, result, run.replay(*result.vector), false));
    } else if (result.outcome() != Outcome::Pass) {
      ++skipped;
      body = fmt::format("<skipped message=\"{}\"/>", markup(skip_reason(result)));
    }
    cases += test_case(group_of(*result.vector), result.vector->id, body);
  }
  for (const std::string& line : run.list_problems) {
    cases += test_case("known-failures", line, problem("failure", "out of date", line, line));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      " <testsuite name=\"hurray-conformance\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\" time=\"{:.3f}\">\n  <properties>\n{}  </properties>\n{} </testsuite>\n"
      "</testsuites>\n",
      run.results.size() + run.list_problems.size(), failures, errors, skipped, run.seconds,
      properties(run), cases);
}

}  // namespace hurray::runner
