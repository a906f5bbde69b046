#include "input/hex_text.hpp"

#include <array>
#include <string>

#include "hurray/inspect/encoding.hpp"
#include "input/hex_lines.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSeparators = " \t,;:-[]{}()<>\"'`\\";

// Web pages and chat programs put no-break spaces where a dump had spaces. In UTF-16 and in
// Windows' code page one is the byte A0, which in UTF-8 never follows ASCII.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\xC2\xA0")) text.remove_prefix(1);
    const bool follows_ascii = plain.empty() || (plain.back() & 0x80) == 0;
    plain += text[0] == '\xA0' && follows_ascii ? ' ' : text[0];
    text.remove_prefix(1);
  }
  return plain;
}

std::vector<Line> lines_with_text(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (line.find_first_not_of(" \t") != kNowhere) lines.push_back({number, line});
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

bool starts_bytes_literal(const Line& line) {
  const std::string_view start = line.words()[0];
  return start.starts_with("b'") || start.starts_with("b\"");
}

// Python's and Rust's b'HRRY\x01', in which printable characters stand for themselves.
Status read_bytes_literal(const Line& line, Bytes& bytes) {
  if (!starts_bytes_literal(line)) return line.fault(line.words()[0], "b'…' was expected");
  std::string_view rest = line.text.substr(line.text.find('b') + 1);
  const char quote = rest[0];
  for (rest.remove_prefix(1); !rest.empty() && rest[0] != quote;) {
    constexpr std::string_view kEscapes = "nrt0\\'\"";
    constexpr std::array<std::uint8_t, 7> kEscaped = {'\n', '\r', '\t', 0, '\\', '\'', '"'};
    if (rest[0] != '\\') {
      bytes.push_back(static_cast<std::uint8_t>(rest[0]));
      rest.remove_prefix(1);
    } else if (rest.size() >= 4 && rest[1] == 'x' && append_pairs(rest.substr(2, 2), bytes)) {
      rest.remove_prefix(4);
    } else if (rest.size() >= 2 && kEscapes.find(rest[1]) != kNowhere) {
      bytes.push_back(kEscaped.at(kEscapes.find(rest[1])));
      rest.remove_prefix(2);
    } else {
      return line.fault(rest, "an unknown escape");
    }
  }
  if (rest.empty()) return line.fault(rest, "the closing quote is missing");
  const std::size_t extra = rest.find_first_not_of(" \t", 1);
  if (extra != kNowhere) return line.fault(rest.substr(extra), "text after the closing quote");
  return {};
}

// Runs of digits, 0x48 and \x48. A lone digit is a byte only where a prefix or commas bound it.
Status read_words(const Line& line, bool has_commas, Bytes& bytes) {
  for (std::string_view word : line.words(kSeparators)) {
    const bool escaped =
        word[0] == 'x' && word.data() != line.text.data() && word.data()[-1] == '\\';
    const bool prefixed = escaped || has_0x(word);
    if (prefixed) word.remove_prefix(escaped ? 1 : 2);
    if (word.empty()) return line.fault(word, "hex digits were expected");
    const auto digit = word.size() == 1 ? parse_integer<std::uint64_t>(word, 16) : std::nullopt;
    if (digit && (prefixed || has_commas)) {
      bytes.push_back(static_cast<std::uint8_t>(*digit));
    } else if (!append_pairs(word, bytes)) {
      return line.not_bytes(word);
    }
  }
  return {};
}

// Blanks what surrounds the braces of a C array, as xxd -i prints one, and keeps the positions.
void blank_declaration(std::string& text) {
  const std::size_t open = text.find("= {");
  const std::size_t close = text.find('}');
  if (open == kNowhere || close == kNowhere || text.find("= {", open + 1) != kNowhere) return;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((i <= open || i > close) && text[i] != '\n' && text[i] != '\r') text[i] = ' ';
  }
}

Result<Bytes> read_list(std::string text) {
  blank_declaration(text);
  const bool has_commas = text.find(',') != kNowhere;
  Bytes bytes;
  for (const Line& line : lines_with_text(text)) {
    const std::vector<std::string_view> words = line.words(kSeparators);
    constexpr std::array<std::string_view, 4> kDecimalMagic = {"72", "82", "82", "89"};
    if (bytes.empty() && words.size() >= kDecimalMagic.size() &&
        std::equal(kDecimalMagic.begin(), kDecimalMagic.end(), words.begin())) {
      return line.fault(words[0], "these numbers are decimal: in hex, the magic is 48 52 52 59");
    }
    HURRAY_TRY(read_words(line, has_commas, bytes));
  }
  return bytes;
}

}  // namespace

Result<Bytes> parse_hex_text(std::string_view text) {
  const std::string plain = with_plain_spaces(without_byte_order_mark(text));
  const std::vector<Line> lines = lines_with_text(plain);
  if (lines.empty()) return Bytes{};
  if (starts_table(lines[0])) return read_table(lines);
  if (starts_dump(lines[0])) return read_dump(lines);
  if (!starts_bytes_literal(lines[0])) return read_list(plain);
  Bytes bytes;
  for (const Line& line : lines) HURRAY_TRY(read_bytes_literal(line, bytes));
  return bytes;
}

}  // namespace hurray::inspect
