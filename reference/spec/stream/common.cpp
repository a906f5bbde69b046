#include "stream/common.hpp"

#include "hurray/io/input.hpp"

namespace hurray::io {

std::string in_quotes(std::string_view text) { return cat("\"", printable(text), "\""); }

std::string show_quoted(ByteSpan bytes) { return in_quotes(text_of(bytes)); }

bool starts_descriptor(ByteSpan bytes) {
  return bytes.size() >= 4 && load_le<std::uint32_t>(bytes.data()) == kDescriptorMagic;
}

Error past_limit(const char* what, std::uint64_t actual, std::uint64_t limit, const char* setting) {
  return {ErrorKind::LimitExceeded, "limits.resource"_clause, what,
          cat("at most ", limit, " (the limit ", setting, ")"), actual};
}

Error with_format(const Error& error, ByteSpan start, std::string_view wanted) {
  Format format = detect_format(start);
  if (format == Format::Descriptor) format = Format::Stream;  // The start alone cannot tell.
  if (format == Format::Unknown || name(format) == wanted) return error;
  return error.within(cat("this is ", describe(format), ", not a Hurray ", wanted));
}

}  // namespace hurray::io
