// What the program does with its input. Each prints its own results and errors.
#pragma once

#include "cli/options.hpp"
#include "input/input.hpp"

namespace hurray::inspect {

Exit show_table(const Input& input, const Options& options);
Exit show_verdict(const Input& input, const Options& options);
Exit show_list(const Input& input, const Options& options);
Exit show_values(const Input& input, const Options& options);
Exit show_buffers(const Input& input, const Options& options);
Exit show_stats(const Input& input, const Options& options);
Exit show_location(const Input& input, const Options& options);
Exit show_offset(const Input& input, const Options& options);
Exit show_diff(const Input& a, const Input& b, const Options& options);
Exit recover(const Input& input, const Options& options);
Exit write_page(const Input& input, const Options& options);

}  // namespace hurray::inspect
