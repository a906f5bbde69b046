// The command line of hurray-conformance (docs/runner.md).
#include <CLI/CLI.hpp>
#include <charconv>
#include <climits>
#include <cstdio>
#include <memory>
#include <utility>

#include "commands/commands.hpp"
#include "hurray/core/text.hpp"
#include "hurray/core/version.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner {
namespace {

constexpr int kCannotRun = 2;

// A path is taken as soon as it is met, so that the reports are known even if parsing fails.
void add_path(CLI::App& app, const char* flag, Path& path, const char* type, const char* help) {
  const auto set = [&path, flag, is_given = false](const std::string& text) mutable {
    if (text.empty()) throw CLI::ValidationError(flag, "the path is empty");
    if (std::exchange(is_given, true)) throw CLI::ValidationError(flag, "it is given twice");
    path = text;
  };
  app.add_option_function<std::string>(flag, set, help)->type_name(type)->trigger_on_parse();
}

// Each use of the flag takes one value.
void add_repeated(CLI::App& app, const char* flag, Strings& values, const char* type,
                  const char* help) {
  app.add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
}

void add_vectors(CLI::App& app, Options& options) {
  add_path(app, "--vectors", options.vectors, "DIR", "Use this pack, not the installed vectors");
}

void add_profile(CLI::App& app, Options& options) {
  app.add_option_function<std::string>(
         "--profile",
         [&](const std::string& text) {
           options.profile = text == "interop" ? Profile::Interop : Profile::Standard;
         },
         "interop: read, and excuse, what the authors' writers are known to write")
      ->check(CLI::IsMember({"standard", "interop"}));
}

void add_filter(CLI::App& app, Options& options) {
  add_vectors(app, options);
  Filter& filter = options.filter;
  add_repeated(app, "--case", filter.cases, "ID", "Only this case, group or glob");
  add_repeated(app, "--exclude", filter.excluded, "ID", "Leave out this case, group or glob");
  add_repeated(app, "--clause", filter.clauses, "ID", "Only the cases of this clause or glob");
  add_repeated(app, "--feature", filter.features, "NAME", "Only the cases that need this feature");
  add_repeated(app, "--operation", filter.operations, "NAME", "Only the cases of this operation");
}

void add_selection(CLI::App& app, Options& options) {
  add_filter(app, options);
  add_profile(app, options);
}

void add_testee(CLI::App& app, Options& options, TesteeSpec::Kind kind, const char* type,
                const char* help) {
  app.add_option_function<std::string>(
         cat("--", name(kind)),
         [&options, kind](const std::string& target) { options.testees.push_back({kind, target}); },
         help)
      ->type_name(type)
      ->trigger_on_parse();
}

// Each --interpreter is for the --python before it. The first may also come ahead of its --python.
void add_python(CLI::App& app, Options& options) {
  const auto early = std::make_shared<std::string>();
  const auto add_module = [&options, early](const std::string& module) {
    options.testees.push_back({TesteeSpec::Kind::Python, module, std::exchange(*early, "")});
  };
  const auto set_interpreter = [&options, early](const std::string& path) {
    std::string* interpreter = early.get();
    for (TesteeSpec& spec : options.testees) {
      if (spec.kind == TesteeSpec::Kind::Python) interpreter = &spec.interpreter;
    }
    if (path.empty()) throw CLI::ValidationError("--interpreter", "the path is empty");
    if (!std::exchange(*interpreter, path).empty()) {
      throw CLI::ValidationError("--interpreter", "it is given twice for one --python");
    }
  };
  CLI::Option* python = app.add_option_function<std::string>(
      "--python", add_module, "A Python package with the specification's API");
  python->type_name("MODULE")->trigger_on_parse();
  app.add_option_function<std::string>("--interpreter", set_interpreter,
                                       "The Python that has that package, if not python3")
      ->type_name("PATH")
      ->trigger_on_parse()
      ->needs(python);
}

template <typename T>
std::optional<T> read_number(std::string_view text) {
  T value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// Not left to CLI11, which reads 010 as 8 and -1 as the largest number.
template <typename T>
void add_number(CLI::App& app, const char* flag, T& value, T least, T most, const char* type,
                const char* help) {
  const auto set = [&value, flag, least, most](const std::string& text) {
    const std::optional<T> number = read_number<T>(text);
    if (number && *number >= least && *number <= most) {
      value = *number;
      return;
    }
    throw CLI::ValidationError(
        flag, cat("\"", text, "\" is not a ", std::is_integral_v<T> ? "whole " : "", "number from ",
                  least, " to ", most));
  };
  CLI::Option* option = app.add_option_function<std::string>(flag, set, help)->type_name(type);
  if (value != 0) option->default_str(cat(value));
}

void add_seconds(CLI::App& app, const char* flag, double& value, const char* help) {
  add_number(app, flag, value, 1e-9, 1e9, "SECONDS", help);
}

void add_mebibytes(CLI::App& app, const char* flag, std::uint64_t& value, const char* help) {
  add_number<std::uint64_t>(app, flag, value, 1, 1000000000, "MIB", help);
}

void add_testees(CLI::App& app, Options& options) {
  add_testee(app, options, TesteeSpec::Kind::Adapter, "X.so", "A library with the adapter ABI");
  add_testee(app, options, TesteeSpec::Kind::Command, "COMMAND",
             "A shell command that speaks the pipe protocol");
  add_python(app, options);
  Caps& caps = options.caps;
  add_seconds(app, "--timeout", caps.seconds, "The time for one request");
  add_seconds(app, "--start-timeout", caps.start_seconds, "The time to start and say hello");
  add_mebibytes(app, "--max-memory", caps.memory_mib, "Resident memory, over all its processes");
  add_mebibytes(app, "--max-reply", caps.reply_mib, "The size of one reply or written file");
  add_number(app, "--give-up-after", caps.give_up_after, 0U, UINT_MAX, "N",
             "Stop once this many cases in a row pass one of these caps; 0 never stops");
}

// For the subcommands that take one testee, of any kind.
void add_one_testee(CLI::App& app, Options& options) {
  add_testee(app, options, TesteeSpec::Kind::Library, "X.so", "A library with the standard C ABI");
  add_testees(app, options);
  app.add_option_function<std::string>(
         "--features", [&](const std::string& list) { options.features = list; },
         "Replace what the testee claims: names between commas, all, or none")
      ->type_name("LIST");
}

void add_fuzzing(CLI::App& app, Options& options) {
  add_one_testee(app, options);
  add_number<std::uint64_t>(app, "--seed", options.seed, 0, UINT64_MAX, "N", "Chooses the mutants");
  add_number<std::uint64_t>(app, "--count", options.count, 1, UINT64_MAX, "N",
                            "Stop after this many mutants; 10000 if there is no time limit");
  add_seconds(app, "--seconds", options.seconds, "Stop after this long");
  add_path(app, "-o,--output", options.output, "DIR", "Save the findings here, not in fuzz-pack");
  add_path(app, "--known-failures", options.known_failures, "FILE", "The findings to leave out");
  add_filter(app, options);
}

void add_reports(CLI::App& app, Options& options) {
  add_path(app, "--known-failures", options.known_failures, "FILE", "The cases expected to fail");
  add_path(app, "--json", options.json, "FILE", "Write a JSON report");
  add_path(app, "--html", options.html, "FILE", "Write a report as one HTML page");
  app.add_flag("-v,--verbose", options.verbose, "Print every failure");
}

int dispatch(int argc, char** argv, Options& options) {
  options.program = argc > 0 ? argv[0] : "hurray-conformance";
  CLI::App app("Grades an implementation of the Hurray tensor format.", "hurray-conformance");
  app.set_version_flag("--version", cat("hurray-conformance ", kVersion, " (specification ",
                                        kSpecificationVersion, ", ", kSpecificationCommit, ")"));
  app.footer("Exit status: 0 nothing failed, 1 something failed, 2 could not run.");
  app.require_subcommand(0, 1);

  int (*command)(const Options&) = nullptr;
  const auto add = [&](const char* name, int (*function)(const Options&),
                       const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&command, function] { command = function; });
  };

  CLI::App& run = add("run", run_command, "Grade a testee, or with none named, the reference");
  add_one_testee(run, options);
  run.add_option("--connect", options.connect, "A server that serves network/fixture.hrry")
      ->type_name("HOST:PORT")
      ->check(
          [](const std::string& text) { return std::string(text.empty() ? "it is empty" : ""); });
  run.add_flag("--as-reference", options.as_reference,
               "Also grade the clause of each rejection, and the either cases");
  run.add_flag("--fail-fast", options.fail_fast, "Stop at the first fault that is not known");
  add_selection(run, options);
  add_path(run, "--junit", options.junit, "FILE", "Write a JUnit XML report");
  add_path(run, "--markdown", options.markdown, "FILE", "Write the statement of conformance");
  add_path(run, "--badge", options.badge, "FILE.svg", "Write the verdict as a badge");
  add_reports(run, options);

  CLI::App& list = add("list", list_command, "Print the ids of the cases");
  add_selection(list, options);
  list.add_flag("-v,--verbose", options.verbose,
                "Add operation, grade, clauses, features and description, between tabs");

  CLI::App& explain = add("explain", explain_command, "Show a case's clauses, bytes and answer");
  explain.add_option("CASE", options.subject, "The case's id")->required();
  add_vectors(explain, options);
  add_profile(explain, options);

  CLI::App& check =
      add("check", check_command, "Hold a descriptor, stream or file to every writer's rule");
  check.add_option("PATH", options.subject, "The input, or - for standard input")->required();
  check.add_option("--as", options.kind, "Read it as this, whatever it looks like")
      ->check(CLI::IsMember({"descriptor", "stream", "file"}));
  check.add_flag("--json", options.print_json, "Print JSON");
  add_profile(check, options);

  CLI::App& matrix = add("matrix", matrix_command,
                         "Have the reference and each testee read what each of them writes");
  add_testees(matrix, options);
  add_selection(matrix, options);
  add_reports(matrix, options);

  add_fuzzing(add("fuzz", fuzz_command, "Compare a testee with the reference on mutated vectors"),
              options);

  CLI::App& coverage = add("coverage", coverage_command, "Say which clauses the suite covers");
  coverage.add_flag("--json", options.coverage.json, "Print JSON");
  add_path(coverage, "--markdown", options.coverage.markdown, "FILE", "Write SPEC_COVERAGE.md");
  add_path(coverage, "--spec", options.coverage.spec, "DIR",
           "Name the keyword lines of this checkout that no clause claims");
  add_path(coverage, "--check", options.coverage.check, "ROOT",
           "Check this source tree against the registry");
  add_vectors(coverage, options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw CannotRun(cat(error.what(), "\nRun with --help for the options."));
  }
  if (command == nullptr) {
    std::fputs(app.help().c_str(), stderr);
    return kCannotRun;
  }
  const int status = command(options);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw CannotRun("cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace hurray::runner

int main(int argc, char** argv) {
  using namespace hurray::runner;
  Options options;
  try {
    return dispatch(argc, argv, options);
  } catch (const Interrupted&) {
    std::fputs("error: interrupted\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", safe_text(error.what()).c_str());
  }
  discard_reports(options);
  return kCannotRun;
}
