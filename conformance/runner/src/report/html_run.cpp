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
      "<div>{} of {}{}<span>{}</span></div></div>",
      verdict.earned ? "pass" : "fail", markup(verdict.name), percent, verdict.passed,
      verdict.required, verdict.faults == 0 ? "" : ", " + counted(verdict.faults, "fault"),
      verdict.standing());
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

// One mistake usually fails many cases. This is the short list of things to mend.
std::string faults_by_clause(const Run& run) {
  std::map<std::string, Results> by_clause;
  for (const CaseResult& result : run.results) {
    if (!has_evidence(result)) continue;
    by_clause[citations(*run.registry, result).front().id].push_back(&result);
  }
  if (by_clause.empty()) return {};
  std::vector<std::pair<std::string, Results>> rows(by_clause.begin(), by_clause.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.size(); });

  constexpr std::size_t kMostRowsOpen = 12;
  std::string text = fmt::format(
      "<h2>Faults by clause</h2><div class=\"card\"><details{}><summary>{}, each the first that a "
      "failing case names</summary><div><table>",
      rows.size() <= kMostRowsOpen ? " open" : "", counted(rows.size(), "clause"));
  for (const auto& [clause, results] : rows) {
    text += fmt::format(
        "<tr><td style=\"width:22%\">{}</td><td>{}</td><td style=\"width:25%\">"
        "<span class=\"squares\">",
        html::clause_link(*run.registry, clause), markup(cite(*run.registry, clause).text));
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

  std::string text =
      fmt::format("<h2>Every case <small>{}</small></h2><div class=\"card\">", run.results.size());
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
  body += counts(run) + verdict_tiles(run) + faults_by_clause(run) + html::search_box();
  body += failure_list(run, "Failures", false) + failure_list(run, "Known failures", true);
  body += case_map(run);
  return html::page(label(run.testee) + ": Hurray conformance", body);
}

}  // namespace hurray::runner
