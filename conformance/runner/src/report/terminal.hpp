// The report for people at a terminal. Every string passes through safe_text().
#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "grading/matrix.hpp"
#include "grading/run.hpp"
#include "report/evidence.hpp"

namespace hurray::runner {

/// A line on standard error that counts cases. It redraws itself on a terminal; elsewhere it
/// appears only every ten seconds.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(const std::string& line);

  /// Call before each of `total` cases.
  void step(const std::vector<CaseResult>& so_far, std::size_t total, const std::string& id);

 private:
  bool is_terminal_;
  std::chrono::steady_clock::time_point next_;
};

/// Whether standard output is a terminal that wants colour.
bool wants_colour();

/// The testee's path, and the suite's and specification's versions.
std::string terminal_heading(const Run& run);

/// The failures, then the verdicts or the grid. Unless `verbose`, one failure stands for each
/// cause.
std::string terminal_report(const Run& run, bool verbose, bool colour);
std::string terminal_report(const Matrix& matrix, bool verbose, bool colour);

/// "12 cases in 0.1 s: 11 pass, 1 fail, ...", as a line.
std::string tally_text(const Tally& counts, std::string_view noun, double seconds);

/// A line for each note.
std::string notes_text(const Strings& notes);

/// One failure with all its evidence.
std::string failure_text(const conformance::Registry& registry, const CaseResult& result,
                         std::string_view replay, bool colour);

/// The pieces of failure_text(), each in whole, indented lines.
std::string item_text(std::string_view key, std::string_view text);
std::string citation_text(const Citation& citation);
std::string exhibit_text(const Exhibit& exhibit, bool colour);

}  // namespace hurray::runner
