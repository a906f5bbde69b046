// The reports for a browser: one page each, which fetches nothing and reads well without scripts.
#pragma once

#include <string>

#include "grading/matrix.hpp"
#include "grading/run.hpp"

namespace hurray::runner {

std::string html_report(const Run& run);
std::string html_report(const Matrix& matrix);

}  // namespace hurray::runner
