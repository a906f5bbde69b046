#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "commands.hpp"
#include "json.hpp"

namespace hurray::inspect {
namespace {

Exit run(const Options& options) {
  std::vector<Input> inputs;
  for (const std::string& path : options.paths) {
    Result<Input> input = open_input(path, options);
    if (!input) {
      if (options.json) print(json::object({{"error", json::error(input.error())}}) + "\n");
      print_error(input.error().message());
      return Exit::Trouble;
    }
    inputs.push_back(std::move(*input));
  }
  switch (options.command) {
    case Command::Table: return show_table(inputs[0], options);
    case Command::Validate: return show_verdict(inputs[0], options);
    case Command::List: return show_list(inputs[0], options);
    case Command::Values: return show_values(inputs[0], options);
    case Command::Diff: return show_diff(inputs[0], inputs[1], options);
  }
  return Exit::Trouble;
}

int give_up(const char* reason) {
  static_cast<void>(std::fprintf(stderr, "error: %s\n", reason));
  return static_cast<int>(Exit::Trouble);
}

}  // namespace
}  // namespace hurray::inspect

int main(int argc, char** argv) {
  using namespace hurray::inspect;
  // `| head` ends the program quietly, also under a parent that ignores the signal.
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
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
