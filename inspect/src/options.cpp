#include "options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "hurray/core/version.hpp"

namespace hurray::inspect {
namespace {

constexpr const char* kFooter = R"(Examples:
  hurray-inspect tensor.hrry                  every byte, with the field that it belongs to
  hurray-inspect --list model.hrry            the tensors, then the key-value metadata
  hurray-inspect --values weight model.hrry   a tensor's values, dequantized
  hurray-inspect --diff ours.hrry theirs.hrry
  echo '48 52 52 59 01 00' | hurray-inspect --hex -

Exit status: 0 read, valid or the same; 1 not readable, not valid or different; 2 could not run.)";

// What the command line holds before it is checked as a whole.
struct Arguments {
  std::string first;
  std::string second;
  std::string name;
  std::string kind;
  std::string lengths;
  std::string limit;
};

// CLI11 would take a negative number for a large one, and 010 for octal.
std::uint64_t parse_count(const char* option, std::string_view text) {
  std::uint64_t count = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, count);
  if (result.ec != std::errc() || result.ptr != end) {
    throw CLI::ValidationError(option, cat("\"", text, "\" is not a count"));
  }
  return count;
}

void declare(CLI::App& app, Arguments& arguments, Options& options) {
  app.footer(kFooter);
  app.set_version_flag("-V,--version", cat("hurray-inspect ", kVersion, " (specification ",
                                           kSpecificationVersion, ", ", kSpecificationCommit, ")"));
  app.add_option("FILE", arguments.first, "A descriptor, stream or file; - for standard input")
      ->type_name("");
  app.add_option("OTHER", arguments.second, "The second input of --diff")->type_name("");
  auto* validate = app.add_flag("--validate")->description("Check strictly and to full depth");
  auto* list = app.add_flag("--list")->description("List the tensors and the key-value metadata");
  auto* values = app.add_option("--values", arguments.name,
                                "Print one tensor's logical values, or those of all")
                     ->expected(0, 1)
                     ->option_text("[NAME]");
  auto* diff = app.add_flag("--diff")->description("Compare the fields and values of two inputs");
  const std::vector<CLI::Option*> commands = {validate, list, values, diff};
  for (CLI::Option* command : commands) {
    for (CLI::Option* other : commands) {
      if (other != command) command->excludes(other);
    }
    if (command != values) command->option_text(" ");
  }
  app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--hex", options.hex, "The input is hex text, such as a dump pasted from a log");
  app.add_option("--as", arguments.kind, "Read it as a descriptor, stream or file; do not guess")
      ->check(CLI::IsMember({"descriptor", "stream", "file"}))
      ->option_text("KIND");
  app.add_option("--sequence-lengths", arguments.lengths,
                 "For --values: the tokens in each sequence of a paged tensor")
      ->needs(values)
      ->option_text("N,N,...");
  app.add_option("--limit", arguments.limit,
                 "For --values: print at most N values of a tensor; 0 for all")
      ->needs(values)
      ->option_text("N");
}

void assign_paths(const CLI::App& app, const Arguments& arguments, Options& options) {
  std::vector<std::string>& paths = options.paths;
  if (app.count("FILE") > 0) paths.push_back(arguments.first);
  if (app.count("OTHER") > 0) paths.push_back(arguments.second);
  if (options.command == Command::Values) {
    // NAME is optional, so the word after --values is the input when nothing else is.
    if (!arguments.name.empty()) paths.insert(paths.begin(), arguments.name);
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

void interpret(const CLI::App& app, const Arguments& arguments, Options& options) {
  if (app.count("--validate") > 0) options.command = Command::Validate;
  if (app.count("--list") > 0) options.command = Command::List;
  if (app.count("--values") > 0) options.command = Command::Values;
  if (app.count("--diff") > 0) options.command = Command::Diff;
  assign_paths(app, arguments, options);
  for (const Kind kind : {Kind::Descriptor, Kind::Stream, Kind::File}) {
    if (arguments.kind == name(kind)) options.kind = kind;
  }
  if (app.count("--limit") > 0) {
    const std::uint64_t limit = parse_count("--limit", arguments.limit);
    options.limit = limit == 0 ? UINT64_MAX : limit;
  }
  if (app.count("--sequence-lengths") > 0) {
    std::vector<std::uint64_t>& lengths = options.sequence_lengths.emplace();
    for (std::size_t start = 0; start <= arguments.lengths.size();) {
      const std::string count =
          arguments.lengths.substr(start, arguments.lengths.find(',', start) - start);
      lengths.push_back(parse_count("--sequence-lengths", count));
      start += count.size() + 1;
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
