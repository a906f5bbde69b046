#include <cstdio>
#include <exception>
#include <new>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "system/system.hpp"

namespace hurray::inspect {
namespace {

Exit run_command(const std::vector<Input>& inputs, const Options& options) {
  const Input& input = inputs[0];
  switch (options.command) {
    case Command::Table: return show_table(input, options);
    case Command::Validate: return show_verdict(input, options);
    case Command::List: return show_list(input, options);
    case Command::Values: return show_values(input, options);
    case Command::Buffers: return show_buffers(input, options);
    case Command::Stats: return show_stats(input, options);
    case Command::Locate: return show_location(input, options);
    case Command::At: return show_offset(input, options);
    case Command::Diff: return show_diff(input, inputs[1], options);
    case Command::Recover: return recover(input, options);
    case Command::Html: return write_page(input, options);
  }
  return Exit::Trouble;
}

Exit run(const Options& options) {
  std::vector<Input> inputs;
  for (const std::string& path : options.paths) {
    Result<Input> input = open_input(path, options);
    if (!input) return report_trouble(input.error(), options);
    inputs.push_back(std::move(*input));
  }
  const Exit status = run_command(inputs, options);
  for (const Input& input : inputs) {
    const Status unchanged = input.check_unchanged();
    if (unchanged || status == Exit::Trouble) continue;
    print_error(unchanged.error().message());
    return Exit::Trouble;
  }
  return status;
}

int give_up(const char* reason) {
  static_cast<void>(std::fprintf(stderr, "error: %s\n", reason));
  return static_cast<int>(Exit::Trouble);
}

}  // namespace
}  // namespace hurray::inspect

int main(int argc, char** argv) {
  using namespace hurray::inspect;
  prepare_process();
  try {
    const std::variant<Options, Exit> parsed = parse_options(argc, argv);
    const auto* options = std::get_if<Options>(&parsed);
    const Exit status = options != nullptr ? run(*options) : std::get<Exit>(parsed);
    flush_output();
    return static_cast<int>(status);
  } catch (const std::bad_alloc&) {
    return give_up("out of memory");
  } catch (const std::exception& error) {
    return give_up(error.what());
  }
}
