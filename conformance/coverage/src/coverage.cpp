#include "hurray/conformance/coverage.hpp"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <ostream>
#include <sstream>
#include <stdexcept>

#include "checks.hpp"
#include "hurray/core/version.hpp"
#include "hurray/io/atomic_file.hpp"
#include "reports.hpp"
#include "status.hpp"

namespace hurray::conformance {
namespace coverage {
namespace {

template <typename Cells>
void write_row(std::ostream& out, std::string_view label, const Cells& cells) {
  constexpr int kLabelWidth = 10;
  out << std::left << std::setw(kLabelWidth) << label << std::right;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    out << "  " << std::setw(static_cast<int>(kStatusNames.at(i).size())) << cells.at(i);
  }
  out << '\n';
}

std::string summary(const std::vector<Entry>& entries) {
  std::ostringstream out;
  out << entries.size() << " clauses, from the specification at commit " << kSpecificationCommit
      << "\n\n";
  write_row(out, "scope", kStatusNames);
  for (const auto& [scope, counts] : count_by(entries, &RegisteredClause::scope)) {
    write_row(out, scope, counts);
  }
  write_row(out, "all", count(entries));
  return out.str();
}

void write_file(const std::filesystem::path& file, const std::string& text) {
  const auto saved = save_bytes(file.string(), Bytes(text.begin(), text.end()));
  if (!saved) {
    throw std::runtime_error(saved.error().to_string());
  }
}

/// Messages quote other people's files, whose control characters must not drive the terminal.
void write_error(std::ostream& err, std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  err << "error: " << message << '\n';
}

Problems report_and_check(const Registry& registry, const std::vector<CoverageCase>& cases,
                          const CoverageOptions& options, std::ostream& out) {
  const std::vector<Entry> entries = assess(registry, cases);
  std::string report = options.json ? json_report(entries) : summary(entries);
  const std::string markdown = markdown_report(entries) + options.appendix;
  if (!options.markdown.empty()) {
    write_file(options.markdown, markdown);
  }
  Problems problems;
  if (!options.check.empty()) {
    problems = check_tree(registry, cases, markdown, options.check);
  }
  if (!options.spec.empty()) {
    const SpecCheck spec = check_spec(registry, options.spec);
    problems.insert(problems.end(), spec.problems.begin(), spec.problems.end());
    if (!options.json && spec.problems.empty()) {
      report += "\nAll " + std::to_string(spec.keyword_lines) + " keyword lines are claimed.\n";
    }
  }
  out << report;
  return problems;
}

}  // namespace
}  // namespace coverage

int run_coverage(const Registry& registry, const std::vector<CoverageCase>& cases,
                 const CoverageOptions& options, std::ostream& out, std::ostream& err) {
  try {
    const coverage::Problems problems = coverage::report_and_check(registry, cases, options, out);
    for (const std::string& problem : problems) {
      coverage::write_error(err, problem);
    }
    return problems.empty() ? 0 : 1;
  } catch (const std::runtime_error& error) {
    coverage::write_error(err, error.what());
    return 2;
  }
}

}  // namespace hurray::conformance
