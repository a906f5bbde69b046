// Coverage as a document.
#pragma once

#include <string>
#include <vector>

#include "status.hpp"

namespace hurray::conformance::coverage {

/// The output of `--json`: the summary, then every clause with all of its evidence.
std::string json_report(const std::vector<Entry>& entries);

/// The contents of SPEC_COVERAGE.md, whose links assume the root of the source tree.
std::string markdown_report(const std::vector<Entry>& entries);

}  // namespace hurray::conformance::coverage
