// What every report shows of a case, before any markup: its clauses and its annotated bytes.
#pragma once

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

/// "suite 0.1.0, specification 0.1.0-draft (commit …)".
std::string describe(const Suite& suite);

}  // namespace hurray::runner
