#include <fmt/core.h>

#include <map>

#include "report/evidence.hpp"
#include "report/html.hpp"
#include "report/html_parts.hpp"

namespace hurray::runner {
namespace {

using Anchors = std::map<const CaseResult*, std::string>;

std::string heading(const Matrix& matrix, std::size_t testee, std::string_view verb) {
  return fmt::format("<th>{} {}<small>{}</small></th>", Matrix::letter(testee), verb,
                     markup(label(matrix.testees[testee].testee)));
}

std::string cell(const std::vector<CaseResult>& results, const Anchors& anchors) {
  const std::size_t skipped = tally(results)[Outcome::Skip];
  std::string text = fmt::format(
      R"(<td class="{}"><b>{}</b> <small>{}</small><span class="squares">)", name(overall(results)),
      score(results), skipped == 0 ? "" : fmt::format("{} skipped", skipped));
  for (const CaseResult& result : results) {
    const auto anchor = anchors.find(&result);
    text += html::square(result, anchor == anchors.end() ? "" : anchor->second);
  }
  return text + "</span></td>";
}

std::string grid(const Matrix& matrix, const Anchors& anchors) {
  std::string text =
      "<div class=\"card grid\"><table><tr><th></th>"
      "<th>Writer's rules<small>and the expected contents</small></th>";
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) text += heading(matrix, i, "reads");
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) {
    text += "</tr>\n<tr>" + heading(matrix, i, "writes") + cell(matrix.testees[i].written, anchors);
    for (const auto& results : matrix.testees[i].read) text += cell(results, anchors);
  }
  return text +
         "</tr></table></div><p class=\"soft\">Each mark is a stream or a file: a green square "
         "passed, a hollow one was skipped, and a diamond leads to its failure.</p>\n";
}

}  // namespace

std::string html_report(const Matrix& matrix) {
  Anchors anchors;
  std::string failures;
  for (const Matrix::Failure& failure : matrix.failures()) {
    const std::string anchor = fmt::format("fault:{}", anchors.size());
    failures += html::failure(*matrix.registry, *failure.result, anchor, Matrix::route(failure),
                              matrix.replay(*failure.result->vector), false);
    anchors[failure.result] = anchor;
  }

  std::string body =
      "<p class=\"soft\">Hurray conformance report</p><h1>Every writer against every reader</h1>\n";
  Strings notes = matrix.list_problems;
  notes.insert(notes.end(), matrix.notes.begin(), matrix.notes.end());
  const Outcome mood = !matrix.succeeded() ? Outcome::Fail
                       : anchors.empty()   ? Outcome::Pass
                                           : Outcome::Known;
  body += html::banner(matrix.conclusion(), mood, notes);
  body += "<dl>";
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) {
    body += html::fact(Matrix::letter(i), describe(matrix.testees[i].testee.spec));
  }
  body += html::fact("Against", describe(*matrix.suite)) + "</dl>\n" + grid(matrix, anchors);
  if (!anchors.empty()) {
    body += html::search_box() +
            fmt::format("<h2>Failures <small>{}</small></h2><div class=\"card\">{}</div>\n",
                        anchors.size(), failures);
  }
  return html::page("Hurray interoperability matrix", body);
}

}  // namespace hurray::runner
