#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/evidence.hpp"
#include "report/html.hpp"
#include "report/html_parts.hpp"

namespace hurray::runner {
namespace {

using Results = std::vector<const CaseResult*>;

bool has_evidence(const CaseResult& result) {
  return result.fault != Fault::None && result.outcome() != Outcome::Skip;
}

std::string anchor_of(const CaseResult& result) {
  return (has_evidence(result) ? "fault:" : "case:") + result.vector->id;
}

std::string counts(const Run& run) {
  const Tally all = tally(run.results);
  std::string text = "<div class=\"tiles counts\">";
  for (const Outcome outcome : kOutcomes) {
    text += fmt::format("<div class=\"tile {0}{1}\"><b>{2}</b>{0}</div>", name(outcome),
                        all[outcome] == 0 ? " zero" : "", all[outcome]);
  }
  return text +
         "</div><p class=\"soft\">An <i>either</i> case may be accepted or rejected. Like a skip "
         "or a known failure, it never counts as a pass.</p>\n";
}

std::string verdict_tile(const Verdict& verdict) {
  const std::size_t percent = verdict.required == 0 ? 0 : 100 * verdict.passed / verdict.required;
  return fmt::format(
      "<div class=\"tile {}\"><b>{}</b><span class=\"bar\"><i style=\"width:{}%\"></i></span>"
      "<div>{} of {}<span>{}</span></div><small>{}</small></div>",
      verdict.earned ? "pass" : "fail", markup(verdict.name), percent, verdict.passed,
      verdict.required, verdict.standing(), verdict.obstacles());
}

std::string verdict_tiles(const Run& run) {
  if (run.filtered) return {};
  std::string levels;
  std::string features;
  Strings unclaimed;
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.claimed) {
      (verdict.is_feature ? features : levels) += verdict_tile(verdict);
    } else {
      unclaimed.push_back(verdict.name);
    }
  }
  std::string text = fmt::format(
      "<h2>Verdicts</h2><div class=\"tiles wide\">{}</div><div class=\"tiles\">{}</div>\n", levels,
      features);
  if (unclaimed.empty()) return text;
  return text + "<p class=\"soft\">Not claimed: " + markup(joined(unclaimed, ", ")) + "</p>\n";
}

// A wrong field is told by its name: the case's first clause is often about something else.
std::string cause_cells(const Run& run, const CaseResult& result) {
  const std::string_view operation = result.vector->base_operation();
  if (result.difference &&
      (operation == "decode" || operation.starts_with("read_") || result.vector->writes())) {
    return fmt::format("<td><code>{}</code></td><td>This field is wrong or missing.</td>",
                       markup(without_indices(result.difference->field)));
  }
  const Citation citation = citations(*run.registry, result).front();
  return fmt::format("<td>{}</td><td>{}</td>", html::clause_link(*run.registry, citation.id),
                     markup(citation.text));
}

// One mistake usually fails many cases. This is the short list of things to mend.
std::string faults_by_cause(const Run& run) {
  std::map<std::string, Results> by_cause;
  for (const CaseResult& result : run.results) {
    if (has_evidence(result)) by_cause[cause_cells(run, result)].push_back(&result);
  }
  if (by_cause.empty()) return {};
  std::vector<std::pair<std::string, Results>> rows(by_cause.begin(), by_cause.end());
  std::ranges::sort(rows, [](const auto& a, const auto& b) {
    return a.second.size() != b.second.size() ? a.second.size() > b.second.size()
                                              : a.first < b.first;
  });

  constexpr std::size_t kMostRowsOpen = 20;
  std::string text = fmt::format(
      "<h2>Where the faults lie</h2><div class=\"card causes\"><details{}><summary>{}: a field, or "
      "the first clause of the failing cases</summary><div><table>",
      rows.size() <= kMostRowsOpen ? " open" : "", counted(rows.size(), "place"));
  for (const auto& [cells, results] : rows) {
    text += "<tr>" + cells + "<td><span class=\"squares\">";
    for (const CaseResult* result : results) text += html::square(*result, anchor_of(*result));
    text += "</span></td></tr>\n";
  }
  return text + "</table></div></details></div>\n";
}

std::string failure_list(const Run& run, std::string_view title, bool known) {
  std::string text;
  std::size_t count = 0;
  for (const CaseResult& result : run.results) {
    if (!has_evidence(result) || result.known != known) continue;
    text += html::failure(*run.registry, result, anchor_of(result), "", run.replay(*result.vector),
                          count++ == 0 && !known);
  }
  if (count == 0) return {};
  return fmt::format("<h2>{} <small>{}</small></h2><div class=\"card\">{}</div>\n", title, count,
                     text);
}

std::string case_row(const Run& run, const CaseResult& result) {
  const Case& c = *result.vector;
  std::string id = "<code>" + markup(c.id) + "</code>";
  if (has_evidence(result)) id = fmt::format("<a href=\"#{}\">{}</a>", anchor_of(result), id);
  std::string remark = result.message;
  if (!remark.empty() && !result.said.empty()) remark += ": " + shortened(result.said, 200);
  if (remark.empty() && result.status) {
    remark = fmt::format("{} {}", name(*result.status), shortened(result.said, 200));
  }
  return fmt::format(
      "<tr class=\"item\" id=\"case:{}\"><td>{} </td><td>{}<br> {}<br> <small>{}</small> </td>"
      "<td>{} {}</td></tr>\n",
      c.id, html::badge(result), id, markup(c.description), markup(remark),
      html::clause_link(*run.registry, c.clauses.front()),
      markup(joined({c.clauses.begin() + 1, c.clauses.end()}, " ")));
}

std::string case_map(const Run& run) {
  std::map<std::string, Results> groups;
  for (const CaseResult& result : run.results) groups[group_of(*result.vector)].push_back(&result);

  std::string text = fmt::format(
      "<h2>Every case <small>{}</small></h2><p class=\"soft\">A green square passed, a dot is "
      "either, a hollow square was skipped, and a diamond failed.</p><div class=\"card\">",
      run.results.size());
  for (const auto& [group, results] : groups) {
    std::string squares;
    std::string rows;
    std::size_t passed = 0;
    std::size_t graded = 0;
    for (const CaseResult* result : results) {
      squares += html::square(*result, anchor_of(*result));
      rows += case_row(run, *result);
      const bool passes = result->outcome() == Outcome::Pass;
      passed += passes ? 1 : 0;
      graded += passes || result->fault != Fault::None ? 1 : 0;
    }
    text += fmt::format(
        "<details class=\"group\"><summary><code>{}</code><span class=\"squares\">{}</span>"
        "<small>{}</small></summary><div><table>{}</table></div></details>\n",
        markup(group), squares,
        graded == 0 ? "not graded" : fmt::format("{} of {}", passed, graded), rows);
  }
  return text + "</div>\n";
}

}  // namespace

std::string html_report(const Run& run) {
  Strings notes = run.list_problems;
  for (const Strings& more : {warnings(run.results), run.notes}) {
    notes.insert(notes.end(), more.begin(), more.end());
  }
  const Outcome mood = !run.succeeded() ? Outcome::Fail
                       : run.conforms() ? Outcome::Pass
                                        : Outcome::Known;
  std::string body =
      "<p class=\"soft\">Hurray conformance report</p><h1>" + markup(label(run.testee)) + "</h1>\n";
  body += html::banner(run.conclusion(), mood, notes);
  body += "<dl>" + html::fact("Testee", describe(run.testee.spec)) + html::suite_facts(*run.suite) +
          "</dl>\n";
  body += counts(run) + verdict_tiles(run) + faults_by_cause(run) + html::search_box();
  body += failure_list(run, "Failures", false) + failure_list(run, "Known failures", true);
  body += case_map(run);
  return html::page(label(run.testee) + ": Hurray conformance", body);
}

}  // namespace hurray::runner
