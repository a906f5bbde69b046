// The subcommands. Each gives the exit status, or throws CannotRun.
#pragma once

#include <string>
#include <vector>

#include "grading/known_failures.hpp"
#include "grading/run.hpp"
#include "hurray/conformance/coverage.hpp"
#include "suite/selection.hpp"
#include "testee/testee.hpp"

namespace hurray::runner {

/// What the command line said. A subcommand has flags only for the members that it reads.
struct Options {
  std::string program;  ///< As it was typed.
  Path vectors;
  Profile profile = Profile::Standard;
  Filter filter;

  std::vector<TesteeSpec> testees;
  std::string connect;
  std::optional<std::string> features;
  bool as_reference = false;
  Caps caps;
  Path known_failures;
  bool fail_fast = false;

  std::uint64_t seed = 1;
  std::uint64_t count = 0;  ///< 0, like `seconds`, if it was not given.
  double seconds = 0;
  Path output = "fuzz-pack";

  bool verbose = false;
  bool print_json = false;
  Path json;
  Path junit;
  Path html;
  Path markdown;
  Path badge;

  std::string subject;  ///< The case to explain, or the path to check.
  std::string kind;     ///< What `check` is to read it as; empty to find out.
  conformance::CoverageOptions coverage;
};

int run_command(const Options& options);
int list_command(const Options& options);
int explain_command(const Options& options);
int check_command(const Options& options);
int matrix_command(const Options& options);
int fuzz_command(const Options& options);
int coverage_command(const Options& options);

/// The pack that the options name, or the installed one.
Suite open_suite(const Options& options);
conformance::Registry open_registry();
KnownFailures open_known_failures(const Options& options);

/// The one testee that the options name: else a lone server, else the reference.
TesteeSpec only_testee(const Options& options, std::string_view subcommand);

/// What --features says, if it was given.
std::optional<Names> given_features(const Options& options, const Suite& suite);

/// Settles which features the run holds its testee to.
void settle_claims(const std::optional<Names>& given, Run& run);

/// Writes to standard output, at once.
void print(std::string_view text);

/// Says where the reports are.
void print_report_paths(const Options& options);

/// Fails unless the reports can be written. Then discards the old ones, in case the run is killed.
void prepare_reports(const Options& options);

/// Leaves no earlier report where the options ask for one, to be taken for this run's.
void discard_reports(const Options& options);

/// The program, `subcommand`, and the options that change how a case is asked or graded.
std::string command_line(const Options& options, std::string_view subcommand);

}  // namespace hurray::runner
