#include "survey/descriptors.hpp"

#include "hurray/descriptor/sizes.hpp"
#include "hurray/inspect/annotate.hpp"
#include "hurray/io/options.hpp"

namespace hurray::inspect {
namespace {

// How far a search goes that has to stay instant.
constexpr std::uint64_t kNearby = std::uint64_t{128} << 20;

// So many equal bytes in place of a descriptor's prefix were written over it.
constexpr std::uint64_t kFillLength = 8;

ByteSpan descriptor_bytes(ByteSpan input, std::uint64_t offset) {
  return bytes_at(input, {offset, Limits{}.descriptor_size});
}

bool lacks_only_its_magic(ByteSpan input, std::uint64_t offset) {
  constexpr std::uint64_t kLongestTried = 4096;
  const ByteSpan bytes = bytes_at(input, {offset, kLongestTried});
  Bytes mended(bytes.begin(), bytes.end());
  std::ranges::copy(kMagic, mended.begin());
  return decode_at(mended, 0).ok();
}

Severity severity_in_strict_mode(const Error& error) {
  const bool by_agreement = error.clause() == "layout.private-unknown"_clause ||
                            error.clause() == "composite.rule-private"_clause;
  return by_agreement ? Severity::Private : Severity::Invalid;
}

}  // namespace

Result<Descriptor> decode_at(ByteSpan input, std::uint64_t offset, Mode mode) {
  return decode_descriptor(descriptor_bytes(input, offset), {.mode = mode}, nullptr, offset);
}

std::optional<std::uint32_t> descriptor_length_at(ByteSpan input, std::uint64_t offset) {
  const ByteSpan prefix = bytes_at(input, {offset, kDescriptorPrefixSize});
  if (!as_text(prefix).starts_with(kMagic)) return std::nullopt;
  const Result<std::uint32_t> length = peek_descriptor_length(prefix);
  return length ? std::optional(*length) : std::nullopt;
}

std::optional<std::uint64_t> find_descriptor(ByteSpan input, std::uint64_t from, Search search) {
  const std::string_view ahead =
      as_text(bytes_at(input, {from, search == Search::Nearby ? kNearby : kOpenEnded}));
  for (std::size_t at = ahead.find(kMagic); at != std::string_view::npos;
       at = ahead.find(kMagic, at + 1)) {
    if (descriptor_length_at(input, from + at)) return from + at;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> find_descriptor_after_text(ByteSpan input) {
  constexpr std::uint64_t kLongestText = 1 << 16;
  const std::string_view start = as_text(bytes_at(input, {0, kLongestText}));
  const std::size_t at = start.substr(0, start.find('\0')).find(kMagic);
  if (at == 0 || at == std::string_view::npos || !decode_at(input, at)) return std::nullopt;
  return at;
}

std::optional<std::uint64_t> find_shifted_descriptor(ByteSpan input, std::uint64_t due,
                                                     std::uint64_t least) {
  // Any further on, it could be the one after a descriptor that was destroyed.
  constexpr std::uint64_t kAhead = 2 * kDescriptorHeaderSize;
  constexpr std::uint64_t kBehind = 256;
  const std::uint64_t from = std::max(least, due - std::min(due, kBehind));
  return find_descriptor(bytes_at(input, {0, due + kAhead + kDescriptorPrefixSize}), from,
                         Search::Nearby);
}

bool ends_cleanly(ByteSpan input, std::uint64_t end, std::uint64_t next) {
  const ByteSpan start = bytes_at(input, {next, kFillLength});
  if (kMagic.starts_with(as_text(start).substr(0, kMagic.size()))) return true;
  if (start.size() < kFillLength) return false;
  if (!is_all(start, start[0])) return lacks_only_its_magic(input, next);
  return !is_all(bytes_at(input, {end - 1, next - end + 1}), start[0]);
}

void add_faults(Entry& entry, const Status& strict, const Status& permissive) {
  if (!strict && (permissive || permissive.error().clause() != strict.error().clause())) {
    entry.faults.push_back({strict.error(), severity_in_strict_mode(strict.error())});
  }
  if (!permissive) entry.faults.push_back({permissive.error()});
}

Error at_field(const Error& error, ByteSpan input, const Entry& entry) {
  const Annotation fields = annotate(bytes_at(input, entry.descriptor), Kind::Descriptor);
  const auto row = std::ranges::find(fields.rows, error.field(), &Row::name);
  return error.at(entry.descriptor.offset + (row != fields.rows.end() ? row->offset : 0));
}

std::optional<Error> oversized_buffer(ByteSpan input, const Entry& entry) {
  const Result<Descriptor> descriptor = decode_at(input, entry.descriptor.offset);
  if (!descriptor || !validate_extents(*descriptor)) return std::nullopt;
  const Result<BufferSizes> needed = required_sizes(*descriptor);
  // Only the data says how long the index arrays of these two have to be.
  const bool has_open_sizes = std::holds_alternative<Csf>(descriptor->layout) ||
                              std::holds_alternative<BlockPaged>(descriptor->layout);
  for (std::size_t j = 0; needed && j < needed->size() && j < descriptor->buffers.size(); ++j) {
    const std::uint64_t size = descriptor->buffers[j].byte_size;
    const std::uint64_t need = (*needed)[j];
    if (size / 2 < need || size - need < kMinAlignment || (j > 0 && has_open_sizes)) continue;
    return at_field(Error(ErrorKind::BufferMismatch, {}, indexed("buffer", j, "byte_size"),
                          cat("the ", need, " that its shape needs"), size),
                    input, entry);
  }
  return std::nullopt;
}

}  // namespace hurray::inspect
