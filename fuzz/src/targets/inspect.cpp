// Any bytes or hex text through every command of hurray-inspect: nothing printed is a terminal's
// command, JSON is JSON, the verdicts agree, what is recovered is valid, the way to an element and
// the way back agree, and a dump of any bytes reads back as those bytes.
#include <nlohmann/json.hpp>

#include "checks.hpp"
#include "commands/commands.hpp"
#include "hurray/io/file_reader.hpp"
#include "input/hex_text.hpp"
#include "survey/messages.hpp"
#include "tensor/reverse.hpp"

namespace hurray::fuzz {
namespace {

std::string printed;
Bytes saved;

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

// The input with a bit flipped, bytes inserted or removed, its end cut off, or its line ends
// converted. The mutator keeps a file's offsets true, so it does none of the last four.
inspect::Input damaged(inspect::Input input, Settings& settings) {
  const auto bytes = std::make_shared<Bytes>(input.bytes().begin(), input.bytes().end());
  if (bytes->empty()) return input;
  const std::size_t back = 1 + settings.below(1 << 16) % bytes->size();
  const auto place = bytes->end() - static_cast<std::ptrdiff_t>(back);
  const std::uint32_t amount = settings.below(8);
  switch (settings.below(5)) {
    case 0: *place ^= 1U << amount; break;
    case 1: bytes->insert(place, amount + 1, '\n'); break;
    case 2:
      bytes->erase(place, place + std::min<std::ptrdiff_t>(amount + 1, bytes->end() - place));
      break;
    case 3: bytes->erase(place, bytes->end()); break;
    default:
      bytes->clear();
      for (const std::uint8_t byte : input.bytes()) {
        if (byte == '\n') bytes->push_back('\r');
        bytes->push_back(byte);
      }
  }
  input.data = Buffer::borrow(*bytes, bytes);
  return input;
}

void check_recovery(const inspect::Input& input, const inspect::Options& options) {
  if (checked(recover(input, options), options) != inspect::Exit::Yes) return;
  const auto reader =
      FileReader::open(Buffer::borrow(saved), {.descriptor = {.mode = Mode::Permissive}});
  HURRAY_PROPERTY(reader && reader->read_all() && reader->kv());
}

// The bytes that an element is said to have are its bytes, and they lead back to an index of it.
void check_both_ways(const inspect::Item& item, const inspect::Options& options,
                     std::uint32_t seed) {
  const Result<inspect::Locator> locator = inspect::Locator::open(item, options);
  if (!locator || !item.members.empty() || is_empty(locator->view().shape())) return;
  Index index = locator->view().shape();
  for (std::uint64_t& coordinate : index) coordinate = seed++ % coordinate;
  const Result<inspect::Location> location = locator->locate(index);
  if (!location || !location->element) return;
  const std::uint64_t entry = location->element->entry;
  const inspect::Array& elements = locator->arrays()[0];
  if (const Result<ElementBits> bits = locator->view().bits(index)) {
    HURRAY_PROPERTY(*bits == load_element({elements.bytes.data(), static_cast<std::int64_t>(entry)},
                                          elements.width));
  }
  if (const Result<std::optional<Index>> back = index_of_entry(*locator, entry)) {
    HURRAY_PROPERTY(back->has_value());
    const Result<inspect::Location> again = locator->locate(**back);
    HURRAY_PROPERTY(!again || again->element->entry == entry);
  }
}

void look_inside(const inspect::Input& input, inspect::Options options, Settings& settings) {
  const inspect::Contents contents(input, options);
  for (const std::size_t position : contents.items()) {
    if (const auto item = contents.item(position))
      check_both_ways(*item, options, settings.below(64));
  }
  options.offset = input.bytes().size() - settings.below(1 << 13) % (input.bytes().size() + 1);
  checked(show_offset(input, options), options);
  options.command = inspect::Command::Locate;
  options.name = (contents.entries().empty() ? "0" : contents.entries()[0].name) +
                 settings.one_of({"[0,-1]", "[1]", "[1,0,1]", "[::-1,...,1:]"});
  checked(show_location(input, options), options);
  checked(show_values(input, options), options);
}

void run_command(const inspect::Input& input, inspect::Options options, Settings& settings) {
  using inspect::Exit;
  const Exit verdict = checked(show_verdict(input, options), options);
  const auto agrees = [&](Exit status) {
    return checked(status, options) == Exit::Yes || verdict != Exit::Yes;
  };
  options.limit = settings.one_of<std::uint64_t>({100, 3});
  if (settings.below(4) == 3) options.sequence_lengths = {{settings.below(8), 3}};
  switch (settings.below(8)) {
    case 0: HURRAY_PROPERTY(agrees(show_table(input, options))); break;
    case 1: HURRAY_PROPERTY(agrees(show_list(input, options))); break;
    case 2:
      options.name = settings.one_of<std::optional<std::string>>({{}, {}, "0", "0.1", "a"});
      checked(show_values(input, options), options);
      checked(show_buffers(input, options), options);
      break;
    case 3:
      HURRAY_PROPERTY(agrees(show_diff(input, input, options)));
      if (settings.flag()) options.tolerance = 0.5;
      checked(show_diff(input, damaged(input, settings), options), options);
      break;
    case 4: check_recovery(input, options); break;
    case 5: look_inside(input, options, settings); break;
    case 6: checked(show_stats(input, options), options); break;
    default:
      HURRAY_PROPERTY(agrees(write_page(input, options)));
      HURRAY_PROPERTY(is_utf8(as_text(saved)));
  }
}

}  // namespace

void fuzz_inspect(Settings settings, ByteSpan input) {
  using inspect::Kind;
  inspect::Options options;
  options.json = settings.flag();
  options.hex = !as_text(input).starts_with("HRRY") && !inspect::starts_with_hello(input);
  if (settings.below(8) == 7) {
    options.kind = settings.one_of({Kind::Descriptor, Kind::Stream, Kind::File, Kind::Messages});
  }
  if (settings.below(8) == 7) options.hex = !options.hex;
  if (settings.below(8) == 7) options.patterns = {"*1"};
  check_dumps(input);
  const Result<inspect::Input> opened = inspect::make_input("-", Buffer::borrow(input), options);
  if (!opened) {
    check_harmless(opened.error().message());
  } else if (opened->bytes().size() <= kMemoryLimit) {
    run_command(settings.below(3) == 2 ? damaged(*opened, settings) : *opened, options, settings);
  }
}

}  // namespace hurray::fuzz

// In place of the inspector's output.cpp.
namespace hurray::inspect {

void print(std::string_view text) { fuzz::printed += text; }
void flush_output() {}
void print_note(std::string_view text) { fuzz::check_harmless(text); }
void print_error(std::string_view text) { fuzz::check_harmless(text); }

Status save_output(const std::string& /*path*/, FunctionRef<Status(const ByteSink&)> write) {
  fuzz::saved.clear();
  return write(memory_sink(fuzz::saved));
}

}  // namespace hurray::inspect
