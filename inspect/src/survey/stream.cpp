// The survey of a stream. Nothing but a descriptor says where the next one starts, so after a
// damaged one the next is searched for.
#include "hurray/io/stream.hpp"

#include "read_in_place.hpp"
#include "survey/descriptors.hpp"
#include "survey/diagnosis.hpp"
#include "survey/line_ends.hpp"

namespace hurray::inspect {
namespace {

// What a stream's reader says of the tensor at `offset`, which cannot be read.
Error stream_fault(const Input& input, std::uint64_t offset, Mode mode) {
  const ByteSpan rest = bytes_at(input.bytes(), {offset, kOpenEnded});
  const auto tensor = StreamReader(Buffer::borrow(rest), read_in_place(mode)).next();
  if (tensor) return Error(ErrorKind::Io, "the input changed while it was read").at(offset);
  return tensor.error().at(offset + tensor.error().offset().value_or(0));
}

// The entry has buffers if its descriptor says where it ends, even if the input ends before that.
Entry read_stream_entry(const Input& input, std::uint64_t offset) {
  const ByteSpan bytes = input.bytes();
  const std::uint64_t length = descriptor_length_at(bytes, offset).value_or(kDescriptorPrefixSize);
  Entry entry{.descriptor = {offset, length}};
  const Result<Descriptor> descriptor = decode_at(bytes, offset);
  if (descriptor && !std::holds_alternative<UnknownLayout>(descriptor->layout)) {
    Region last = entry.descriptor;
    for (const BufferHandle& handle : descriptor->buffers) {
      last = entry.buffers.emplace_back(Region{last.end(), handle.byte_size});
    }
    entry.readable = last.lies_in(bytes);
  }
  if (entry.readable) {
    add_faults(entry, status_of(decode_at(bytes, offset, Mode::Strict)), {});
  } else {
    add_faults(entry, stream_fault(input, offset, Mode::Strict),
               stream_fault(input, offset, Mode::Permissive));
  }
  return entry;
}

// Adds a tensor that cannot be read. Gives where the survey goes on.
std::uint64_t add_damaged(ByteSpan bytes, Entry entry, Search search, Survey& found) {
  const std::uint64_t offset = entry.descriptor.offset;
  const std::optional<Error> oversized = oversized_buffer(bytes, entry);
  const bool is_cut = !entry.buffers.empty() && !oversized;
  const std::optional<std::uint64_t> next =
      is_cut ? std::nullopt : find_descriptor(bytes, offset + 1, search);
  const Region rest{offset, next.value_or(bytes.size()) - offset};
  Error& error = entry.faults.back().error;

  if (!next && !found.entries.empty() && is_appended_text(bytes_at(bytes, rest))) {
    // Blanks and zeros may as well be its own last bytes, which an insertion has pushed out.
    if (bytes[offset] != 0 && bytes.back() == '\n') found.entries.back().doubt.clear();
    found.faults.push_back(diagnosed(error, trailing_bytes(bytes, rest)));
    found.unread.push_back(rest);
    return rest.end();
  }
  if (next) {
    if (oversized)
      error = Error(oversized->kind(), error.clause(), oversized->field(), oversized->expected(),
                    oversized->actual())
                  .at(*oversized->offset());
    entry.buffers.clear();
  }
  if (entry.buffers.empty()) found.unread.push_back({entry.descriptor.end(), kOpenEnded});
  found.entries.push_back(std::move(entry));
  found.may_lack_tensors = true;
  return rest.end();
}

// Gives where the first tensor starts.
std::uint64_t skip_leading_text(const Input& input, Survey& found) {
  const std::optional<std::uint64_t> start = find_descriptor_after_text(input.bytes());
  if (!start) return 0;
  found.faults.push_back(
      diagnosed(stream_fault(input, 0, Mode::Strict), leading_bytes(input.bytes(), *start)));
  found.unread.push_back({0, *start});
  found.may_lack_tensors = *start >= kDescriptorHeaderSize;  // One may have been written over.
  return *start;
}

// Only the first shift is tried as a conversion of line ends, since each try reads megabytes.
void add_shift(ByteSpan bytes, const Shift& shift, const Error& symptom, Survey& found) {
  const std::optional<Diagnosis> conversion =
      found.faults.empty() ? suspect_removed_crs(bytes, shift) : std::nullopt;
  if (conversion) found.line_ends = LineEnds::CrLfToLf;
  found.faults.push_back(diagnosed(symptom, conversion.value_or(shifted(shift))));
}

}  // namespace

Survey survey_stream(const Input& input, Search search) {
  const ByteSpan bytes = input.bytes();
  Survey found;
  const std::uint64_t start = skip_leading_text(input, found);
  auto total_shift = static_cast<std::int64_t>(start);
  for (std::uint64_t offset = start; offset < bytes.size();) {
    Entry entry = read_stream_entry(input, offset);
    if (!entry.readable) {
      offset = add_damaged(bytes, std::move(entry), search, found);
      continue;
    }
    offset = end_of(entry);
    if (!ends_cleanly(bytes, offset, offset)) {
      entry.doubt = kUncleanEnd;
      if (const auto next = find_shifted_descriptor(bytes, offset, entry.descriptor.end())) {
        const auto by = static_cast<std::int64_t>(*next - offset);
        total_shift += by;
        const Shift shift{
            {entry.descriptor.offset, *next - entry.descriptor.offset}, by, total_shift};
        add_shift(bytes, shift, stream_fault(input, offset, Mode::Strict), found);
        offset = *next;
      }
    }
    found.entries.push_back(std::move(entry));
  }
  return found;
}

}  // namespace hurray::inspect
