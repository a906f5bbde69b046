// Any bytes or hex text through every command of hurray-inspect: nothing printed is a terminal's
// command, JSON is JSON, the verdicts agree, and a dump of any bytes reads back as those bytes.
#include <nlohmann/json.hpp>

#include "checks.hpp"
#include "commands.hpp"
#include "hex_text.hpp"

namespace hurray::fuzz {
namespace {

std::string printed;

void check_harmless(std::string_view text) {
  HURRAY_PROPERTY(is_utf8(text));
  HURRAY_PROPERTY(std::ranges::none_of(
      text, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7F; }));
}

inspect::Exit checked(inspect::Exit status, const inspect::Options& options) {
  check_harmless(printed);
  HURRAY_PROPERTY(!options.json || nlohmann::json::accept(printed));
  printed.clear();
  return status;
}

// As xxd prints them, whose column of text can itself look like hex.
std::string xxd_of(ByteSpan bytes) {
  std::string text;
  for (std::size_t offset = 0; offset < bytes.size(); offset += 16) {
    std::string line = hex(offset, 8).substr(2) + ":";
    std::string column;
    for (std::size_t i = offset; i < std::min(offset + 16, bytes.size()); ++i) {
      line += (i % 2 == 0 ? " " : "") + hex(bytes[i]).substr(2);
      column += bytes[i] >= ' ' && bytes[i] < 0x7F ? static_cast<char>(bytes[i]) : '.';
    }
    line.resize(51, ' ');
    text.append(line).append(column).append("\n");
  }
  return text;
}

void check_dumps(ByteSpan bytes) {
  bytes = bytes.first(std::min<std::size_t>(bytes.size(), 100));
  if (const Result<Bytes> read = inspect::parse_hex_text(xxd_of(bytes))) {
    HURRAY_PROPERTY(std::ranges::equal(*read, bytes));
  } else {
    HURRAY_PROPERTY(!as_text(bytes).starts_with("HRRY"));
  }
}

// The input with one byte changed, to compare it with.
inspect::Input altered(inspect::Input input, Settings& settings) {
  const auto bytes = std::make_shared<Bytes>(input.bytes().begin(), input.bytes().end());
  const std::uint32_t place = settings.below(1 << 16);
  if (!bytes->empty()) (*bytes)[place % bytes->size()] ^= 1U << settings.below(8);
  input.data = Buffer::borrow(*bytes, bytes);
  return input;
}

void run_command(const inspect::Input& input, inspect::Options options, Settings& settings) {
  using inspect::Exit;
  const Exit verdict = checked(show_verdict(input, options), options);
  switch (settings.below(4)) {
    case 0:
      HURRAY_PROPERTY(checked(show_table(input, options), options) == Exit::Yes ||
                      verdict != Exit::Yes);
      break;
    case 1:
      HURRAY_PROPERTY(checked(show_list(input, options), options) == Exit::Yes ||
                      verdict != Exit::Yes);
      break;
    case 2:
      options.limit = settings.one_of<std::uint64_t>({100, 3});
      options.name = settings.one_of<std::optional<std::string>>({{}, {}, "0", "0.1", "a"});
      if (settings.below(4) == 3) options.sequence_lengths = {{settings.below(8), 3}};
      checked(show_values(input, options), options);
      break;
    default:
      HURRAY_PROPERTY(checked(show_diff(input, input, options), options) == Exit::Yes ||
                      verdict != Exit::Yes);
      checked(show_diff(input, altered(input, settings), options), options);
  }
}

}  // namespace

void fuzz_inspect(Settings settings, ByteSpan input) {
  using inspect::Kind;
  inspect::Options options;
  options.json = settings.flag();
  options.hex = !as_text(input).starts_with("HRRY");
  if (settings.below(8) == 7) {
    options.kind = settings.one_of({Kind::Descriptor, Kind::Stream, Kind::File});
  }
  if (settings.below(8) == 7) options.hex = !options.hex;
  check_dumps(input);
  const Result<inspect::Input> opened = inspect::make_input("-", Buffer::borrow(input), options);
  if (!opened) {
    check_harmless(opened.error().message());
  } else if (opened->bytes().size() <= kMemoryLimit) {
    run_command(*opened, options, settings);
  }
}

}  // namespace hurray::fuzz

// In place of the inspector's output.cpp.
namespace hurray::inspect {

void print(std::string_view text) { fuzz::printed += text; }
void flush_output() {}
void print_note(std::string_view text) { fuzz::check_harmless(text); }
void print_error(std::string_view text) { fuzz::check_harmless(text); }

}  // namespace hurray::inspect
