// The checks behind --spec and --check. Each throws std::runtime_error if it cannot read its input.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "hurray/conformance/coverage.hpp"

namespace hurray::conformance::coverage {

/// One line of text for each thing found wrong.
using Problems = std::vector<std::string>;

struct SpecCheck {
  std::size_t keyword_lines = 0;
  Problems problems;
};

/// Compares the registry with a checkout of the specification, or with its docs directory.
SpecCheck check_spec(const Registry& registry, const std::filesystem::path& checkout);

/// Checks that all names of clauses, tests and rulings resolve in the source tree at `root`, and
/// that its SPEC_COVERAGE.md equals `markdown`.
Problems check_tree(const Registry& registry, const std::vector<CoverageCase>& cases,
                    const std::string& markdown, const std::filesystem::path& root);

}  // namespace hurray::conformance::coverage
