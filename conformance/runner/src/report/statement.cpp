#include "report/statement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grading/choices.hpp"
#include "hurray/core/version.hpp"

namespace hurray::runner {
namespace {

std::string features_that_are(const Run& run, std::string_view standing) {
  Strings names;
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.is_feature && verdict.standing() == standing) names.push_back(verdict.name);
  }
  return joined(names, ", ");
}

// In one line that stays text, also inside a table.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : safe_text(text)) {
    if (std::string_view("\\`*_[]<>|&~$!#:@").find(letter) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

// What a badge says where there is no verdict.
std::string_view lack_of_verdict(const Run& run) {
  return run.has_faults() ? "does not conform" : "no verdict";
}

}  // namespace

Facts statement(const Run& run) {
  const std::string verdict = run.verdict();
  Facts facts = {{"Testee", label(run.testee)},
                 {"Verdict", verdict.empty() ? std::string(lack_of_verdict(run)) : verdict}};
  if (run.can_earn()) {
    facts.emplace_back("Earned", features_that_are(run, "earned"));
    facts.emplace_back("Unearned", features_that_are(run, "not earned"));
    facts.emplace_back("Untested", features_that_are(run, "not tested"));
    facts.emplace_back("Unclaimed", features_that_are(run, "not claimed"));
    facts.emplace_back("Writes", joined(written_choices(run.results), ", "));
  }
  facts.emplace_back("Against", cat(describe(*run.suite), ", hurray-conformance ", kVersion));
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

std::string markdown_report(const Run& run) {
  std::string text = "## Hurray conformance\n\n" + markdown_text(run.conclusion()) + "\n\n";
  text += "| | |\n|---|---|\n";
  for (const auto& [term, value] : statement(run)) {
    text += fmt::format("| {} | {} |\n", term, markdown_text(value));
  }
  return text;
}

std::string badge_report(const Run& run) {
  std::string subject = "Hurray " + shortened(run.suite->specification_version, 20);
  if (run.suite->profile == Profile::Interop) subject += " (interop)";
  std::string verdict = run.verdict();
  std::string_view colour = run.conforms() ? "#1f8a55" : "#94720a";
  if (verdict.empty()) {
    verdict = lack_of_verdict(run);
    colour = run.has_faults() ? "#d02f36" : "#78818f";
  }
  // Each text is stretched to its box, so the widths hold in any font.
  constexpr std::size_t kLetter = 7;
  constexpr std::size_t kMargin = 6;
  const std::size_t left = subject.size() * kLetter + 2 * kMargin;
  const std::size_t right = verdict.size() * kLetter + 2 * kMargin;
  const auto box = [](std::size_t x, std::size_t width, std::string_view fill,
                      const std::string& words) {
    return fmt::format(
        "<rect x=\"{}\" width=\"{}\" height=\"20\" fill=\"{}\"/>\n"
        "<text x=\"{}\" y=\"14\" textLength=\"{}\" fill=\"#fff\">{}</text>\n",
        x, width, fill, x + kMargin, width - 2 * kMargin, markup(words));
  };
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"20\" role=\"img\" "
      "font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"11\">\n"
      "<title>{}: {}</title>\n{}{}</svg>\n",
      left + right, markup(subject), markup(verdict), box(0, left, "#555", subject),
      box(left, right, colour, verdict));
}

}  // namespace hurray::runner
