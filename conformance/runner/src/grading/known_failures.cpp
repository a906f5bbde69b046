#include "grading/known_failures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

// Line ends of any system become line feeds; no-break spaces and stray byte order marks, spaces.
std::string normalised(std::string_view original) {
  std::string text(original);
  for (const auto& [from, to] : {std::pair<std::string_view, std::string_view>{"\r\n", "\n"},
                                 {"\r", "\n"},
                                 {"\xC2\xA0", " "},
                                 {"\xEF\xBB\xBF", " "}}) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
      text.replace(at, from.size(), to);
    }
  }
  return text + '\n';
}

}  // namespace

KnownFailures::KnownFailures(std::string_view text, const std::string& source) : source_(source) {
  const std::string lines = normalised(text);
  std::size_t number = 1;
  for (std::size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1, ++number) {
    std::string_view line = std::string_view(lines).substr(start);
    line = trimmed(line.substr(0, line.find_first_of("#\n")));
    if (line.empty()) continue;
    const bool may_pass = line.starts_with('?');
    const std::string_view pattern = trimmed(line.substr(may_pass ? 1 : 0));
    std::string origin = fmt::format("{}:{}", source, number);
    if (pattern.empty() || pattern.find_first_of(std::string_view(" \t\0", 3)) != pattern.npos) {
      throw CannotRun(fmt::format("{}: \"{}\" is not one id or glob; a comment starts with #",
                                  origin, safe_text(shortened(line, 100))));
    }
    entries_.push_back({std::string(pattern), std::move(origin), may_pass});
  }
}

bool KnownFailures::covers(const std::string& id) const {
  return std::ranges::any_of(
      entries_, [&](const Entry& entry) { return !matching(entry.pattern, {id}).empty(); });
}

Strings KnownFailures::apply(const Suite& suite, std::vector<CaseResult>& results,
                             Strings& notes) const {
  const Names ids = case_ids(suite);
  std::map<std::string_view, CaseResult*> by_id;
  for (CaseResult& result : results) by_id[result.vector->id] = &result;

  Strings problems;
  Strings outdated;
  for (const Entry& entry : entries_) {
    const Strings matched = matching(entry.pattern, ids);
    Strings passed;
    bool may_be_needed = false;
    bool is_beyond_api = false;
    bool is_regraded = !matching(entry.pattern, suite.regraded).empty();
    for (const std::string& id : matched) {
      const auto found = by_id.find(id);
      CaseResult* result = found == by_id.end() ? nullptr : found->second;
      if (result == nullptr || !result->status || result->lacks_equipment) {
        may_be_needed = true;  // This run says nothing about a case that it did not ask.
      } else if (result->fault != Fault::None) {
        result->known = true;
        may_be_needed = true;
      } else if (result->moot) {
        is_regraded = true;  // The first release failed a writer for declining it.
      } else if (result->outcome() == Outcome::Skip && result->vector->grade != Grade::Either) {
        is_regraded = is_beyond_api = true;  // And a Python package, for what its API lacks.
      } else if (result->outcome() == Outcome::Pass && !suite.regraded.contains(id)) {
        passed.push_back(id);
      }
    }
    if (is_regraded && (passed.empty() || is_beyond_api) && !may_be_needed) {
      if (!entry.may_pass || matched.empty()) outdated.push_back(entry.pattern);
    } else if (matched.empty()) {
      problems.push_back(fmt::format("{}: stale entry: {} matches no case{}", entry.origin,
                                     entry.pattern, suggestion(entry.pattern, ids)));
    } else if (entry.may_pass) {
      continue;
    } else if (!passed.empty()) {
      const std::size_t others = passed.size() - 1;
      problems.push_back(fmt::format("{}: unexpected pass: {}{}", entry.origin, passed.front(),
                                     others == 0 ? "" : " and " + counted(others, "other")));
    } else if (!may_be_needed) {
      problems.push_back(fmt::format("{}: stale entry: nothing that {} matches fails", entry.origin,
                                     entry.pattern));
    }
  }
  if (!outdated.empty()) {
    notes.push_back(
        fmt::format("Since the suite was regraded, these entries of {} can be deleted: {}", source_,
                    joined(outdated, ", ")));
  }
  return problems;
}

}  // namespace hurray::runner
