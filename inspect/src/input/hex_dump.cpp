// Hex text with a column of offsets: xxd, hexdump, od, and our own table.
#include <string>
#include <utility>

#include "input/hex_lines.hpp"

namespace hurray::inspect {
namespace {

// A "*" line stands for any number of bytes.
constexpr std::uint64_t kLargestDump = std::uint64_t{256} << 20;

struct DumpLine {
  const Line* line;
  std::string_view offset;
  Bytes bytes = {};
  bool after_repeats = false;  // A "*" came before it.
};

std::string_view offset_digits(std::string_view word) {
  if (word.ends_with(':')) word.remove_suffix(1);
  return has_0x(word) ? word.substr(2) : word;
}

// Whether `words` are how a dump shows `bytes` as text. That column can look like hex itself.
bool is_text_column(std::span<const std::string_view> words, const Bytes& bytes) {
  std::string expected;
  for (const std::uint8_t byte : bytes) {
    if (byte != ' ') expected += byte > ' ' && byte < 0x7F ? static_cast<char>(byte) : '.';
  }
  std::string_view rest = expected;
  for (const std::string_view word : words) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
  }
  return rest.empty();
}

Result<DumpLine> read_dump_line(const Line& line) {
  const std::vector<std::string_view> words = line.words();
  DumpLine parsed{&line, offset_digits(words[0])};
  if (!parse_integer<std::uint64_t>(parsed.offset, 16))
    return line.fault(words[0], "an offset was expected");
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool apart = i > 1 && word.data() - words[i - 1].data() > std::ssize(words[i - 1]) + 1;
    const bool may_be_text = apart || words[0].ends_with(':');
    if (word.starts_with('|') || word.starts_with('>')) break;
    if (may_be_text && is_text_column(std::span(words).subspan(i), parsed.bytes)) break;
    if (append_pairs(has_0x(word) ? word.substr(2) : word, parsed.bytes)) continue;
    // The text column of a line whose hex was edited. It has no more characters than bytes.
    const auto rest = static_cast<std::size_t>(words.back().end() - word.begin());
    if (apart && rest <= parsed.bytes.size()) break;
    return line.not_bytes(word);
  }
  return parsed;
}

// Appends the lines to `bytes`, up to the first whose offset in `base` does not follow on.
Status assemble(const std::vector<DumpLine>& lines, int base, bool in_words, Bytes& bytes) {
  const std::uint64_t first = parse_integer<std::uint64_t>(lines[0].offset, base).value_or(0);
  const Bytes* previous = nullptr;
  for (const DumpLine& line : lines) {
    const std::uint64_t position =
        parse_integer<std::uint64_t>(line.offset, base).value_or(UINT64_MAX) - first;
    if (line.after_repeats && previous != nullptr && !previous->empty()) {
      if (position > kLargestDump) {
        return line.line->fault(line.offset, cat("a dump may hold ", kLargestDump, " bytes"));
      }
      while (bytes.size() < position) bytes.insert(bytes.end(), previous->begin(), previous->end());
    }
    // The last word of an odd number of bytes is filled up.
    if (in_words && line.bytes.empty() && position + 1 == bytes.size()) bytes.resize(position);
    if (position != bytes.size()) {
      return line.line->fault(line.offset, cat("offset ", line.offset, " does not follow the ",
                                               bytes.size(), " bytes before it"));
    }
    bytes.insert(bytes.end(), line.bytes.begin(), line.bytes.end());
    previous = &line.bytes;
  }
  return {};
}

// Plain hexdump and od -x print 16-bit words in their host's byte order, which the magic reveals.
// Gives whether the words are little-endian.
Result<bool> has_swapped_words(const Line& first) {
  const std::vector<std::string_view> words = first.words();
  const std::string_view group = words[1];
  if (group.size() == 2 || has_0x(group) || group.starts_with("4852")) return false;
  if (group == "5248" && words.size() > 2 && words[2] == "5952") {
    // xxd prints bytes in order, unless its text column says otherwise. Swapping them regardless
    // would hide the fault of a writer that swapped them.
    return !words[0].ends_with(':') || first.text.find("HRRY") != std::string_view::npos;
  }
  if (words[0].ends_with(':') && group != "59525248") return false;
  return first.fault(group,
                     "these are words of unknown order or base; dump single bytes, as xxd, "
                     "hexdump -C and od -t x1 do");
}

}  // namespace

bool starts_dump(const Line& line) {
  const std::vector<std::string_view> words = line.words();
  const std::string_view offset = offset_digits(words[0]);
  if (words.size() < 2 || offset.size() < 4 || !parse_integer<std::uint64_t>(offset, 16))
    return false;
  return words[0].ends_with(':') || offset.starts_with("00") || words.back().ends_with('|');
}

Result<Bytes> read_dump(std::span<const Line> lines) {
  HURRAY_ASSIGN(const bool swapped, has_swapped_words(lines[0]));
  std::vector<DumpLine> parsed;
  bool repeats = false;
  for (const Line& line : lines) {
    if (line.words() == std::vector<std::string_view>{"*"}) {
      repeats = true;
      continue;
    }
    HURRAY_ASSIGN(DumpLine next, read_dump_line(line));
    next.after_repeats = std::exchange(repeats, false);
    for (std::size_t i = 1; swapped && i < next.bytes.size(); i += 2) {
      std::swap(next.bytes[i - 1], next.bytes[i]);
    }
    parsed.push_back(std::move(next));
  }
  if (repeats) return lines.back().fault(lines.back().text, "no offset says where \"*\" ends");

  // The tools differ in the base of their offsets. The fault to report is the one furthest in.
  Status fault;
  std::size_t furthest = 0;
  for (const int base : {16, 8, 10}) {
    Bytes bytes;
    const Status status = assemble(parsed, base, swapped, bytes);
    if (status) return bytes;
    if (fault.ok() || bytes.size() > furthest) {
      fault = status;
      furthest = bytes.size();
    }
  }
  return fault.error();
}

bool starts_table(const Line& line) {
  const std::vector<std::string_view> words = line.words();
  return (words[0] == "Offset" && words.back() == "Field") ||
         (words.size() > 3 && parse_integer<std::uint64_t>(words[0], 10) &&
          words[words.size() - 2] == "=" && words[words.size() - 3].ends_with("magic"));
}

Result<Bytes> read_table(std::span<const Line> lines) {
  Bytes bytes;
  std::optional<std::uint64_t> first;
  for (const Line& line : lines) {
    const std::vector<std::string_view> words = line.words();
    const std::string_view start = words[0];
    if (start == "Offset" || start.starts_with("--") || start == "ERROR:" || start == "error:" ||
        start == "note:") {
      continue;
    }
    // A row has an offset and a name. The lines that continue it have only bytes.
    Bytes row;
    const auto is_byte = [&row](std::string_view word) {
      return word.size() == 2 && append_pairs(word, row);
    };
    if (!std::all_of(words.begin(), words.end(), is_byte)) {
      const std::optional<std::uint64_t> offset = parse_integer<std::uint64_t>(start, 10);
      if (!offset) return line.fault(start, "an offset was expected");
      first = first.value_or(*offset);
      if (*offset - *first != bytes.size()) {
        return line.fault(start, cat("offset ", start, " does not follow the ", bytes.size(),
                                     " bytes before it"));
      }
      row.clear();
      const auto name = std::find_if_not(words.begin() + 1, words.end(), is_byte);
      if (row.empty()) return line.fault(start, "the table does not show this row's bytes");
      // Field names are longer than a damaged byte.
      if (name != words.end() && name->size() <= 2) return line.not_bytes(*name);
    }
    bytes.insert(bytes.end(), row.begin(), row.end());
  }
  return bytes;
}

}  // namespace hurray::inspect
