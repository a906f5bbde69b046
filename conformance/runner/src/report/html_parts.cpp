#include "report/html_parts.hpp"

#include <fmt/core.h>

#include "report/assets.hpp"
#include "report/evidence.hpp"

namespace hurray::runner::html {
namespace {

constexpr std::size_t kTableLines = 48;

std::string exhibit_html(const Exhibit& exhibit) {
  std::string text = "<h3>" + markup(exhibit.title) + "</h3><pre>";
  for (const Exhibit::Line& line : exhibit.lines) {
    text += line.marked ? "<mark>" + markup(line.text) + "</mark>\n" : markup(line.text) + '\n';
  }
  return text + "</pre>";
}

}  // namespace

std::string page(std::string_view title, std::string_view body_html) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
      "<title>{}</title><style>{}</style></head>\n<body>\n{}<script>{}</script></body></html>\n",
      markup(title), kStyle, body_html, kScript);
}

std::string banner(std::string_view conclusion, Outcome mood, const Strings& notes) {
  std::string text = fmt::format("<div class=\"banner {}\"><p><strong>{}</strong></p>", name(mood),
                                 markup(conclusion));
  for (const std::string& note : notes) text += "<p>" + markup(note) + "</p>";
  return text + "</div>\n";
}

std::string fact(std::string_view term, std::string_view text) {
  return text.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>", markup(term), markup(text));
}

std::string badge(const CaseResult& result) {
  const std::string_view outcome = name(result.outcome());
  return fmt::format("<span class=\"badge {}\">{}{}</span>", outcome,
                     result.outcome() == Outcome::Known ? "known: " : "",
                     result.fault == Fault::None ? outcome : name(result.fault));
}

std::string square(const CaseResult& result, std::string_view anchor) {
  return fmt::format("<a class=\"{0}\" title=\"{1}: {0}\"{2}></a>", name(result.outcome()),
                     markup(result.vector->id),
                     anchor.empty() ? "" : " tabindex=\"-1\" href=\"#" + markup(anchor) + '"');
}

std::string clause_link(const conformance::Registry& registry, const std::string& id) {
  const Citation citation = cite(registry, id);
  if (citation.url.empty()) return markup(id);
  return fmt::format("<a href=\"{}\">{}</a>", markup(citation.url), markup(id));
}

std::string failure(const conformance::Registry& registry, const CaseResult& result,
                    std::string_view anchor, std::string_view context, std::string_view replay,
                    bool open) {
  std::string text = fmt::format(
      "<details class=\"item\" id=\"{}\"{}><summary>{} <code>{}</code> {} <small>{}</small>"
      "</summary><div><dl>",
      markup(anchor), open ? " open" : "", badge(result), markup(result.vector->id),
      markup(context), markup(shortened(result.message, 100)));
  for (const auto& [term, value] : findings(result)) text += fact(term, value);
  for (const Citation& citation : citations(registry, result)) {
    text += fmt::format("<dt>clause</dt><dd>{} <small>{}</small> {}</dd>",
                        clause_link(registry, citation.id), markup(citation.level),
                        markup(citation.text));
  }
  for (const auto& [term, value] : background(*result.vector)) text += fact(term, value);
  text += "</dl>";
  for (const Exhibit& exhibit : exhibits(result, kTableLines)) text += exhibit_html(exhibit);
  return text + "<h3>Replay</h3><pre class=\"command\">" + markup(replay) +
         "</pre></div></details>\n";
}

std::string search_box() {
  return "<input id=\"search\" type=\"search\" hidden aria-label=\"Search\" "
         "placeholder=\"Search by case, clause, outcome or message\">\n";
}

}  // namespace hurray::runner::html
