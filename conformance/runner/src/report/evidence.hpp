// What every report shows of a case, before any markup: its clauses and its annotated bytes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "grading/run.hpp"

namespace hurray::runner {

struct Citation {
  std::string id;
  std::string text = {};  ///< Empty, like the rest, if the registry lacks the id.
  std::string level = {};
  std::string url = {};
};

Citation cite(const conformance::Registry& registry, const std::string& id);

/// The clauses that a writer's output broke, or else the case's own.
std::vector<Citation> citations(const conformance::Registry& registry, const CaseResult& result);

/// Terms and their text, which may be empty.
using Facts = std::vector<std::pair<std::string_view, std::string>>;

/// What the case shows, what went wrong, and what the testee said.
Facts findings(const CaseResult& result);

/// The case's rulings, the edit that made it, and its hint.
Facts background(const Case& c);

/// A line for each clause that writers' output gave a warning for, however often, up to `most`.
Strings warnings(const std::vector<CaseResult>& results, std::size_t most = SIZE_MAX);

/// The first two parts of the id, as in "descriptor/header", but never all of several.
std::string group_of(const Case& c);

/// Some bytes as the inspector's table, or a list of values.
struct Exhibit {
  struct Line {
    std::string text;
    bool marked = false;  ///< It holds the fault.
  };

  std::string title;
  std::vector<Line> lines = {};
};

/// The case's input, and any output of the testee. Each is cut to about `max_lines` lines, around
/// the fault.
std::vector<Exhibit> exhibits(const CaseResult& result, std::size_t max_lines);

/// "adapter /path/to/x.so".
std::string describe(const TesteeSpec& spec);

/// "name version".
std::string label(const Identity& testee);

/// "suite 0.1.0, specification 0.1.0-draft (commit …), standard profile".
std::string describe(const Suite& suite);

}  // namespace hurray::runner
