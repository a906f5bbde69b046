#include "suite/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hurray/conformance/registry.hpp"

namespace hurray::runner {
namespace {

constexpr std::string_view kFurther[] = {"pack",
                                         "permissive",
                                         "guards",
                                         "limits",
                                         "by_name",
                                         "large",
                                         "incremental",
                                         "unseekable",
                                         "c_abi.debug",
                                         "handoff.consume",
                                         "handoff.produce",
                                         "handoff.shared_count",
                                         "handoff.opencl",
                                         "handoff.cuda",
                                         "handoff.shared_memory",
                                         "handoff.c_abi"};

using Attribute = Strings (*)(const Case&);

Strings clauses_of(const Case& c) {
  Strings clauses = c.clauses;
  clauses.insert(clauses.end(), c.also_grades.begin(), c.also_grades.end());
  return clauses;
}

enum class Matches : std::uint8_t { Keep, Drop };

// Keeps, or drops, the cases of which some `attribute` matches some pattern.
void narrow(const Suite& suite, const Strings& patterns, std::string_view noun, Attribute attribute,
            Selection& selection, Matches matches = Matches::Keep) {
  if (patterns.empty()) return;
  Names all;
  for (const Case& c : suite.cases) {
    for (std::string& value : attribute(c)) all.insert(std::move(value));
  }
  Names wanted;
  for (const std::string& pattern : patterns) {
    const Strings found = matching(pattern, all);
    wanted.insert(found.begin(), found.end());
    if (found.empty()) {
      throw CannotRun(
          fmt::format("no case has the {} \"{}\"{}", noun, pattern, suggestion(pattern, all)));
    }
  }
  std::erase_if(selection, [&](const Case* c) {
    const bool is_match = std::ranges::any_of(
        attribute(*c), [&](const std::string& value) { return wanted.contains(value); });
    return is_match == (matches == Matches::Drop);
  });
}

}  // namespace

std::string_view least_claim(const Case& c, std::string_view feature) {
  // A reader may skip a section that it does not understand (compliance.md:24).
  if (feature == "layout.block_paged" || feature == "layout.composite") {
    return c.operation == "decode" && !c.has_member_section ? kLayoutDescriptors : feature;
  }
  if (feature != "file") return feature;
  const bool is_sequential =
      c.operation == "write_file" || (c.operation == "read_file" && !c.needs_seek);
  return is_sequential ? kSequentialFile : feature;
}

bool is_in_family(std::string_view feature, std::string_view family) {
  return feature.substr(0, feature.find('.')) == family;
}

bool is_further(std::string_view feature) { return std::ranges::count(kFurther, feature) != 0; }

bool is_unasked(const Case& c, const Names& claimed) {
  return std::ranges::any_of(unclaimed(c, claimed), is_further);
}

Selection select(const Suite& suite, const Filter& filter) {
  Selection selection;
  for (const Case& c : suite.cases) selection.push_back(&c);
  const Attribute id = [](const Case& c) { return Strings{c.id}; };
  narrow(suite, filter.cases, "id", id, selection);
  narrow(suite, filter.excluded, "id", id, selection, Matches::Drop);
  narrow(suite, filter.clauses, "clause", clauses_of, selection);
  narrow(suite, filter.features, "feature", [](const Case& c) { return c.features; }, selection);
  narrow(
      suite, filter.operations, "operation", [](const Case& c) { return Strings{c.operation}; },
      selection);
  if (selection.empty()) throw CannotRun("no case matches all of the filters at once");
  return selection;
}

Names known_features(const Suite& suite) {
  const std::string listed = conformance::format_features();
  Names features;
  for (const std::string_view feature :
       {kCAbi, kPython, kWriterChecks, kLayoutDescriptors, kSequentialFile}) {
    features.emplace(feature);
  }
  for (const std::string_view feature : split(listed)) features.emplace(feature);
  for (const std::string_view feature : kFurther) features.emplace(feature);
  for (const Case& c : suite.cases) features.insert(c.features.begin(), c.features.end());
  return features;
}

Names parse_features(const Suite& suite, std::string_view list) {
  const Names known = known_features(suite);
  Names features;
  for (const std::string_view word : split(list, ", \t\r\n")) {
    if (word == "none") continue;
    Strings found = matching(std::string(word == "all" ? "*" : word), known);
    if (word == "all" || word == "*") std::erase_if(found, is_further);
    features.insert(found.begin(), found.end());
    if (found.empty()) {
      const std::string near = suggestion(word, known);
      throw CannotRun(fmt::format(
          "there is no feature \"{}\"{}", word,
          near.empty() ? "; there are " + joined({known.begin(), known.end()}, ", ") : near));
    }
  }
  return features;
}

Strings unclaimed(const Case& c, const Names& claimed) {
  Strings missing;
  for (const std::string& feature : c.features) {
    if (claimed.contains(feature) || claimed.contains(least_claim(c, feature))) continue;
    missing.push_back(feature);
  }
  return missing;
}

Names case_ids(const Suite& suite) {
  Names ids;
  for (const Case& c : suite.cases) ids.insert(c.id);
  return ids;
}

}  // namespace hurray::runner
