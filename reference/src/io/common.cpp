#include "io/common.hpp"

#include <algorithm>

#include "hurray/io/input.hpp"

namespace hurray::io {

ByteSpan clip(ByteSpan input, std::uint64_t offset, std::uint64_t size) {
  if (offset >= input.size()) return {};
  return input.subspan(static_cast<std::size_t>(offset),
                       static_cast<std::size_t>(std::min(size, input.size() - offset)));
}

std::string in_quotes(std::string_view text) { return cat("\"", printable(text), "\""); }

std::string show_quoted(ByteSpan bytes) { return in_quotes(text_of(bytes)); }

bool starts_descriptor(ByteSpan bytes) {
  return bytes.size() >= 4 && load_le<std::uint32_t>(bytes.data()) == kDescriptorMagic;
}

Status check_limit(const char* what, std::uint64_t actual, std::uint64_t limit, const char* setting,
                   std::uint64_t offset) {
  HURRAY_REQUIRE_AT(offset, actual <= limit, "limits.resource"_clause, LimitExceeded, what,
                    cat("at most ", limit, " (the limit ", setting, ")"), actual);
  return {};
}

std::uint32_t wanted_alignment(const BufferHandle& handle, std::uint32_t most) {
  return std::clamp(handle.alignment, kMinAlignment, most);
}

Result<Buffer> view_or_copy(Buffer view, std::uint32_t alignment, const ReadOptions& options) {
  if (view.size() == 0) return Buffer();
  if (view.alignment() >= alignment || !options.copy_unaligned) return view;
  HURRAY_ASSIGN(Buffer copy, Buffer::allocate_uninitialized(view.size(), alignment));
  std::copy_n(view.bytes().begin(), view.size(), copy.writable_bytes().begin());
  return copy;
}

Error with_format(const Error& error, ByteSpan start, std::string_view wanted) {
  Format format = detect_format(start);
  if (format == Format::Descriptor) format = Format::Stream;  // The start alone cannot tell.
  if (format == Format::Unknown || name(format) == wanted) return error;
  return error.within(cat("this is ", describe(format), ", not a Hurray ", wanted));
}

}  // namespace hurray::io
