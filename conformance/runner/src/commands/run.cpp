// `hurray-conformance run`.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "commands/commands.hpp"
#include "grading/grade.hpp"
#include "grading/known_failures.hpp"
#include "network/served.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"
#include "report/statement.hpp"
#include "report/terminal.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner {
namespace {

// A role that a testee does not take is left out. The reference takes them all, if it was built to.
void keep_network_roles(Selection& selection, const Identity& testee) {
  if (testee.spec.kind == TesteeSpec::Kind::Reference) return;
  std::erase_if(selection, [&](const Case* c) {
    if (network::is_server_case(*c)) return !testee.features.contains(network::kServer);
    if (testee.spec.kind == TesteeSpec::Kind::Connect) return true;
    if (network::is_client_case(*c)) return !testee.features.contains(network::kClient);
    return network::is_message_case(*c) && !testee.features.contains("network.messages");
  });
  if (selection.empty()) {
    throw CannotRun(testee.spec.kind == TesteeSpec::Kind::Connect
                        ? "none of the chosen cases is for a server"
                        : "the chosen cases need --connect, or a testee with a network feature");
  }
}

void note_profile(Run& run) {
  const auto count = std::count_if(run.results.begin(), run.results.end(), [](const auto& result) {
    return result.outcome() == Outcome::Either && network::is_network(*result.vector);
  });
  if (count == 0) return;
  run.notes.push_back(fmt::format(
      "Our profile (ruling network-profile) was applied to {}, where the specification leaves the "
      "outcome open. Departing from it costs nothing.",
      counted(static_cast<std::size_t>(count), "network case")));
}

void keep_askable(Selection& selection, const Identity& testee, bool has_given_features) {
  keep_network_roles(selection, testee);
  if (!testee.c_abi) std::erase_if(selection, [](const Case* c) { return c->operation == kCAbi; });
  if (selection.empty()) throw CannotRun("the chosen cases can be put only to a --library");
  if (!testee.is_python()) {
    std::erase_if(selection, [](const Case* c) { return c->operation == kPython; });
  }
  if (selection.empty()) throw CannotRun("the chosen cases can be put only to a --python package");
  if (std::none_of(selection.begin(), selection.end(),
                   [&](const Case* c) { return exclusion(*c, testee).empty(); })) {
    throw CannotRun(fmt::format("none of the chosen cases applies to this testee ({}: {})",
                                selection[0]->id, exclusion(*selection[0], testee)));
  }
  // The reference is to answer them all, so for it they show as skipped.
  if (testee.spec.kind == TesteeSpec::Kind::Reference && !has_given_features) return;
  std::erase_if(selection, [&](const Case* c) { return is_unasked(*c, testee.features); });
}

// Why a case is not put to this testee; empty if it is.
std::string reason_to_skip(const Case& c, const Identity& testee, const Options& options) {
  const bool lacks_role = (network::is_server_case(c) || network::is_client_case(c)) &&
                          testee.spec.kind == TesteeSpec::Kind::Reference && !options.features;
  std::string reason = exclusion(c, testee);
  if (lacks_role && !reason.empty()) reason += " (the reference was built without its transport)";
  return reason;
}

// Looks at the last two, since a crash may be pinned on the case before.
bool has_just_failed(const std::vector<CaseResult>& results, const KnownFailures& known) {
  const auto recent = std::span(results).last(std::min<std::size_t>(results.size(), 2));
  return std::ranges::any_of(recent, [&](const CaseResult& result) {
    return result.fault != Fault::None && !known.covers(result.vector->id);
  });
}

void examine(const Options& options, const TesteeSpec& spec, Selection selection,
             const KnownFailures& known, Run& run) {
  const std::optional<Names> features = given_features(options, *run.suite);
  const bool is_reference = spec.kind == TesteeSpec::Kind::Reference;
  GradingRules rules{run.registry, options.profile, options.as_reference || is_reference, nullptr,
                     options.caps};

  const InterruptScope interrupts;
  const auto start = std::chrono::steady_clock::now();
  network::Served server(options.connect, is_reference, selection, rules);
  std::optional<Testee> testee;
  if (spec.kind == TesteeSpec::Kind::Connect) {
    run.testee = {spec, "server", "", {}, false, {}};
  } else {
    run.testee = testee.emplace(spec, options.caps).identity();
    settle_claims(features, run);
  }
  server.settle_claims(run.testee.features);
  keep_askable(selection, run.testee, features.has_value());
  print(terminal_heading(run));

  if (run.testee.c_abi) rules.visible = &run.testee.visible;
  rules.claims = run.testee.features;
  Examiner examiner(testee ? &*testee : nullptr, rules);
  for (const Case* c : selection) {
    if (exclusion(*c, run.testee).empty()) examiner.write_ahead(*c);
  }
  Progress progress;
  for (const Case* c : selection) {
    progress.step(examiner.results(), selection.size(), c->id);
    if (std::string reason = reason_to_skip(*c, run.testee, options); !reason.empty()) {
      examiner.pass_over(*c, std::move(reason));
    } else if (network::is_server_case(*c)) {
      examiner.record(server.ask(*c));
    } else {
      examiner.ask(*c);
    }
    if (options.fail_fast && has_just_failed(examiner.results(), known)) {
      run.notes.emplace_back("The run stopped at its first failure (--fail-fast).");
      run.filtered = run.filtered || c != selection.back();
      break;
    }
  }
  run.results = examiner.finish(run.notes);
  server.finish(run.notes);
  if (!rules.as_reference) note_profile(run);
  run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int run_command(const Options& options) {
  const TesteeSpec spec = only_testee(options, "run");
  if (!options.connect.empty()) {
    network::Address::parse(options.connect);
    if (options.testees.empty() && options.features) {
      throw CannotRun("a server's features come from its hello, and not from --features");
    }
    if (spec.kind == TesteeSpec::Kind::Library || spec.kind == TesteeSpec::Kind::Python) {
      throw CannotRun(fmt::format("--connect goes with --adapter or --command: --{} earns no level",
                                  name(spec.kind)));
    }
  }
  prepare_reports(options);
  const KnownFailures known = open_known_failures(options);
  const Suite suite = open_suite(options);
  const conformance::Registry registry = open_registry();
  const Selection selection = select(suite, options.filter);

  Run run{.suite = &suite,
          .registry = &registry,
          .filtered = selection.size() != suite.cases.size(),
          .replay_prefix = command_line(options, "run")};
  examine(options, spec, selection, known, run);
  run.list_problems = known.apply(suite, run.results, run.notes);
  run.verdicts = verdicts(suite, run.testee, run.results, run.filtered);
  if (!suite.is_own) {
    run.notes.push_back(
        fmt::format("These results hold only for the pack in {}.", suite.directory.string()));
  }
  if (!suite.note.empty()) run.notes.push_back(suite.note);

  // The files come first, since printing ends the program if its reader has gone.
  if (!options.json.empty()) save(options.json, json_report(run));
  if (!options.junit.empty()) save(options.junit, junit_report(run));
  if (!options.html.empty()) save(options.html, html_report(run));
  if (!options.markdown.empty()) save(options.markdown, markdown_report(run));
  if (!options.badge.empty()) save(options.badge, badge_report(run));
  print(terminal_report(run, options.verbose, wants_colour()));
  print_report_paths(options);
  return run.succeeded() ? 0 : 1;
}

}  // namespace hurray::runner
