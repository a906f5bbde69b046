// What the program does with its input. Each prints its own results and errors.
#pragma once

#include "input.hpp"
#include "options.hpp"

namespace hurray::inspect {

Exit show_table(const Input& input, const Options& options);
Exit show_verdict(const Input& input, const Options& options);
Exit show_list(const Input& input, const Options& options);
Exit show_values(const Input& input, const Options& options);
Exit show_diff(const Input& a, const Input& b, const Options& options);

}  // namespace hurray::inspect
