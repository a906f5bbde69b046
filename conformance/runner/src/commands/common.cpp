#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iterator>

#include "commands/commands.hpp"

namespace hurray::runner {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnPack = "share/hurray/vectors";

std::vector<Path> reports_of(const Options& options) {
  std::vector<Path> paths = {options.json, options.junit, options.html, options.markdown,
                             options.badge};
  std::erase(paths, Path());
  return paths;
}

// The files that the options name and that no report may overwrite.
std::vector<Path> inputs_of(const Options& options) {
  std::vector<Path> inputs = {options.known_failures, options.vectors};
  if (!options.vectors.empty()) inputs.push_back(options.vectors / "manifest.json");
  for (const TesteeSpec& spec : options.testees) {
    inputs.emplace_back(spec.kind == TesteeSpec::Kind::Python ? spec.interpreter : spec.target);
  }
  return inputs;
}

// By its manifest, since another one in the same directory may name fewer parts.
bool is_own_pack(const Path& location) {
  std::error_code ignored;
  const Path own = installation() / kOwnPack;
  return fs::equivalent(location, own, ignored) ||
         fs::equivalent(location, own / "manifest.json", ignored);
}

}  // namespace

Suite open_suite(const Options& options) {
  const Path location = options.vectors.empty() ? installed(kOwnPack) : options.vectors;
  Suite suite = load_suite(location, options.profile);
  suite.is_own = is_own_pack(location);
  return suite;
}

conformance::Registry open_registry() {
  return conformance::Registry::load(installed("share/hurray/clauses"));
}

KnownFailures open_known_failures(const Options& options) {
  if (options.known_failures.empty()) return {};
  return {load_text(options.known_failures), options.known_failures};
}

TesteeSpec only_testee(const Options& options, std::string_view subcommand) {
  if (options.testees.size() > 1) {
    throw CannotRun(fmt::format(
        "{} grades one testee: give only one of --library, --adapter, --command and --python",
        subcommand));
  }
  if (!options.testees.empty()) return options.testees.front();
  if (options.connect.empty()) return {};
  return {TesteeSpec::Kind::Connect, options.connect};
}

std::optional<Names> given_features(const Options& options, const Suite& suite) {
  if (!options.features) return std::nullopt;
  return parse_features(suite, *options.features);
}

void settle_claims(const std::optional<Names>& given, Run& run) {
  Names& features = run.testee.features;
  if (given) {
    // A package's own claims say what is installed beside it, so a list can only narrow them.
    const auto is_python = [](const std::string& name) { return is_in_family(name, kPython); };
    const bool narrows = std::ranges::any_of(*given, is_python);
    std::erase_if(features, [&](const std::string& name) {
      if (name == kCAbi || name == kPython) return false;
      return !is_python(name) || (narrows && !given->contains(name));
    });
    std::ranges::remove_copy_if(*given, std::inserter(features, features.end()), is_python);
  }
  if (!run.testee.c_abi) features.erase(std::string(kCAbi));

  // Only a note: a testee may be newer than this suite.
  constexpr std::size_t kMostNotes = 10;
  const Names known = known_features(*run.suite);
  std::erase_if(features, [&](const std::string& feature) {
    if (known.contains(feature) || is_in_family(feature, kPython)) return false;
    if (run.notes.size() < kMostNotes) {
      run.notes.push_back(fmt::format("The testee claims \"{}\", which is no feature{}",
                                      shortened(feature, 100), suggestion(feature, known)));
    }
    return true;
  });
}

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void print_report_paths(const Options& options) {
  for (const Path& report : reports_of(options)) {
    print("Report: " + safe_text(report.string()) + '\n');
  }
}

void prepare_reports(const Options& options) {
  require_writable(reports_of(options), inputs_of(options));
  discard_reports(options);
}

void discard_reports(const Options& options) { discard(reports_of(options), inputs_of(options)); }

std::string command_line(const Options& options, std::string_view subcommand) {
  std::string line = fmt::format("{} {}", shell_word(options.program), subcommand);
  const auto add = [&](std::string_view flag, const std::string& value) {
    line += fmt::format(" --{}{}{}", flag, value.starts_with('-') ? '=' : ' ', shell_word(value));
  };
  const auto add_if_changed = [&](std::string_view flag, auto value, auto usual) {
    if (value != usual) add(flag, fmt::format("{}", value));
  };
  for (const TesteeSpec& spec : options.testees) {
    if (spec.kind != TesteeSpec::Kind::Reference) add(name(spec.kind), spec.target);
    if (!spec.interpreter.empty()) add("interpreter", spec.interpreter);
  }
  if (!options.connect.empty()) add("connect", options.connect);
  if (!options.vectors.empty()) add("vectors", options.vectors);
  if (options.features) add("features", *options.features);
  if (options.as_reference) line += " --as-reference";
  const Caps usual;
  add_if_changed("profile", name(options.profile), name(Profile::Standard));
  add_if_changed("timeout", options.caps.seconds, usual.seconds);
  add_if_changed("start-timeout", options.caps.start_seconds, usual.start_seconds);
  add_if_changed("max-memory", options.caps.memory_mib, usual.memory_mib);
  add_if_changed("max-reply", options.caps.reply_mib, usual.reply_mib);
  return line;
}

}  // namespace hurray::runner
