#include "report/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "report/causes.hpp"
#include "report/statement.hpp"
#include "report/troubles.hpp"

namespace hurray::runner {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kTableLines = 20;
constexpr std::size_t kMostCauses = 100;
constexpr std::size_t kMostAsides = 6;  // Of warnings, and of troubles.
constexpr std::size_t kMostMatrixLines = 40;
constexpr std::string_view kHowToSeeAll = "--verbose or --html FILE shows every failure in full.\n";
constexpr std::size_t kCausesInFull = 10;
constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "31;1";
constexpr std::string_view kGreen = "32;1";
constexpr std::string_view kYellow = "33;1";

bool is_smart_terminal(int fd) {
  const char* term = std::getenv("TERM");
  return isatty(fd) != 0 && term != nullptr && std::string_view(term) != "dumb";
}

std::string painted(std::string_view text, std::string_view code, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, safe_text(text)) : safe_text(text);
}

std::string headline(const CaseResult& result, bool colour) {
  const bool is_skip = result.outcome() == Outcome::Skip;
  return fmt::format("{} {}",
                     painted(fmt::format("{} ({})", is_skip ? "SKIP" : "FAIL", name(result.fault)),
                             is_skip ? kYellow : kRed, colour),
                     result.vector->id);
}

std::string one_liner(const CaseResult& result, bool colour) {
  return fmt::format("{}: {}\n", headline(result, colour),
                     safe_text(shortened(result.message, 160)));
}

std::string failures(const Run& run, bool verbose, bool colour) {
  const std::vector<Cause> all = causes(run.results, false);
  const std::size_t listed = verbose ? all.size() : std::min(all.size(), kMostCauses);
  std::string text;
  bool has_left_out = all.size() > kCausesInFull;
  for (std::size_t i = 0; i < listed; ++i) {
    const std::span<const CaseResult* const> results = all[i].results;
    text += fmt::format("\nCause {} of {}, {}: {}\n", i + 1, all.size(),
                        counted(results.size(), "case"), painted(all[i].title, kBold, colour));
    has_left_out = has_left_out || results.size() > 1;
    for (const CaseResult* result : verbose ? results : results.first(1)) {
      text += verbose || i < kCausesInFull
                  ? failure_text(*run.registry, *result, run.replay(*result->vector), colour)
                  : one_liner(*result, colour);
    }
  }
  if (listed < all.size())
    text += cat("\n... and ", counted(all.size() - listed, "more cause"), ".");
  if (has_left_out && !verbose) text += cat("\n", kHowToSeeAll);

  const auto not_run = std::ranges::count(run.results, Fault::NotRun, &CaseResult::fault);
  if (not_run == 0) return text;
  return text +
         fmt::format("\n{} not run: {}.\n", counted(static_cast<std::size_t>(not_run), "case"),
                     std::ranges::find(run.results, Fault::NotRun, &CaseResult::fault)->message);
}

std::string trouble_list(const Run& run, bool verbose) {
  const std::vector<Trouble> all = troubles(run);
  if (all.empty()) return {};
  std::string text = cat("\n", kTroubleHeading, ":\n");
  const std::size_t listed = verbose ? all.size() : std::min(all.size(), kMostAsides);
  for (const Trouble& trouble : std::span(all).first(listed)) {
    text += safe_text(fmt::format("  {}, written by {}: {}{}\n", trouble.topic, trouble.writer,
                                  counted(trouble.cases.size(), "case"),
                                  verbose ? "" : ", such as " + trouble.cases[0]->id));
    if (!verbose) continue;
    for (const Case* c : trouble.cases) text += "    " + c->id + '\n';
  }
  if (listed == all.size()) return text;
  return text + fmt::format("  ... and {} more, which --verbose shows.\n", all.size() - listed);
}

// The features that are earned are in the statement, so they get a row only if `verbose`.
std::string verdict_table(const Run& run, bool verbose, bool colour) {
  if (!run.can_earn()) return {};
  std::string text = "\n";
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.is_feature && (!verdict.claimed() || (verdict.earned && !verbose))) continue;
    std::string why = verdict.obstacles();
    std::string_view code = verdict.earned ? kGreen : kRed;
    if (verdict.untested) code = kYellow;
    if (!verdict.claimed()) {
      why = "it needs " + joined(verdict.missing, ", ");
      code = kYellow;
    }
    text += fmt::format("  {:<27}{:>12}  {}{}\n", safe_text(verdict.name), verdict.score(),
                        painted(verdict.standing(), code, colour),
                        why.empty() ? "" : " (" + safe_text(why) + ")");
  }
  return text;
}

std::string matrix_grid(const Matrix& matrix, bool colour) {
  const auto cell = [&](const std::vector<CaseResult>& results) {
    const Outcome outcome = overall(results);
    const std::string text = score(results) + (outcome == Outcome::Fail ? " !" : "  ");
    return painted(fmt::format("{:>16}", text),
                   outcome == Outcome::Fail   ? kRed
                   : outcome == Outcome::Pass ? kGreen
                                              : kYellow,
                   colour);
  };
  std::string text = fmt::format("\n{:<10}{:>14}", "", "writer's rules");
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) {
    text += fmt::format("{:>16}", Matrix::letter(i) + " reads");
  }
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) {
    text += fmt::format("\n{:<10}", Matrix::letter(i) + " writes");
    text += cell(matrix.testees[i].written);
    for (const auto& results : matrix.testees[i].read) text += cell(results);
  }
  return text + fmt::format("\n\nOf {}; skips are not counted.\n",
                            counted(matrix.testees.front().written.size(), "case"));
}

}  // namespace

Progress::Progress()
    : is_terminal_(is_smart_terminal(STDERR_FILENO)),
      next_(std::chrono::steady_clock::now() + (is_terminal_ ? 0s : 10s)) {}

Progress::~Progress() {
  if (is_terminal_) std::fputs("\r\x1b[K", stderr);
}

void Progress::show(const std::string& line) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + (is_terminal_ ? 50ms : 10000ms);
  std::fprintf(stderr, is_terminal_ ? "\r\x1b[K%s" : "%s\n", line.c_str());
}

void Progress::step(const std::vector<CaseResult>& so_far, std::size_t total,
                    const std::string& id) {
  if (std::chrono::steady_clock::now() < next_) return;
  std::size_t faults = 0;
  for (const CaseResult& result : so_far) faults += result.fault != Fault::None ? 1 : 0;
  show(fmt::format("{} of {}, {}: {}", so_far.size(), total, counted(faults, "fault"),
                   shortened(id, 45)));
}

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_smart_terminal(STDOUT_FILENO) && (refusal == nullptr || *refusal == '\0');
}

std::string terminal_heading(const Run& run) {
  return safe_text(fmt::format("Testee:  {} ({})\nAgainst: {}\n", label(run.testee),
                               describe(run.testee.spec), describe(*run.suite)));
}

std::string terminal_report(const Run& run, bool verbose, bool colour) {
  std::string text = failures(run, verbose, colour) + trouble_list(run, verbose) +
                     verdict_table(run, verbose, colour) + '\n';
  for (const std::string& warning : warnings(run.results, verbose ? SIZE_MAX : kMostAsides)) {
    text += safe_text(warning) + '\n';
  }
  text += notes_text(run.notes);
  for (const std::string& problem : run.list_problems) text += safe_text(problem) + '\n';

  if (run.can_earn()) {
    text += "Statement of conformance:\n";
    for (const auto& [term, value] : statement(run)) text += item_text(term, value);
  }
  text += tally_text(tally(run.results), "case", run.seconds);
  const std::string_view code = !run.succeeded() ? kRed : run.conforms() ? kGreen : kYellow;
  return text + painted(run.conclusion(), code, colour) + '\n';
}

std::string terminal_report(const Matrix& matrix, bool verbose, bool colour) {
  std::string text;
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) {
    const Identity& testee = matrix.testees[i].testee;
    text += safe_text(
        fmt::format("{}: {} ({})\n", Matrix::letter(i), label(testee), describe(testee.spec)));
  }
  text += safe_text("Against: " + describe(*matrix.suite) + '\n');

  std::vector<Matrix::Failure> all = matrix.failures();
  std::erase_if(all, [](const Matrix::Failure& failure) { return failure.result->known; });
  const std::size_t shown = verbose ? all.size() : std::min(all.size(), kMostMatrixLines);
  for (std::size_t i = 0; i < shown; ++i) {
    const CaseResult& result = *all[i].result;
    text += fmt::format("{}{}: ", verbose || i == 0 ? "\n" : "", Matrix::route(all[i]));
    text += verbose ? failure_text(*matrix.registry, result, matrix.replay(*result.vector), colour)
                    : one_liner(result, colour);
  }
  if (shown < all.size()) text += fmt::format("... and {} more.\n", all.size() - shown);
  if (!verbose && !all.empty()) text += kHowToSeeAll;

  text += matrix_grid(matrix, colour);
  text += notes_text(matrix.notes);
  for (const std::string& problem : matrix.list_problems) text += safe_text(problem) + '\n';
  return text + painted(matrix.conclusion(), matrix.succeeded() ? kGreen : kRed, colour) + '\n';
}

std::string tally_text(const Tally& counts, std::string_view noun, double seconds) {
  Strings parts;
  std::size_t total = 0;
  for (const Outcome outcome : kOutcomes) {
    parts.push_back(fmt::format("{} {}", counts[outcome], name(outcome)));
    total += counts[outcome];
  }
  return fmt::format("{} in {:.1f} s: {}\n", counted(total, noun), seconds, joined(parts, ", "));
}

std::string notes_text(const Strings& notes) {
  std::string text;
  for (const std::string& note : notes) {
    // A note may quote the testee's log, whose lines must not look like the runner's own.
    const std::vector<std::string_view> lines = split(note, "\n");
    text += "Note: " + safe_text(joined({lines.begin(), lines.end()}, "\n      ")) + '\n';
  }
  return text;
}

std::string failure_text(const conformance::Registry& registry, const CaseResult& result,
                         std::string_view replay, bool colour) {
  std::string text = headline(result, colour) + '\n';
  for (const auto& [term, value] : findings(result)) text += item_text(term, value);
  for (const Citation& citation : citations(registry, result)) text += citation_text(citation);
  for (const auto& [term, value] : background(*result.vector)) text += item_text(term, value);
  for (const Exhibit& exhibit : exhibits(result, kTableLines))
    text += exhibit_text(exhibit, colour);
  // Not item_text(): indenting a command of several lines would change it.
  return text + fmt::format("  {:<10}{}\n", "replay", safe_text(replay));
}

std::string item_text(std::string_view key, std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, "\n")) {
    lines += fmt::format("  {:<10}{}\n", lines.empty() ? key : "", safe_text(line));
  }
  return lines;
}

std::string citation_text(const Citation& citation) {
  if (citation.text.empty()) return item_text("clause", citation.id);
  return item_text("clause", fmt::format("{} ({}): {}\n{}", citation.id, citation.level,
                                         citation.text, citation.url));
}

std::string exhibit_text(const Exhibit& exhibit, bool colour) {
  std::string text = "  " + safe_text(exhibit.title) + ":\n";
  for (const Exhibit::Line& line : exhibit.lines) {
    text +=
        line.marked ? "  > " + painted(line.text, kYellow, colour) : "    " + safe_text(line.text);
    text += '\n';
  }
  return text;
}

}  // namespace hurray::runner
