#include "input/input.hpp"

#include <algorithm>
#include <utility>

#include "hurray/io/input.hpp"
#include "input/hex_text.hpp"
#include "survey/descriptors.hpp"
#include "survey/file.hpp"
#include "survey/messages.hpp"
#include "survey/region.hpp"

namespace hurray::inspect {
namespace {

// How much of an input is tried as hex text before --hex is suggested.
constexpr std::size_t kHexSample = 4096;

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

std::optional<Kind> guess_kind(ByteSpan bytes, std::string_view path) {
  const Format format = detect_format(bytes, path);
  if (const std::optional<Kind> kind = kind_of(format)) return kind;
  if (starts_with_hello(bytes)) return Kind::Messages;
  const bool may_hide_one = format == Format::Unknown || format == Format::Html;
  if (!may_hide_one || is_hurray_in_hex(bytes)) return std::nullopt;
  if (is_file_with_another_start(bytes)) return Kind::File;
  const std::optional<std::uint64_t> start = find_descriptor_after_text(bytes);
  if (start && detect_format(bytes_at(bytes, {*start, kOpenEnded}), path) == Format::Stream) {
    return Kind::Stream;
  }
  return std::nullopt;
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
  const std::optional<FileWatch> watch = FileWatch::start(path);
  HURRAY_ASSIGN(Buffer data, load_input(path, FileAccess::Map));
  HURRAY_ASSIGN(Input input, make_input(path, std::move(data), options));
  input.watch = watch;
  return input;
}

Status Input::check_unchanged() const {
  if (!watch || !watch->has_changed()) return {};
  return Error(ErrorKind::Io,
               cat(label, ": it changed while it was read, so what was printed may be wrong"));
}

Result<Input> make_input(const std::string& path, Buffer data, const Options& options) {
  Input input{path == "-" ? "standard input" : printable(path), std::move(data)};
  if (options.hex) {
    Result<Buffer> decoded = from_hex_text(input.data);
    if (!decoded) return decoded.error().within(input.label);
    input.data = std::move(*decoded);
  }
  input.kind =
      options.kind ? *options.kind : guess_kind(input.bytes(), path).value_or(Kind::Descriptor);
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
}

void print_advice(const Input& input, const Error& error) {
  // An error with no clause is about the request, or about one tensor's digest.
  if (error.clause().id.empty() || error.kind() == ErrorKind::LimitExceeded) return;
  const std::optional<Kind> guess = guess_kind(input.bytes(), "");
  if (input.guessed && input.kind == Kind::Stream) {
    print_note(
        cat("it was read as a stream, since ",
            guess == Kind::Stream ? "bytes follow its first descriptor" : "its name ends in .hrrs",
            "; --as descriptor reads the first descriptor alone"));
  } else if (input.guessed && guess == Kind::Descriptor) {
    print_note(error.clause() == "header.truncated"_clause
                   ? "it was read as a descriptor, and is cut short: is it an incomplete download "
                     "or copy?"
                   : "it was read as a descriptor alone; --as stream also expects its data");
  } else if (guess && guess != input.kind) {
    print_note(cat("it was read as a ", name(input.kind), "; without --as it is read as a ",
                   name(*guess)));
  }
  if (guess == input.kind && (guess == Kind::File || guess == Kind::Stream)) {
    print_note("--recover FILE -o OUT saves the tensors that are sound");
  }
}

}  // namespace hurray::inspect
