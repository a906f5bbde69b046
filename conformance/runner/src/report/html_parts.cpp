#include "report/html_parts.hpp"

#include <fmt/core.h>

#include "report/evidence.hpp"

namespace hurray::runner::html {
namespace {

constexpr std::size_t kTableLines = 48;

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --line: #dde1e8; --page: #f6f7f9;
  --card: #fff; --link: #1a5fc8; --mark: #ffedb3; --on: #fff;
  --pass: #1f8a55; --fail: #d02f36; --crash: #8b2fb8; --timeout: #c25a00; --known: #94720a;
  --either: #4a7fb8; --skip: #78818f; --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ef; --soft: #9aa4b4; --line: #303846;
  --page: #11151c; --card: #1a202a; --link: #7db1ff; --mark: #584a14; --on: #11151c;
  --pass: #3fb97c; --fail: #ff6b70; --crash: #cb8bf0; --timeout: #f59a48; --known: #dcba4a;
  --either: #74a7dd; --skip: #8791a1 } }
.pass { --c: var(--pass) } .fail { --c: var(--fail) } .crash { --c: var(--crash) }
.timeout { --c: var(--timeout) } .known { --c: var(--known) } .either { --c: var(--either) }
.skip { --c: var(--skip) }
* { box-sizing: border-box } [hidden] { display: none !important }
body { margin: 0 auto; max-width: 76rem; padding: 2rem 1rem 4rem; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
a { color: var(--link); text-decoration: none } a:hover { text-decoration: underline }
h1 { margin: 0 0 1rem; font-size: 1.9rem; line-height: 1.2 } h2 { margin: 2.2rem 0 .6rem; font-size: 1.2rem }
h3 { margin: 1rem 0 .3rem; font-size: .85rem; color: var(--soft) }
p { margin: .4rem 0 } small, .soft, dt { color: var(--soft) }
code, pre { font: 12.5px/1.5 var(--mono) }
pre { margin: 0; padding: .6rem .8rem; overflow-x: auto; background: var(--page); border-radius: 6px }
pre.command { white-space: pre-wrap; user-select: all }
mark { display: inline-block; min-width: 100%; background: var(--mark); color: inherit }
dl { display: grid; grid-template-columns: 7rem minmax(0, 1fr); gap: .2rem 1rem; margin: .8rem 0 }
dd { margin: 0; white-space: pre-wrap }
.banner, .card, .tile { background: var(--card); border: 1px solid var(--line); border-radius: 8px }
.banner { padding: .7rem 1.1rem; border-left: 6px solid var(--c) } .banner p { white-space: pre-wrap }
.banner strong { font-size: 1.2rem; color: var(--c) }
.tiles { display: grid; gap: .5rem; margin: .5rem 0; grid-template-columns: repeat(auto-fill, minmax(13.5rem, 1fr)) }
.tiles.wide { grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); font-size: 1.15rem }
.tiles.counts { grid-template-columns: repeat(auto-fit, minmax(6rem, 1fr)) }
.tile { padding: .5rem .8rem } .tile.zero { opacity: .5 }
.counts b { display: block; font-size: 1.6rem; line-height: 1.2; color: var(--c) }
.tile div { display: flex; justify-content: space-between; gap: .5rem; font-size: .85em }
.tile div span { color: var(--c); font-weight: 600 }
.bar { display: block; height: 5px; margin: .3rem 0; border-radius: 3px; background: var(--c); overflow: hidden }
.bar i { display: block; height: 100%; background: var(--pass) }
.badge { display: inline-block; padding: 0 .5rem; border-radius: 1rem; background: var(--c); color: var(--on);
  font-size: .75rem; font-weight: 600; white-space: nowrap }
.squares { display: flex; flex-wrap: wrap; gap: 2px }
.squares > * { width: 10px; height: 10px; border-radius: 2px; background: var(--c) }
.squares > .skip { background: none; border: 1px solid var(--c) }
.squares > .either { border-radius: 5px }
.squares > :is(.fail, .crash, .timeout) { transform: rotate(45deg); border-radius: 0 }
.card:empty { display: none } details + details { border-top: 1px solid var(--line) }
summary { padding: .45rem .9rem; cursor: pointer } summary:hover { background: var(--page) }
details > div { padding: 0 .9rem 1rem; overflow-x: auto } :target { outline: 2px solid var(--link) }
.group summary { display: grid; grid-template-columns: 15rem minmax(0, 1fr) 5.5rem; gap: 1rem; align-items: center }
.group summary small { text-align: right }
table { width: 100%; border-collapse: collapse; font-size: .85rem }
td, th { padding: .35rem .6rem; border-top: 1px solid var(--line); text-align: left; vertical-align: top }
.group td:first-child { width: 8rem } .group td:last-child { width: 26% }
.causes td:is(:first-child, :last-child) { width: 24% }
.grid { overflow-x: auto } .grid table { table-layout: fixed; min-width: 40rem; font-size: 1rem }
.grid td, .grid th { padding: .7rem; border-left: 1px solid var(--line) }
.grid tr:first-child th { border-top: 0 } .grid th:first-child { border-left: 0 }
.grid td { background: color-mix(in srgb, var(--c) 9%, transparent) } .grid td b { color: var(--c) }
.grid .squares { margin-top: .4rem } .grid th small { display: block; font-weight: 400 }
input { width: 100%; margin-top: 2rem; padding: .55rem .9rem; font: inherit; color: inherit;
  background: var(--card); border: 1px solid var(--line); border-radius: 8px }
@media (max-width: 40rem) { dl, .group summary { grid-template-columns: minmax(0, 1fr); gap: .2rem } }
)css";

constexpr std::string_view kScript = R"js(
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (search && search.value) { search.value = ""; narrow(); }
  const fold = target.closest("details");
  if (fold) fold.open = true;
  target.scrollIntoView();
}
function narrow() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of document.querySelectorAll(".item")) {
    const text = item.textContent.toLowerCase();
    item.hidden = !words.every(word => text.includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".item:not([hidden])");
    group.open = words.length > 0;
  }
}
const search = document.getElementById("search");
if (search) { search.hidden = false; search.addEventListener("input", narrow); }
addEventListener("hashchange", reveal);
reveal();
)js";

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

std::string suite_facts(const Suite& suite) {
  return fact("Suite", fmt::format("{}, {} profile", suite.version, name(suite.profile))) +
         fact("Specification", fmt::format("{} (commit {})", suite.specification_version,
                                           suite.specification_commit));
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
