// `hurray-conformance fuzz`.
#include <fmt/core.h>

#include <chrono>

#include "commands/commands.hpp"
#include "fuzz/campaign.hpp"
#include "fuzz/mutator.hpp"
#include "fuzz/pack.hpp"
#include "report/terminal.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner {
namespace {

using fuzz::Campaign;

constexpr std::uint64_t kUsualCount = 10000;

std::vector<const Case*> cases_of(const Campaign& campaign) {
  std::vector<const Case*> cases;
  for (const fuzz::Finding& finding : campaign.findings()) {
    cases.push_back(&finding.vector);
    if (finding.twin) cases.push_back(&*finding.twin);
  }
  return cases;
}

std::string findings_text(const Options& options, const conformance::Registry& registry,
                          const Campaign& campaign) {
  Options replaying = options;
  replaying.vectors = options.output;
  const std::string prefix = command_line(replaying, "run") + " --case ";
  std::string text;
  for (const fuzz::Finding& finding : campaign.findings()) {
    text +=
        '\n' + failure_text(registry, finding.result, prefix + finding.vector.id, wants_colour());
    text += item_text("seen in", counted(finding.count, "mutant"));
  }
  return text;
}

std::string conclusion(const Options& options, const Campaign& campaign) {
  if (campaign.findings().empty()) return "Nothing found.\n";
  return fmt::format("{}, saved as a pack in {}.\n{}\n",
                     counted(campaign.findings().size(), "finding"),
                     safe_text(options.output.string()), fuzz::kProvenance);
}

}  // namespace

int fuzz_command(const Options& options) {
  const TesteeSpec spec = only_testee(options, "fuzz");
  fuzz::require_room_for_pack(options.output);
  const KnownFailures known = open_known_failures(options);
  const conformance::Registry registry = open_registry();
  const Suite golden = open_suite({});
  const Suite other = options.vectors.empty() ? Suite{} : open_suite(options);
  const Suite& suite = options.vectors.empty() ? golden : other;
  Selection selection = select(suite, options.filter);
  const std::optional<Names> features = given_features(options, suite);

  const InterruptScope interrupts;
  Testee testee(spec, options.caps);
  Run run{.suite = &suite, .registry = &registry, .testee = testee.identity()};
  settle_claims(features, run);
  std::erase_if(selection, [&](const Case* c) { return !exclusion(*c, run.testee).empty(); });
  const fuzz::Mutator mutator(selection);
  if (mutator.seed_count() == 0) {
    throw CannotRun(
        "there is nothing to mutate: fuzz starts from small `accept` cases of descriptors, "
        "tensors, "
        "streams and files whose features the testee claims");
  }
  print(terminal_heading(run));
  print(fmt::format("Mutating {}, with --seed {}\n", counted(mutator.seed_count(), "case"),
                    options.seed));

  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const std::uint64_t unless_given = options.seconds > 0 ? UINT64_MAX : kUsualCount;
  const std::uint64_t count = options.count > 0 ? options.count : unless_given;
  fuzz::Oracle oracle(golden);
  Campaign campaign(testee, run.testee,
                    {.registry = &registry,
                     .visible = run.testee.c_abi ? &run.testee.visible : nullptr,
                     .caps = options.caps},
                    oracle, known,
                    [&] { return options.seconds > 0 && seconds() >= options.seconds; });
  std::uint64_t made = 0;
  {
    Progress progress;
    campaign.run(
        [&]() -> std::optional<fuzz::Mutant> {
          if (made == count) return std::nullopt;
          progress.show(counted(made, "mutant") + ", " +
                        counted(campaign.findings().size(), "finding"));
          return mutator.mutant(options.seed, made++);
        },
        // At once, so that an interrupt loses nothing.
        [&] { fuzz::save_pack(options.output, golden, cases_of(campaign)); });
  }

  const Tally& counts = campaign.tally();
  std::string text = findings_text(options, registry, campaign) + '\n';
  run.notes.insert(run.notes.end(), campaign.notes().begin(), campaign.notes().end());
  text += notes_text(run.notes);
  print(text + tally_text(counts, "mutant", seconds()));
  if (campaign.findings().empty() && counts[Outcome::Pass] + counts[Outcome::Known] == 0) {
    throw CannotRun("the testee answered no mutant that has one right answer, so nothing is shown");
  }
  print(conclusion(options, campaign));
  return campaign.findings().empty() ? 0 : 1;
}

}  // namespace hurray::runner
