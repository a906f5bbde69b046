#include <fmt/core.h>

#include <map>

#include "report/causes.hpp"
#include "report/evidence.hpp"
#include "report/html.hpp"
#include "report/html_parts.hpp"
#include "report/statement.hpp"
#include "report/troubles.hpp"

namespace hurray::runner {
namespace {

using Results = std::vector<const CaseResult*>;

bool has_evidence(const CaseResult& result) {
  return result.fault != Fault::None && result.fault != Fault::NotRun;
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
  const std::size_t percent = verdict.score().empty() ? 0 : 100 * verdict.passed / verdict.required;
  const std::string_view unearned = verdict.untested ? "skip" : "fail";
  return fmt::format(
      "<div class=\"tile {}\"><b>{}</b><span class=\"bar\"><i style=\"width:{}%\"></i></span>"
      "<div>{}<span>{}</span></div><small>{}</small></div>",
      verdict.earned ? "pass" : unearned, markup(verdict.name), percent, verdict.score(),
      verdict.standing(), verdict.obstacles());
}

std::string verdict_tiles(const Run& run) {
  if (!run.can_earn()) return {};
  std::string levels;
  std::string features;
  std::string needs;
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.claimed()) {
      (verdict.is_feature ? features : levels) += verdict_tile(verdict);
    } else if (!verdict.is_feature) {
      needs += fmt::format("<p class=\"soft\">{} is not claimed: it needs {}.</p>", verdict.name,
                           markup(joined(verdict.missing, ", ")));
    }
  }
  return fmt::format(
      "<h2>Verdicts</h2><div class=\"tiles wide\">{}</div>{}<div class=\"tiles\">{}</div>\n",
      levels, needs, features);
}

// One worked example, with the cause's other cases folded away below it.
std::string cause_html(const Run& run, const Cause& cause, bool open) {
  const auto evidence = [&](const CaseResult* result, bool is_open) {
    return html::failure(*run.registry, *result, anchor_of(*result), "",
                         run.replay(*result->vector), is_open);
  };
  std::string text = fmt::format("<section class=\"cause\"><p><b>{}</b> <small>{}</small></p>{}",
                                 markup(cause.title), counted(cause.results.size(), "case"),
                                 evidence(cause.results[0], open));
  if (cause.results.size() > 1) {
    text += fmt::format("<details class=\"others\"><summary>{}</summary>",
                        counted(cause.results.size() - 1, "more case"));
    for (std::size_t i = 1; i < cause.results.size(); ++i)
      text += evidence(cause.results[i], false);
    text += "</details>";
  }
  return text + "</section>\n";
}

std::string failure_list(const Run& run, std::string_view title, bool known) {
  const std::vector<Cause> all = causes(run.results, known);
  if (all.empty()) return {};
  std::string text = fmt::format("<h2>{} <small>{}</small></h2><div class=\"card\">", title,
                                 counted(all.size(), "cause"));
  for (const Cause& cause : all) text += cause_html(run, cause, !known && &cause == all.data());
  return text + "</div>\n";
}

std::string trouble_table(const Run& run) {
  std::string rows;
  for (const Trouble& trouble : troubles(run)) {
    Strings links;
    for (const Case* c : trouble.cases) {
      links.push_back(fmt::format("<a href=\"#case:{0}\"><code>{0}</code></a>", c->id));
    }
    rows += fmt::format("<tr><td>{}<br><small>written by {}</small></td><td>{}</td></tr>\n",
                        markup(trouble.topic), markup(trouble.writer), joined(links, ", "));
  }
  if (rows.empty()) return {};
  return fmt::format(
      "<h2>Trouble ahead</h2><p class=\"soft\">{}.</p><div "
      "class=\"card\"><table>{}</table></div>\n",
      kTroubleHeading, rows);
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
  body += counts(run) + html::search_box();
  body += failure_list(run, "Failures", false) + failure_list(run, "Known failures", true);
  body += trouble_table(run) + verdict_tiles(run) + "<h2>Statement</h2><dl>";
  for (const auto& [term, value] : statement(run)) body += html::fact(term, value);
  body += html::fact("Run as", describe(run.testee.spec)) + "</dl>\n";
  body += case_map(run);
  return html::page(label(run.testee) + ": Hurray conformance", body);
}

}  // namespace hurray::runner
