#include "hurray/inspect/annotate.hpp"

#include <algorithm>
#include <array>

#include "hurray/descriptor/descriptor.hpp"
#include "hurray/io/annotate.hpp"
#include "read_in_place.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kBytesPerLine = 10;
constexpr std::size_t kOffsetWidth = 6;
constexpr std::size_t kValueWidth = 30;

// More bytes than this after a descriptor are data, and are summarised like data.
constexpr std::size_t kMostTrailingBytesShown = 4096;

class RowCollector final : public Listener {
 public:
  explicit RowCollector(std::vector<Row>& rows) : rows_(rows) {}

  void on_field(const Field& field) override { rows_.push_back(Row::copy_of(field)); }

 private:
  std::vector<Row>& rows_;
};

Status annotate_descriptor(ByteSpan input, Mode mode, Listener& listener) {
  HURRAY_TRY(decode_descriptor(input, {.mode = mode}, &listener));
  HURRAY_ASSIGN(const std::uint32_t length, peek_descriptor_length(input));
  if (const ByteSpan rest = input.subspan(length); !rest.empty()) {
    listener.on_field({"(bytes after the descriptor)", length, rest.size(),
                       rest.size() <= kMostTrailingBytesShown ? rest : ByteSpan()});
  }
  return {};
}

std::string padding(std::string_view text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ');
}

// The first two columns.
std::string columns(std::string_view offset, std::string_view value) {
  return cat(padding(offset, kOffsetWidth), offset, "  ", value, padding(value, kValueWidth));
}

}  // namespace

std::string_view name(Kind kind) {
  constexpr std::array kNames = {"descriptor", "stream", "file", "messages"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Row Row::copy_of(const Field& field) {
  return {field.name,  field.offset, field.size, Bytes(field.bytes.begin(), field.bytes.end()),
          field.value, field.text};
}

Status annotate(ByteSpan input, Kind kind, Mode mode, Listener& listener) {
  if (kind == Kind::Descriptor) return annotate_descriptor(input, mode, listener);
  const ReadOptions options = read_in_place(mode);
  return kind == Kind::Stream ? annotate_stream(input, listener, options)
                              : annotate_file(input, listener, options);
}

Annotation annotate(ByteSpan input, Kind kind, Mode mode) {
  Annotation annotation;
  RowCollector collector(annotation.rows);
  const Status status = annotate(input, kind, mode, collector);
  if (!status) annotation.error = status.error();
  return annotation;
}

std::string_view table_header() {
  return "Offset  Value (hex)                     Field\n"
         "------  ------------------------------  -----\n";
}

std::string table_row(const Field& field) {
  const auto line_at = [&](std::size_t start) {
    return hex_bytes(
        field.bytes.subspan(start, std::min(kBytesPerLine, field.bytes.size() - start)));
  };
  const std::string first = field.bytes.empty()
                                ? cat("(", field.size, field.size == 1 ? " byte)" : " bytes)")
                                : line_at(0);
  std::string lines = cat(columns(cat(field.offset), first), "  ", field.name,
                          field.text.empty() ? "" : " = ", field.text, "\n");
  for (std::size_t start = kBytesPerLine; start < field.bytes.size(); start += kBytesPerLine) {
    lines += columns("", line_at(start)) + '\n';
  }
  return lines;
}

std::string table_error(std::string_view message) {
  return cat(columns("", ""), "  ERROR: ", message, "\n");
}

std::string error_text(const Error& error) {
  // A message that starts with more, such as what the input is, tells more than the row does.
  const bool only_the_magic = error.kind() == ErrorKind::InvalidMagic &&
                              error.clause() == "header.magic"_clause && error.offset() == 0 &&
                              error.message().starts_with(summary(error.kind()));
  return only_the_magic ? std::string(summary(error.kind())) : error.to_string();
}

}  // namespace hurray::inspect
