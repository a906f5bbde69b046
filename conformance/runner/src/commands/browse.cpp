// The subcommands that read the suite and start no testee: `list`, `explain` and `coverage`.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "commands/commands.hpp"
#include "grading/choices.hpp"
#include "report/terminal.hpp"

namespace hurray::runner {
namespace {

constexpr std::size_t kTableLines = 400;

Exhibit listing(std::string title, const Values& values) {
  Exhibit exhibit{std::move(title)};
  for (const Value& value : values) {
    std::string line = value.name + " = " + value.summary(400);
    if (value.format != nullptr) {
      line += fmt::format("  ({}, {} ulp)", value.format->name, value.ulp);
    }
    if (!value.within.empty()) {
      line += fmt::format(" or up to {:.3g} away", std::ranges::max(value.within));
    }
    exhibit.lines.push_back({std::move(line)});
  }
  return exhibit;
}

std::string grade_text(const Case& c) {
  if (!c.valid_output.empty()) {
    return "must refuse, or write something valid, if it claims " + c.valid_output;
  }
  if (c.grade != Grade::Either) return fmt::format("must {}", name(c.grade));
  return fmt::format("either (the reference {})", c.reference_accepts ? "accepts" : "rejects");
}

const Case& find_case(const Suite& suite, const std::string& id) {
  const Selection found = select(suite, {{id}, {}, {}, {}});
  if (found.size() == 1) return *found.front();
  throw CannotRun(fmt::format("\"{}\" matches {}, such as {}; explain takes one", id,
                              counted(found.size(), "case"), found.front()->id));
}

}  // namespace

int list_command(const Options& options) {
  const Suite suite = open_suite(options);
  std::string text;
  for (const Case* c : select(suite, options.filter)) {
    text += c->id;
    if (options.verbose) {
      for (const std::string& column :
           {c->operation, std::string(name(c->grade)), joined(c->clauses, ","),
            joined(c->features, ","), c->description}) {
        text += '\t' + safe_text(column);
      }
    }
    text += '\n';
  }
  print(text);
  return 0;
}

int explain_command(const Options& options) {
  const Suite suite = open_suite(options);
  const conformance::Registry registry = open_registry();
  const Case& c = find_case(suite, options.subject);

  std::string text = c.id + '\n';
  text += item_text("case", c.description);
  text += item_text("operation", c.operation);
  text += item_text("grade", grade_text(c));
  text += item_text("features", c.features.empty() ? "none" : joined(c.features, ", "));
  text += item_text("optional", joined(writer_choices(c), ", "));
  for (const std::string& clause : c.clauses) text += citation_text(cite(registry, clause));
  for (const auto& [term, value] : background(c)) text += item_text(term, value);
  Names files;
  for (const Value& value : c.input) {
    if (value.form == Value::Form::File) files.insert(value.text);
  }
  text += item_text("file", joined({files.begin(), files.end()}, "\n"));

  std::vector<Exhibit> all = exhibits({&c}, kTableLines);
  if (!c.expect.empty()) all.push_back(listing("Accepting must give", c.expect));
  for (const Values& other : c.alternatives) all.push_back(listing("Or else", other));
  if (!c.reference_expect.empty()) {
    all.push_back(listing("The reference must give", c.reference_expect));
  }
  for (const Exhibit& exhibit : all) text += exhibit_text(exhibit, wants_colour());
  print(text);
  return 0;
}

int coverage_command(const Options& options) {
  std::vector<conformance::CoverageCase> cases;
  const Suite suite = open_suite(options);
  for (const Case& c : suite.cases) {
    cases.push_back({c.id, std::string(name(c.grade)), c.clauses, c.also_grades});
  }
  conformance::CoverageOptions coverage = options.coverage;
  if (!suite.ranges.empty()) coverage.appendix = '\n' + load_text(suite.ranges);
  return conformance::run_coverage(open_registry(), cases, coverage, std::cout, std::cerr);
}

}  // namespace hurray::runner
