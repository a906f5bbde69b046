// What a run has shown, in words that the testee's makers can publish.
#pragma once

#include <string>

#include "report/evidence.hpp"

namespace hurray::runner {

/// The testee, its verdict, its features and the versions that these hold for.
Facts statement(const Run& run);

std::string markdown_report(const Run& run);

/// An SVG image of the verdict.
std::string badge_report(const Run& run);

}  // namespace hurray::runner
