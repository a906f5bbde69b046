// How far the vectors and tests cover the registry: `hurray-conformance coverage`.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "hurray/conformance/registry.hpp"

namespace hurray::conformance {

/// What coverage needs to know of a vector.
struct CoverageCase {
  std::string id;
  std::string grade;  ///< "accept", "reject" or "either".
  std::vector<std::string> clauses;
  std::vector<std::string> grades = {};  ///< Clauses whose breach fails it, whatever its grade.
};

/// The subcommand's flags. An empty path is a flag not given.
struct CoverageOptions {
  bool json = false;               ///< --json: print JSON in place of the summary.
  std::filesystem::path markdown;  ///< --markdown FILE: write SPEC_COVERAGE.md there.
  std::filesystem::path spec;      ///< --spec DIR: compare with a checkout, or its docs/.
  std::filesystem::path check;     ///< --check ROOT: check a source tree against the registry.
  std::string appendix = {};       ///< What the pack adds to the end of SPEC_COVERAGE.md.
};

/// Prints the report to `out`, and each problem on a line of `err`. Returns the exit status:
/// 0, 1 if `spec` or `check` found a problem, 2 if a file could not be read or written.
int run_coverage(const Registry& registry, const std::vector<CoverageCase>& cases,
                 const CoverageOptions& options, std::ostream& out, std::ostream& err);

}  // namespace hurray::conformance
