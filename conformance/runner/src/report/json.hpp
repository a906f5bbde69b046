// The reports for programs (docs/runner.md). Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <string>

#include "grading/matrix.hpp"
#include "grading/run.hpp"

namespace hurray::runner {

std::string json_report(const Run& run);
std::string json_report(const Matrix& matrix);

/// What `check` found in the descriptor, stream or file at `path`.
std::string json_report(const std::string& path, std::string_view kind,
                        const std::vector<BrokenRule>& rules);

}  // namespace hurray::runner
