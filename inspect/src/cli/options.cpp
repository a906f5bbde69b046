#include "cli/options.hpp"

#include <CLI/CLI.hpp>
#include <array>

#include "hurray/core/version.hpp"
#include "system/system.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

constexpr const char* kFooter = R"(Examples:
  hurray-inspect tensor.hrry                       every byte, with the field that it belongs to
  hurray-inspect --validate model.hrry             every fault, and its cause
  hurray-inspect --list --tensor '*.q*' model.hrry
  hurray-inspect --values 'weight[0, :8]' model.hrry
  hurray-inspect --locate 'weight[2, 5]' model.hrry
  hurray-inspect --diff --tolerance 0.01 float.hrry quantized.hrry
  hurray-inspect --recover damaged.hrry -o saved.hrry
  echo '48 52 52 59 01 00' | hurray-inspect --hex -

Exit status: 0 read, valid or the same; 1 not readable, not valid or different; 2 could not run.)";

enum class Takes : std::uint8_t { Nothing, Word, OptionalName };

struct CommandOption {
  Command command;
  const char* flag;
  Takes takes;
  const char* word;
  const char* description;
};

constexpr std::array<CommandOption, 10> kCommands = {{
    {Command::Validate, "--validate", Takes::Nothing, " ", "Check strictly and to full depth"},
    {Command::List, "--list", Takes::Nothing, " ", "List the tensors and the key-value metadata"},
    {Command::Values, "--values", Takes::OptionalName, "[NAME]",
     "Print logical values; NAME may have a slice, as in w[0, 2:8]"},
    {Command::Buffers, "--buffers", Takes::OptionalName, "[NAME]",
     "Print codes, scales, indices and block tables as stored"},
    {Command::Stats, "--stats", Takes::OptionalName, "[NAME]",
     "Print the range, mean, zeros, NaNs and infinities"},
    {Command::Locate, "--locate", Takes::Word, "NAME[I,J]",
     "Show the way from an index to its bytes and its value"},
    {Command::At, "--at", Takes::Word, "OFFSET", "Show the field and the element at a byte"},
    {Command::Diff, "--diff", Takes::Nothing, " ", "Compare the fields and values of two inputs"},
    {Command::Recover, "--recover", Takes::Nothing, " ",
     "Write all that can be saved to the file that -o names"},
    {Command::Html, "--html", Takes::Word, "OUT", "Write a page to explore the input in a browser"},
}};

// What the command line holds before it is checked as a whole.
struct Arguments {
  std::string first;
  std::string second;
  std::string word;  // After the command.
  std::string kind;
  std::string lengths;
  std::string limit;
  std::string work_limit;
};

// CLI11 would take a negative number for a large one, and 010 for octal.
std::uint64_t parse_count(const char* option, std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  const auto count = parse_integer<std::uint64_t>(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
  if (!count) throw CLI::ValidationError(option, cat("\"", text, "\" is not a count"));
  return *count;
}

void declare(CLI::App& app, Arguments& arguments, Options& options) {
  app.footer(kFooter);
  app.set_version_flag("-V,--version", cat("hurray-inspect ", kVersion, " (specification ",
                                           kSpecificationVersion, ", ", kSpecificationCommit, ")"));
  app.add_option("FILE", arguments.first, "A descriptor, stream or file; - for standard input")
      ->type_name("");
  app.add_option("OTHER", arguments.second, "The second input of --diff")->type_name("");
  for (const CommandOption& command : kCommands) {
    CLI::Option* option = command.takes == Takes::Nothing
                              ? app.add_flag(command.flag)
                              : app.add_option(command.flag, arguments.word);
    if (command.takes == Takes::OptionalName) option->expected(0, 1);
    option->description(command.description)->option_text(command.word)->group("Commands");
  }
  app.add_option_function<std::string>(
         "--tensor", [&options](const std::string& glob) { options.patterns.push_back(glob); },
         "Only the tensors whose names match; may be repeated")
      ->trigger_on_parse()
      ->option_text("GLOB");
  app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--hex", options.hex, "The input is hex text, such as a dump pasted from a log");
  app.add_option("--as", arguments.kind, "Read it as a descriptor, stream, file or messages")
      ->check(CLI::IsMember({"descriptor", "stream", "file", "messages"}))
      ->option_text("KIND");
  app.add_option("--sequence-lengths", arguments.lengths,
                 "The tokens in each sequence of a paged tensor")
      ->option_text("N,N,...");
  app.add_option("--limit", arguments.limit,
                 "For --values and --buffers: print at most N of each; 0 for all")
      ->option_text("N");
  app.add_option("--work-limit", arguments.work_limit,
                 "The most elements to go through beyond those that are stored")
      ->option_text("N");
  app.add_option("--tolerance", options.tolerance,
                 "For --diff: take values that are at most X apart for the same")
      ->option_text("X");
  app.add_option("-o,--output", options.output, "For --recover: the file to write")
      ->option_text("OUT");
}

// Sets the command, and gives what it takes.
Takes choose_command(const CLI::App& app, Options& options) {
  const CommandOption* chosen = nullptr;
  for (const CommandOption& command : kCommands) {
    if (app.count(command.flag) == 0) continue;
    if (chosen != nullptr) throw CLI::ExcludesError(chosen->flag, command.flag);
    chosen = &command;
  }
  if (chosen == nullptr) return Takes::Nothing;
  options.command = chosen->command;
  return chosen->takes;
}

void check_belongs(const CLI::App& app, const char* option, Command command,
                   std::initializer_list<Command> commands) {
  if (app.count(option) > 0 && std::ranges::find(commands, command) == commands.end()) {
    throw CLI::ValidationError(cat(option, " does not go with this command"));
  }
}

void assign_paths(const CLI::App& app, const Arguments& arguments, Takes takes, Options& options) {
  std::vector<std::string>& paths = options.paths;
  if (app.count("FILE") > 0) paths.push_back(arguments.first);
  if (app.count("OTHER") > 0) paths.push_back(arguments.second);
  if (takes == Takes::OptionalName) {
    // The word after the command is the input when nothing else is.
    if (!arguments.word.empty()) paths.insert(paths.begin(), arguments.word);
    if (paths.size() == 2) {
      options.name = paths.front();
      paths.erase(paths.begin());
    }
  }
  if (options.command == Command::Diff) {
    if (paths.size() != 2) throw CLI::ValidationError("--diff takes two inputs");
    if (paths[0] == "-" && paths[1] == "-") {
      throw CLI::ValidationError("only one input can be standard input");
    }
  } else if (paths.size() != 1) {
    throw CLI::ValidationError(paths.empty() ? "no input: give a FILE, or - for standard input"
                                             : "more than one input: only --diff takes two");
  }
}

void check_output(const Options& options) {
  if (options.output.empty() || options.output == "-") {
    throw CLI::ValidationError("name the file to write: --recover FILE -o OUT, or --html OUT FILE");
  }
  const std::optional<FileState> input = state_of_file(options.paths[0]);
  const std::optional<FileState> output = state_of_file(options.output);
  if (input && output && input->identity == output->identity) {
    throw CLI::ValidationError("OUT is the input itself, which is never changed");
  }
}

void interpret(const CLI::App& app, const Arguments& arguments, Options& options) {
  using enum Command;
  assign_paths(app, arguments, choose_command(app, options), options);
  const Command command = options.command;
  check_belongs(app, "--limit", command, {Values, Buffers});
  check_belongs(app, "--sequence-lengths", command, {Values, Stats, Locate, At, Diff, Html});
  check_belongs(app, "--tolerance", command, {Diff});
  check_belongs(app, "--output", command, {Recover});
  if (command == Locate) options.name = arguments.word;
  if (command == At) options.offset = parse_count("--at", arguments.word);
  if (command == Html) options.output = arguments.word;
  if (command == Html || command == Recover) check_output(options);
  if (options.tolerance && !(*options.tolerance >= 0)) {
    throw CLI::ValidationError("--tolerance", "it must be a number that is not negative");
  }
  for (const Kind kind : {Kind::Descriptor, Kind::Stream, Kind::File, Kind::Messages}) {
    if (arguments.kind == name(kind)) options.kind = kind;
  }
  if (app.count("--limit") > 0) {
    const std::uint64_t limit = parse_count("--limit", arguments.limit);
    options.limit = limit == 0 ? UINT64_MAX : limit;
  }
  if (app.count("--work-limit") > 0)
    options.work_limit = parse_count("--work-limit", arguments.work_limit);
  if (app.count("--sequence-lengths") > 0) {
    options.sequence_lengths.emplace();
    for (const std::string_view count : split(arguments.lengths, ',')) {
      options.sequence_lengths->push_back(parse_count("--sequence-lengths", count));
    }
  }
}

}  // namespace

std::variant<Options, Exit> parse_options(int argc, const char* const* argv) {
  CLI::App app("Shows what the bytes of a Hurray descriptor, stream or file mean.",
               "hurray-inspect");
  Arguments arguments;
  Options options;
  declare(app, arguments, options);
  try {
    app.parse(argc, argv);
    interpret(app, arguments, options);
    return options;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return Exit::Yes;
  } catch (const CLI::CallForVersion& version) {
    print(cat(version.what(), "\n"));
    return Exit::Yes;
  } catch (const CLI::ParseError& error) {
    print_error(printable(error.what()));
    print_note("hurray-inspect --help lists the options");
    return Exit::Trouble;
  }
}

}  // namespace hurray::inspect
