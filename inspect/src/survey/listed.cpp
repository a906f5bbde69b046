// Each descriptor is an anchor: where it is found, against where the index says, gives the shift at
// that point. A tensor between two anchors with the same shift has kept its bytes.
#include "survey/listed.hpp"

#include "hurray/io/file_records.hpp"
#include "survey/descriptors.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

std::uint64_t moved(std::uint64_t offset, std::int64_t shift) {
  return offset + static_cast<std::uint64_t>(shift);
}

// The index is trusted, so the descriptor is what is wrong.
Status check_against_index(ByteSpan input, const Entry& entry, const IndexEntry& listed) {
  HURRAY_REQUIRE(entry.descriptor.size == listed.descriptor_length,
                 "index.descriptor-length"_clause, DescriptorLengthMismatch, "descriptor_length",
                 cat("the index's, ", listed.descriptor_length), entry.descriptor.size);
  if (entry.buffers.empty()) return {};
  const Region data{entry.buffers[0].offset, listed.data_length};
  const std::string field = indexed("buffer", entry.buffers.size() - 1, "byte_size");
  HURRAY_REQUIRE(end_of(entry) <= data.end(), "file.data-length"_clause, InvalidFile, field,
                 cat("buffers that fit the index's data_length, ", data.size),
                 entry.buffers.back().size);
  HURRAY_REQUIRE(data.lies_in(input), "file.buffer-bounds"_clause, InvalidFile, field,
                 cat("buffers inside the file's ", input.size(), " bytes"),
                 entry.buffers.back().size);
  return {};
}

class ShiftFinder {
 public:
  ShiftFinder(ByteSpan input, std::uint64_t start, Footer footer, Survey& survey)
      : input_(input),
        footer_(std::move(footer)),
        listed_(footer_.entries),
        survey_(survey),
        first_shift_(static_cast<std::int64_t>(start)),
        shift_(first_shift_),
        anchor_(start + kFileHeaderSize) {
    std::ranges::stable_sort(listed_, {}, &IndexEntry::descriptor_offset);
  }

  std::vector<Shift> run() && {
    for (const IndexEntry& listed : listed_) {
      if (const std::optional<std::int64_t> shift = find(listed)) {
        add_anchor(moved(listed.descriptor_offset, *shift), *shift);
      }
      survey_.entries.push_back(read_listed(input_, listed, shift_, survey_.header));
      if (!survey_.entries.back().readable) {
        survey_.unread.push_back({survey_.entries.back().descriptor.end(), kOpenEnded});
      }
    }
    if (footer_.trailer.kv_offset != 0) find_kv();
    add_anchor(footer_.index_region.offset, footer_.shift);
    doubt_neighbours(input_, survey_.entries);
    doubt_twins();
    return std::move(shifts_);
  }

 private:
  bool fits(const IndexEntry& listed, std::int64_t shift) const {
    return descriptor_length_at(input_, moved(listed.descriptor_offset, shift)) &&
           read_listed(input_, listed, shift, survey_.header).readable;
  }

  std::optional<std::int64_t> find(const IndexEntry& listed) const {
    for (const std::int64_t shift : {shift_, footer_.shift}) {
      if (fits(listed, shift)) return shift;
    }
    if (const std::optional<std::int64_t> shift = search(listed)) return shift;
    // A damaged descriptor still shows where it starts.
    for (const std::int64_t shift : {shift_, footer_.shift}) {
      if (descriptor_length_at(input_, moved(listed.descriptor_offset, shift))) return shift;
    }
    return std::nullopt;
  }

  // For several small changes, such as converted line ends, which add up with the distance.
  std::optional<std::int64_t> search(const IndexEntry& listed) const {
    constexpr std::uint64_t kLeastReach = 256;
    constexpr std::uint64_t kMostReach = 256 << 10;
    const std::uint64_t due = moved(listed.descriptor_offset, shift_);
    if (shift_ == footer_.shift || due <= anchor_) return std::nullopt;
    const std::uint64_t reach = std::min(kLeastReach + (due - anchor_) / 1024, kMostReach);
    const ByteSpan near = bytes_at(input_, {0, Region{due, reach}.end()});
    std::optional<std::uint64_t> at = std::max(anchor_, due - std::min(due, reach));
    while ((at = find_descriptor(near, *at + 1, Search::Nearby))) {
      const auto shift = static_cast<std::int64_t>(*at - listed.descriptor_offset);
      if (fits(listed, shift)) return shift;
    }
    return std::nullopt;
  }

  void find_kv() {
    const auto read = [&](std::int64_t shift) {
      const Region region{moved(footer_.trailer.kv_offset, shift), footer_.trailer.kv_length};
      return read_kv(input_, region, survey_.header);
    };
    KvReading reading = read(footer_.shift);
    const bool is_whole = reading.status.ok();
    if (is_whole) {
      add_anchor(reading.region.offset, footer_.shift);
    } else if (shift_ == footer_.shift) {
      survey_.faults.push_back({reading.status.error()});
    } else if (KvReading unmoved = read(shift_); !unmoved.kv.empty()) {
      reading = std::move(unmoved);
      add_anchor(reading.region.offset, shift_);
      is_in_kv_ = true;
    }
    keep_kv(std::move(reading), is_whole, survey_);
  }

  // The part at `offset` lies `shift` bytes from where it should.
  void add_anchor(std::uint64_t offset, std::int64_t shift) {
    const std::span<Entry> between = std::span(survey_.entries).subspan(unanchored_);
    if (shift != shift_) {
      const std::uint64_t from = std::min(anchor_, offset);
      Shift found{{from, offset - from}, shift - shift_, shift};
      if (is_in_kv_) found.inside = "the KV section";
      if (between.size() == 1) found.inside = "tensor " + in_quotes(between[0].name);
      if (between.size() != 1 || !place_in_padding(between[0], found)) {
        for (Entry& entry : between) {
          entry.doubt = cat("bytes were ", found.by < 0 ? "removed from" : "inserted into",
                            " the part of the file that holds it");
        }
      }
      shifts_.push_back(std::move(found));
    }
    shift_ = shift;
    anchor_ = offset;
    unanchored_ = survey_.entries.size();
  }

  // Bytes that were inserted into padding stand out among its zeros. Had they been inserted before
  // it, they would have pushed other bytes into its very start. The later buffers have then moved.
  bool place_in_padding(Entry& entry, Shift& shift) const {
    if (shift.by < 0 || !entry.readable) return false;
    const auto count = static_cast<std::uint64_t>(shift.by);
    std::uint64_t start = entry.descriptor.end();
    for (std::size_t j = 0; j < entry.buffers.size(); start = entry.buffers[j++].end()) {
      if (entry.buffers[j].offset <= start) continue;
      const std::string_view gap =
          as_text(bytes_at(input_, {start, entry.buffers[j].offset - start + count}));
      const std::size_t first = gap.find_first_not_of('\0');
      const std::size_t last = gap.find_last_not_of('\0');
      if (first == 0 || first == std::string::npos) continue;
      if (last - first + 1 != count || last + 1 == gap.size()) continue;
      for (; j < entry.buffers.size(); ++j) entry.buffers[j].offset += count;
      entry.readable = end_of(entry) <= input_.size();
      shift.place = {start + first, count};
      shift.inside = "the padding of " + shift.inside;
      return true;
    }
    return false;
  }

  // Layers are alike, so a shift by the distance between two of them puts one tensor in the other's
  // place. That is ruled out only away from where the shift can have begun.
  void doubt_twins() {
    const std::int64_t total = footer_.shift - first_shift_;
    if (total == 0 || listed_.empty()) return;
    const auto offset_of = [&](std::size_t i) {
      return i < listed_.size() ? listed_[i].descriptor_offset : footer_.trailer.index_offset;
    };
    const auto has_twin = [&](std::size_t i) {
      return std::ranges::any_of(std::array{total, -total}, [&](std::int64_t distance) {
        return std::ranges::binary_search(listed_, moved(offset_of(i), distance), {},
                                          &IndexEntry::descriptor_offset);
      });
    };
    std::size_t unmoved = 0;
    while (unmoved < listed_.size() && fits(listed_[unmoved], first_shift_)) ++unmoved;
    std::size_t moved_from = listed_.size();
    while (moved_from > 0 && fits(listed_[moved_from - 1], footer_.shift)) --moved_from;

    const auto removed = static_cast<std::uint64_t>(std::max<std::int64_t>(-total, 0));
    const std::uint64_t earliest = moved_from > 0 ? offset_of(moved_from - 1) : 0;
    for (std::size_t i = 0; i < listed_.size(); ++i) {
      const bool is_near =
          offset_of(i + 1) + removed > earliest && offset_of(i) < offset_of(unmoved) + removed;
      if (is_near && (has_twin(i) || has_twin(i + 1))) {
        survey_.entries[i].doubt = "the shift may have put another tensor's bytes in its place";
      }
    }
  }

  ByteSpan input_;
  Footer footer_;
  std::vector<IndexEntry>& listed_;  // In write order.
  Survey& survey_;
  std::int64_t first_shift_;

  // At the last anchor.
  std::int64_t shift_;
  std::uint64_t anchor_;
  std::size_t unanchored_ = 0;  // The first entry that has no anchor after it yet.
  bool is_in_kv_ = false;

  std::vector<Shift> shifts_;
};

}  // namespace

Entry read_listed(ByteSpan input, const IndexEntry& listed, std::int64_t shift,
                  const FileHeader& header) {
  const std::uint64_t offset = moved(listed.descriptor_offset, shift);
  Entry entry{.name = std::string(listed.name),
              .naming = Naming::Index,
              .descriptor = {offset, listed.descriptor_length},
              .listing = region_of(listed, input)};
  const Result<Descriptor> descriptor = decode_at(input, offset);
  Status status = status_of(descriptor);
  if (descriptor) {
    entry.descriptor.size = encoded_size(*descriptor);
    const Placement placement =
        place_buffers(*descriptor, 0, header.data_buffer_alignment, listed.data_offset);
    for (std::size_t j = 0; j < placement.offsets.size(); ++j) {
      entry.buffers.push_back(
          {moved(placement.offsets[j], shift), descriptor->buffers[j].byte_size});
    }
    status = check_against_index(input, entry, listed);
    if (!status) status = at_field(status.error(), input, entry);
  }
  add_faults(entry, status_of(decode_at(input, offset, Mode::Strict)), status);
  entry.readable = status.ok();
  return entry;
}

void doubt_neighbours(ByteSpan input, std::vector<Entry>& entries) {
  for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
    const std::uint64_t next = entries[i + 1].descriptor.offset;
    const bool is_before = entries[i].readable && end_of(entries[i]) <= next;
    if (is_before && entries[i].doubt.empty() && !ends_cleanly(input, end_of(entries[i]), next)) {
      entries[i].doubt = kUncleanEnd;
    }
  }
}

std::vector<Shift> survey_listed(ByteSpan input, std::uint64_t start, Footer footer,
                                 Survey& survey) {
  survey.index_region = footer.index_region;
  survey.trailer_region = footer.trailer_region;
  return ShiftFinder(input, start, std::move(footer), survey).run();
}

}  // namespace hurray::inspect
