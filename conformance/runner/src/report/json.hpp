// The reports for programs (docs/runner.md). Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <string>

#include "grading/run.hpp"

namespace hurray::runner {

std::string json_report(const Run& run);

}  // namespace hurray::runner
