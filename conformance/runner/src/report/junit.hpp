// The report for continuous integration.
#pragma once

#include <string>

#include "grading/run.hpp"

namespace hurray::runner {

/// It has a failure or an error exactly when the run's exit status is 1. An `either` case and a
/// known failure are skipped tests, since neither is a pass.
std::string junit_report(const Run& run);

}  // namespace hurray::runner
