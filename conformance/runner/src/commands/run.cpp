// `hurray-conformance run`.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "commands/commands.hpp"
#include "grading/grade.hpp"
#include "grading/known_failures.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"
#include "report/terminal.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner {
namespace {

// Settles which features the run holds the testee to.
void settle_claims(const std::optional<Names>& given, Run& run) {
  Names& features = run.testee.features;
  const bool claims_c_abi = run.testee.c_abi && features.contains(kCAbi);
  if (given) features = *given;
  features.erase(std::string(kCAbi));
  if (claims_c_abi) features.emplace(kCAbi);

  // Only a note: a testee may be newer than this suite.
  constexpr std::size_t kMostNotes = 10;
  const Names known = known_features(*run.suite);
  std::erase_if(features, [&](const std::string& feature) {
    if (known.contains(feature)) return false;
    if (run.notes.size() < kMostNotes) {
      run.notes.push_back(fmt::format("The testee claims \"{}\", which is no feature{}",
                                      shortened(feature, 100), suggestion(feature, known)));
    }
    return true;
  });
}

void keep_askable(Selection& selection, const Identity& testee) {
  if (!testee.c_abi) std::erase_if(selection, [](const Case* c) { return c->operation == kCAbi; });
  if (selection.empty()) throw CannotRun("the chosen cases can be put only to a --library");
  if (std::none_of(selection.begin(), selection.end(),
                   [&](const Case* c) { return exclusion(*c, testee).empty(); })) {
    throw CannotRun(fmt::format("none of the chosen cases applies to this testee ({}: {})",
                                selection[0]->id, exclusion(*selection[0], testee)));
  }
}

bool is_installed(const Suite& suite) {
  try {
    return std::filesystem::equivalent(suite.directory, installed("share/hurray/vectors"));
  } catch (const CannotRun&) {
    return false;
  }
}

void examine(const Options& options, Selection selection, Run& run) {
  std::optional<Names> features;
  if (options.features) features = parse_features(*run.suite, *options.features);
  const TesteeSpec spec = options.testees.empty() ? TesteeSpec{} : options.testees.front();

  const InterruptScope interrupts;
  const auto start = std::chrono::steady_clock::now();
  Testee testee(spec, options.caps);
  run.testee = testee.identity();
  settle_claims(features, run);
  keep_askable(selection, run.testee);
  print(terminal_heading(run));

  const GradingRules rules{run.registry, options.profile,
                           options.as_reference || spec.kind == TesteeSpec::Kind::Reference,
                           run.testee.c_abi ? &run.testee.visible : nullptr};
  Examiner examiner(testee, rules, options.caps.reply_mib << 20, options.give_up_after);
  Progress progress(selection.size());
  for (const Case* c : selection) {
    progress.step(examiner.results(), c->id);
    if (std::string reason = exclusion(*c, run.testee); !reason.empty()) {
      examiner.pass_over(*c, std::move(reason));
    } else {
      examiner.ask(*c);
    }
  }
  run.results = examiner.finish(run.notes);
  run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int run_command(const Options& options) {
  if (options.testees.size() > 1) {
    throw CannotRun("run grades one testee: give only one of --library, --adapter and --command");
  }
  require_writable({options.json, options.junit, options.html}, inputs_of(options));
  const KnownFailures known = open_known_failures(options);
  const Suite suite = open_suite(options);
  const conformance::Registry registry = open_registry();
  const Selection selection = select(suite, options.filter);

  Run run{.suite = &suite,
          .registry = &registry,
          .filtered = selection.size() != suite.cases.size(),
          .replay_prefix = command_line(options, "run")};
  examine(options, selection, run);
  run.list_problems = known.apply(suite, run.results);
  run.verdicts = verdicts(suite, run.testee, run.results, run.filtered);
  if (!is_installed(suite)) {
    run.notes.push_back(
        fmt::format("These verdicts hold only for the pack in {}.", suite.directory.string()));
  }

  // The files come first, since printing ends the program if its reader has gone.
  if (!options.json.empty()) save(options.json, json_report(run));
  if (!options.junit.empty()) save(options.junit, junit_report(run));
  if (!options.html.empty()) save(options.html, html_report(run));
  print(terminal_report(run, options.verbose, wants_colour()));
  print_report_paths(options);
  return run.succeeded() ? 0 : 1;
}

}  // namespace hurray::runner
