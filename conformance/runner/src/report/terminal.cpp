#include "report/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace hurray::runner {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kTableLines = 30;
constexpr std::size_t kMostOneLiners = 200;
constexpr std::size_t kMostMatrixLines = 40;
constexpr std::string_view kHowToSeeAll = "--verbose or --html FILE shows every failure in full.\n";
constexpr std::size_t kFailuresInFull = 5;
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
  std::vector<const CaseResult*> listed;
  const CaseResult* not_run = nullptr;
  std::size_t not_run_count = 0;
  for (const bool skips : {false, true}) {
    for (const CaseResult& result : run.results) {
      if (!result.fails_run() || (result.outcome() == Outcome::Skip) != skips) continue;
      if (result.fault == Fault::NotRun) {
        not_run = &result;
        ++not_run_count;
      } else {
        listed.push_back(&result);
      }
    }
  }

  const std::size_t in_full = verbose ? listed.size() : kFailuresInFull;
  std::string text;
  std::size_t i = 0;
  for (; i < listed.size() && i < in_full; ++i) {
    text += '\n' + failure_text(*run.registry, *listed[i], run.replay(*listed[i]->vector), colour);
  }
  if (i < listed.size()) text += '\n';
  for (; i < listed.size() && i - in_full < kMostOneLiners; ++i) {
    text += one_liner(*listed[i], colour);
  }
  if (i < listed.size()) text += fmt::format("... and {} more.\n", listed.size() - i);
  if (listed.size() > in_full) text += kHowToSeeAll;
  if (not_run != nullptr) {
    text += fmt::format("\n{} not run: {}.\n", counted(not_run_count, "case"), not_run->message);
  }
  return text;
}

std::string verdict_table(const Run& run, bool colour) {
  std::string text;
  Strings unclaimed;
  for (const Verdict& verdict : run.verdicts) {
    if (!verdict.claimed) {
      unclaimed.push_back(verdict.name);
    } else if (!run.filtered) {
      const std::string why = verdict.earned ? "" : " (" + verdict.obstacles() + ")";
      text += fmt::format("  {:<27}{:>5} of {:<5} {}{}\n", safe_text(verdict.name), verdict.passed,
                          verdict.required,
                          painted(verdict.standing(), verdict.earned ? kGreen : kRed, colour), why);
    }
  }
  if (!unclaimed.empty() && !run.filtered) {
    text += "  Not claimed: " + safe_text(joined(unclaimed, ", ")) + '\n';
  }
  return text.empty() ? text : '\n' + text;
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
  std::string text = failures(run, verbose, colour) + verdict_table(run, colour) + '\n';
  for (const std::string& warning : warnings(run.results)) text += safe_text(warning) + '\n';
  text += notes_text(run.notes);
  for (const std::string& problem : run.list_problems) text += safe_text(problem) + '\n';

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
