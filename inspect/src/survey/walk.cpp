#include "survey/walk.hpp"

#include "hurray/io/file_records.hpp"
#include "survey/descriptors.hpp"
#include "survey/footer.hpp"

namespace hurray::inspect {
namespace {

constexpr std::uint64_t kSectionAlignment = 8;

class Walk {
 public:
  Walk(ByteSpan input, std::uint64_t start, Search search, Survey& survey)
      : input_(input),
        origin_(start),
        search_(search),
        survey_(survey),
        alignment_(survey.header.data_buffer_alignment) {}

  void run() {
    std::optional<std::uint64_t> end = origin_ + survey_.header.first_descriptor_offset;
    while (end && *end < input_.size()) end = step(*end);
    const bool has_footer = survey_.kv_region || survey_.index_region;
    if (!has_footer && survey_.entries.size() != survey_.header.tensor_count_hint) {
      survey_.may_lack_tensors = true;
    }
  }

 private:
  std::uint64_t aligned(std::uint64_t offset, std::uint64_t alignment) const {
    return origin_ + round_up(offset - origin_, alignment);
  }

  // Reads what follows the tensor that ends at `end`. Gives where that ends, unless it is the last.
  std::optional<std::uint64_t> step(std::uint64_t end) {
    const std::uint64_t due = aligned(end, kSectionAlignment);
    // Some writers pad the last buffer to the page (ruling file-padding).
    for (const std::uint64_t offset : {due, aligned(end, alignment_)}) {
      if (descriptor_length_at(input_, offset)) return add_tensor(offset);
      if (add_footer(offset)) return std::nullopt;
      if (!is_all(bytes_at(input_, {due, aligned(end, alignment_) - due}), 0)) break;
    }
    if (!ends_cleanly(input_, end, due)) {
      if (!survey_.entries.empty()) survey_.entries.back().doubt = kUncleanEnd;
      const std::uint64_t least =
          survey_.entries.empty() ? 0 : survey_.entries.back().descriptor.end();
      if (const auto shifted = find_shifted_descriptor(input_, due, least)) {
        origin_ += *shifted - due;
        return add_tensor(*shifted);
      }
    }
    if (find_descriptor(input_, due, search_)) return add_tensor(due);
    if (due < input_.size()) survey_.unread.push_back({due, input_.size() - due});
    return std::nullopt;
  }

  std::optional<std::uint64_t> add_tensor(std::uint64_t offset) {
    Entry& entry = survey_.entries.emplace_back();
    entry.descriptor = {offset,
                        descriptor_length_at(input_, offset).value_or(kDescriptorPrefixSize)};
    const Result<Descriptor> descriptor = decode_at(input_, offset);
    const Status strict = status_of(decode_at(input_, offset, Mode::Strict));
    const bool has_buffer_table =
        descriptor && !std::holds_alternative<UnknownLayout>(descriptor->layout);
    const Status status = has_buffer_table ? place(*descriptor, entry)
                          : descriptor     ? strict
                                           : status_of(descriptor);
    add_faults(entry, strict, status);
    entry.readable = status.ok();
    if (entry.readable) return end_of(entry);
    if (has_buffer_table && !oversized_buffer(input_, entry)) return std::nullopt;

    const std::optional<std::uint64_t> next = find_descriptor(input_, offset + 1, search_);
    survey_.unread.push_back({entry.descriptor.end(), kOpenEnded});
    survey_.may_lack_tensors = true;
    if (next) origin_ += (*next - origin_) % kSectionAlignment;  // So that it is due just there.
    return next;
  }

  Status place(const Descriptor& descriptor, Entry& entry) const {
    const Placement placement =
        place_buffers(descriptor, entry.descriptor.end() - origin_, alignment_);
    for (std::size_t j = 0; j < placement.offsets.size(); ++j) {
      const Region& buffer = entry.buffers.emplace_back(
          Region{origin_ + placement.offsets[j], descriptor.buffers[j].byte_size});
      if (buffer.lies_in(input_)) continue;
      return Error(ErrorKind::InvalidFile, "file.buffer-bounds"_clause, cat("buffer ", j),
                   cat("it inside the file's ", input_.size(), " bytes"),
                   cat(buffer.size, " bytes at ", buffer.offset))
          .at(entry.descriptor.offset);
    }
    const std::uint64_t end = entry.descriptor.end();
    if (!entry.buffers.empty() &&
        !is_all(bytes_at(input_, {end, entry.buffers[0].offset - end}), 0)) {
      entry.doubt = "the padding before its data is not zero, so the data may lie elsewhere";
    }
    return {};
  }

  bool add_footer(std::uint64_t offset) {
    if (add_index(offset)) return true;
    KvReading reading = read_kv(input_, {offset, kOpenEnded}, survey_.header);
    const bool is_whole = reading.status.ok();
    const bool is_due = (survey_.header.flags & kHasKvMetadata) != 0 &&
                        survey_.entries.size() == survey_.header.tensor_count_hint;
    if (reading.kv.empty() && !(is_due && !is_whole)) return false;
    const std::uint64_t end = reading.region.end();
    keep_kv(std::move(reading), is_whole, survey_);
    if (is_whole) add_index(aligned(end, kSectionAlignment));
    return true;
  }

  // An index starts with the number of tensors.
  bool add_index(std::uint64_t offset) {
    const ByteSpan rest = bytes_at(input_, {offset, Limits{}.index_size});
    if (rest.size() < sizeof(std::uint64_t)) return false;
    std::vector<IndexEntry> entries;
    const Status whole = parse_file_index({rest, offset}, kAnyLaterVersion, {}, entries);
    const bool has_the_count =
        !survey_.entries.empty() && load_le<std::uint64_t>(rest.data()) == survey_.entries.size();
    if (!has_the_count && (!whole || entries.empty())) return false;
    survey_.index_region = {offset, kOpenEnded};
    if (!whole) return true;
    const std::uint64_t end = region_of(entries.back(), input_).end();
    survey_.index_region->size = end - offset;
    survey_.trailer_region = {end, kFileTrailerSize};
    return true;
  }

  ByteSpan input_;
  std::uint64_t origin_;  // Where byte 0 would be, by the last shift. It may have wrapped.
  Search search_;
  Survey& survey_;
  std::uint32_t alignment_;
};

}  // namespace

void walk_file(ByteSpan input, std::uint64_t start, Search search, Survey& survey) {
  Walk(input, start, search, survey).run();
}

}  // namespace hurray::inspect
