// `hurray-conformance check`.
#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.hpp"
#include "grading/written.hpp"
#include "hurray/io/input.hpp"
#include "report/json.hpp"
#include "report/terminal.hpp"

namespace hurray::runner {
namespace {

using inspect::Kind;

Kind choose_kind(const Options& options, Format format) {
  for (const Kind kind : {Kind::Descriptor, Kind::Stream, Kind::File}) {
    if (options.kind == inspect::name(kind)) return kind;
  }
  if (format == Format::Descriptor) return Kind::Descriptor;
  return format == Format::Stream ? Kind::Stream : Kind::File;
}

// A failure to read, or one of the library's limits, says nothing about the bytes.
bool is_against_the_writer(const BrokenRule& rule) {
  return !rule.is_warning && !rule.clause.empty() && rule.clause != ("limits.resource"_clause).id;
}

std::string findings_text(const std::vector<BrokenRule>& rules,
                          const conformance::Registry& registry) {
  std::string text;
  Names cited;
  for (const BrokenRule& rule : rules) {
    text +=
        fmt::format("{}: {}\n", rule.is_warning ? "warning" : "fault", safe_text(rule.to_string()));
    if (!rule.clause.empty() && cited.insert(rule.clause).second) {
      text += citation_text(cite(registry, rule.clause));
    }
  }
  return text;
}

}  // namespace

int check_command(const Options& options) {
  const Result<RandomAccess> input = open_input(options.subject);
  const Result<Format> format = input ? detect_format(*input, options.subject) : input.error();
  if (!format) throw CannotRun(format.error().message());
  const conformance::Registry registry = open_registry();
  const Kind kind = choose_kind(options, *format);
  const std::vector<BrokenRule> rules = broken_rules(*input, kind, registry, options.profile);

  const auto faults = static_cast<std::size_t>(
      std::ranges::count_if(rules, [](const BrokenRule& rule) { return !rule.is_warning; }));
  if (faults != 0 && std::ranges::none_of(rules, is_against_the_writer)) {
    throw CannotRun(fmt::format("{}: {}", options.subject, first_fault(rules)->to_string()));
  }
  if (options.print_json) {
    print(json_report(options.subject, inspect::name(kind), rules));
  } else {
    print(findings_text(rules, registry));
    print(fmt::format("{}: read as a {}: {}, {}\n", safe_text(options.subject), inspect::name(kind),
                      counted(faults, "fault"), counted(rules.size() - faults, "warning")));
  }
  return faults == 0 ? 0 : 1;
}

}  // namespace hurray::runner
