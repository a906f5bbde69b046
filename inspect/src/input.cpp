#include "input.hpp"

#include <algorithm>
#include <utility>

#include "hex_text.hpp"
#include "hurray/io/input.hpp"

namespace hurray::inspect {
namespace {

// How much of an input is tried as hex text before --hex is suggested.
constexpr std::size_t kHexSample = 4096;

std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::optional<Kind> kind_of(Format format) {
  if (format == Format::Descriptor) return Kind::Descriptor;
  if (format == Format::Stream) return Kind::Stream;
  if (format == Format::File) return Kind::File;
  return std::nullopt;
}

bool is_hurray_in_hex(ByteSpan bytes) {
  std::string_view sample = as_text(bytes);
  if (sample.size() > kHexSample) {
    sample = sample.substr(0, std::min(kHexSample, sample.rfind('\n', kHexSample)));
  }
  const Result<Bytes> decoded = parse_hex_text(sample);
  return decoded && as_text(*decoded).starts_with("HRRY");
}

Result<Buffer> from_hex_text(const Buffer& text) {
  if (as_text(text.bytes()).starts_with("HRRY")) {
    return Error(ErrorKind::InvalidArgument, "it is binary and not hex text: leave out --hex");
  }
  HURRAY_ASSIGN(const Bytes bytes, parse_hex_text(as_text(text.bytes())));
  return Buffer::copy_of(bytes);
}

}  // namespace

Result<Input> open_input(const std::string& path, const Options& options) {
  HURRAY_ASSIGN(Buffer data, load_input(path, FileAccess::Map));
  return make_input(path, std::move(data), options);
}

Result<Input> make_input(const std::string& path, Buffer data, const Options& options) {
  Input input{path == "-" ? "standard input" : printable(path), std::move(data)};
  if (options.hex) {
    Result<Buffer> decoded = from_hex_text(input.data);
    if (!decoded) return decoded.error().within(input.label);
    input.data = std::move(*decoded);
  }
  // A stream of no tensors has no bytes to be known by.
  const Kind fallback =
      input.bytes().empty() && path.ends_with(".hrrs") ? Kind::Stream : Kind::Descriptor;
  input.kind = options.kind.value_or(kind_of(detect_format(input.bytes())).value_or(fallback));
  input.guessed = !options.kind;
  return input;
}

Status explained(const Input& input, const Status& status) {
  // The readers of streams and files name foreign formats themselves.
  if (status || input.kind != Kind::Descriptor) return status;
  const Format format = detect_format(input.bytes());
  if (kind_of(format)) return status;
  const Error& error = status.error();
  if (format == Format::Empty) {
    return Error(error.kind(), "it is empty; --as stream takes that for a stream of no tensors",
                 error.clause());
  }
  if (is_hurray_in_hex(input.bytes())) {
    return Error(error.kind(), "it is hex text: add --hex", error.clause());
  }
  if (format == Format::Unknown) return status;
  return Error(error.kind(), cat("it is not Hurray but ", describe(format)), error.clause());
}

void print_failure(const Input& input, const Error& error) {
  // The line for a bad magic is the one that the authors' inspector prints.
  const std::string text = error_text(error);
  print_error(text == summary(error.kind()) ? text : cat(input.label, ": ", text));
  if (error.kind() == ErrorKind::NotFound) return;

  const std::optional<Kind> guess = kind_of(detect_format(input.bytes()));
  if (input.guessed && input.kind == Kind::Stream) {
    print_note(
        "it was read as a stream, since bytes follow its first descriptor; --as descriptor "
        "reads that descriptor alone");
  } else if (input.guessed && guess == Kind::Descriptor) {
    print_note(error.clause() == "header.truncated"_clause
                   ? "it was read as a descriptor, and is cut short: is it an incomplete download "
                     "or copy?"
                   : "it was read as a descriptor alone; --as stream also expects its data");
  } else if (guess && guess != input.kind) {
    print_note(cat("it was read as a ", name(input.kind), "; without --as it is read as a ",
                   name(*guess)));
  }
}

}  // namespace hurray::inspect
