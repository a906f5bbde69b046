// The survey of a file. If the library's reader opens it, that reader gives every fault. If not,
// its error is a symptom, and the cause is looked for: by the index where one can be verified, and
// otherwise by following the tensors.
#include "survey/file.hpp"

#include <bit>

#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_records.hpp"
#include "read_in_place.hpp"
#include "survey/descriptors.hpp"
#include "survey/line_ends.hpp"
#include "survey/listed.hpp"
#include "survey/unchecked_index.hpp"
#include "survey/walk.hpp"

namespace hurray::inspect {
namespace {

constexpr std::uint64_t kMostLeadingBytes = std::uint64_t{1} << 20;

std::optional<std::uint64_t> find_file_start(ByteSpan input) {
  const std::size_t start = as_text(bytes_at(input, {0, kMostLeadingBytes})).find(kFileMagic);
  return start != std::string::npos ? std::optional<std::uint64_t>(start) : std::nullopt;
}

// Where a descriptor and the index disagree, a reader blames the index. A descriptor that is odd in
// itself is the likelier culprit.
Error blame(const Error& error, ByteSpan input, const Entry& entry) {
  const Result<Descriptor> descriptor = decode_at(input, entry.descriptor.offset);
  const bool is_odd = !descriptor || !descriptor->trailing.empty();
  if (error.clause() == "index.descriptor-length"_clause && is_odd) {
    const Error own(error.kind(), error.clause(), "descriptor_length", "", "");
    return error.at(*at_field(own, input, entry).offset());
  }
  if (error.clause() == "file.buffer-bounds"_clause ||
      error.clause() == "file.data-length"_clause) {
    if (const auto oversized = oversized_buffer(input, entry))
      return error.at(*oversized->offset());
  }
  return error;
}

Survey survey_open_file(ByteSpan input, const FileReader& reader, const FileReader& strict) {
  const FileTrailer& trailer = reader.trailer();
  Survey found{.header = reader.header(),
               .header_region = Region{0, kFileHeaderSize},
               .index_region = Region{trailer.index_offset, trailer.index_length},
               .trailer_region = Region{input.size() - kFileTrailerSize, kFileTrailerSize}};
  for (const std::size_t position : reader.write_order()) {
    const IndexEntry& listed = reader.entries()[position];
    Entry& entry = found.entries.emplace_back(read_listed(input, listed, 0, found.header));
    const Status status = status_of(reader.read_entry(position));
    entry.faults.clear();
    add_faults(entry, status_of(strict.read_entry(position)), status);
    for (Fault& fault : entry.faults) fault.error = blame(fault.error, input, entry);
    entry.readable = status.ok();
    if (entry.buffers.empty() && listed.data_length > 0) {
      found.unread.push_back({listed.data_offset, listed.data_length});
    }
  }
  doubt_neighbours(input, found.entries);

  const Result<KvList> kv = reader.kv();
  if (!kv) found.faults.push_back({kv.error()});
  if (trailer.kv_offset >= kFileHeaderSize) {
    const Region region{trailer.kv_offset, trailer.kv_length};
    keep_kv(kv ? KvReading{region, *kv} : read_kv(input, region, found.header), kv.ok(), found);
  }
  found.kv_is_whole = kv.ok();
  return found;
}

class DamagedFile {
 public:
  DamagedFile(ByteSpan input, Error symptom)
      : input_(input), symptom_(std::move(symptom)), start_(find_file_start(input).value_or(0)) {}

  Survey run(Search search) && {
    if (read_header()) find_parts(search);
    if (causes_.empty()) causes_.push_back({symptom_});
    found_.faults.insert(found_.faults.begin(), causes_.begin(), causes_.end());
    return std::move(found_);
  }

 private:
  void add(const Diagnosis& cause) { causes_.push_back(diagnosed(symptom_, cause)); }

  // Gives whether there is anything to go on with. Fields that are damaged take their usual values.
  bool read_header() {
    found_.header_region = {start_, kFileHeaderSize};
    if (start_ > 0) {
      add(leading_bytes(input_, start_));
      found_.unread.push_back({0, start_});
    }
    const ByteSpan bytes = bytes_at(input_, *found_.header_region);
    FileHeader& header = found_.header;
    const Status parsed = parse_file_header({bytes, start_}, header);
    const Status checked = parsed ? check_file_header(bytes, header) : parsed;
    if (!checked && start_ == 0) causes_.push_back({symptom_});
    const std::uint32_t alignment = header.data_buffer_alignment;
    if (!std::has_single_bit(alignment) || alignment < kMinFileAlignment ||
        alignment > kMaxAlignment) {
      header.data_buffer_alignment = kMinFileAlignment;
    }
    if (!checked || header.first_descriptor_offset > input_.size()) {
      header.first_descriptor_offset = kFileHeaderSize;
    }
    if (parsed || parsed.error().kind() == ErrorKind::InvalidMagic) return true;
    found_.unread.push_back({start_ + kFileHeaderSize, kOpenEnded});
    return false;
  }

  void find_parts(Search search) {
    if (const std::optional<Diagnosis> cause = diagnose_added_crs(input_, found_.header)) {
      causes_.clear();
      add(*cause);
      found_.line_ends = LineEnds::LfToCrLf;
      found_.unread.push_back({start_ + kFileHeaderSize, kOpenEnded});
      return;
    }
    std::optional<Footer> footer = find_footer(input_, start_, found_.header);
    if (footer && footer->verified) return go_by_index(std::move(*footer));

    Survey walked = found_;
    walk_file(input_, start_, search, walked);
    if (walked.trailer_region) {
      auto next = footer_at(input_, start_, found_.header, walked.trailer_region->offset);
      if (next && next->verified) return go_by_index(std::move(*next));
      if (!footer) footer = std::move(next);
    }
    found_ = std::move(walked);
    if (footer) return explain_index(*footer);
    if (found_.index_region) name_from_unchecked_index(input_, start_, found_);
    if ((found_.header.flags & kHasKvMetadata) != 0 && !found_.kv_region)
      found_.kv_is_whole = false;
    // Input with neither a header nor a tensor is no file, and has been called what it is.
    if (causes_.empty() || !found_.entries.empty()) add(unfinished(input_, found_));
  }

  void go_by_index(Footer footer) {
    const std::uint64_t end = footer.trailer_region.end();
    if (has_damaged_index_offset(footer)) {
      add({cat("index_offset is ", footer.trailer.index_offset, ", but the index starts at byte ",
               footer.index_region.offset),
           footer.trailer_region.offset});
      footer.shift = static_cast<std::int64_t>(start_);
    }
    const std::vector<Shift> shifts = survey_listed(input_, start_, std::move(footer), found_);
    std::optional<Diagnosis> cause = diagnose_removed_crs(input_, shifts);
    if (!cause && shifts.size() == 1) cause = suspect_removed_crs(input_, shifts[0]);
    if (cause) {
      add(*cause);
      found_.line_ends = LineEnds::CrLfToLf;
    } else {
      for (const Shift& shift : shifts) add(shifted(shift));
    }
    if (end < input_.size()) {
      found_.unread.push_back({end, input_.size() - end});
      add(trailing_bytes(input_, found_.unread.back()));
    }
  }

  // Whether the index lies just after the other parts, and the trailer says otherwise.
  bool has_damaged_index_offset(const Footer& footer) const {
    std::uint64_t end = std::max<std::uint64_t>(
        kFileHeaderSize, Region{footer.trailer.kv_offset, footer.trailer.kv_length}.end());
    for (const IndexEntry& entry : footer.entries) {
      end = std::max(end, Region{entry.data_offset, entry.data_length}.end());
    }
    const auto follows = [&](std::uint64_t offset) {
      return offset == round_up(end, 8) ||
             offset == round_up(end, found_.header.data_buffer_alignment);
    };
    return follows(footer.index_region.offset - start_) && !follows(footer.trailer.index_offset);
  }

  // There is a trailer, and no index with its checksum.
  void explain_index(const Footer& footer) {
    const FileTrailer& trailer = footer.trailer;
    const std::uint64_t end = footer.trailer_region.offset;
    const std::uint64_t stated = start_ + trailer.index_offset;
    const std::uint64_t offset = found_.index_region ? found_.index_region->offset : stated;
    found_.trailer_region = footer.trailer_region;
    if (!found_.kv_region && trailer.kv_offset != 0) {
      KvReading reading =
          read_kv(input_, {start_ + trailer.kv_offset, trailer.kv_length}, found_.header);
      const bool is_whole = reading.status.ok();
      keep_kv(std::move(reading), is_whole, found_);
    }
    if (offset >= end) return;
    const bool has_whole_entries = found_.index_region && found_.index_region->end() == end;
    found_.index_region = {offset, end - offset};
    const std::vector<Diagnosis> faults = name_from_unchecked_index(input_, start_, found_);

    const auto surplus = static_cast<std::int64_t>(end - offset - trailer.index_length);
    if (surplus != 0 && offset == stated && !has_whole_entries) {
      const std::uint64_t from = faults.empty() ? offset : faults[0].offset;
      return add(shifted({{from, end - from}, surplus, surplus, "the index"}));
    }
    if (symptom_.clause() != "file.crc"_clause) return;
    for (const Diagnosis& fault : faults) {
      add({"the index's checksum fails: " + fault.text, fault.offset});
    }
    if (faults.empty()) {
      add(
          {"the index's checksum fails, and every entry agrees with its descriptor: a name, the "
           "entry count or the checksum itself is damaged",
           symptom_.offset().value_or(end)});
    }
  }

  ByteSpan input_;
  Error symptom_;
  std::uint64_t start_;
  Survey found_;
  std::vector<Fault> causes_;
};

}  // namespace

bool is_file_with_another_start(ByteSpan input) {
  if (find_file_start(input)) return true;
  if (input.size() < kFileTrailerSize) return false;
  const std::optional<Footer> footer = footer_at(input, 0, {}, input.size() - kFileTrailerSize);
  return footer && footer->verified;
}

Survey survey_file(const Input& input, Search search) {
  const auto open = [&](Mode mode) { return FileReader::open(input.data, read_in_place(mode)); };
  const Result<FileReader> reader = open(Mode::Permissive);
  const Result<FileReader> strict = reader ? open(Mode::Strict) : reader;
  if (!strict) return DamagedFile(input.bytes(), strict.error()).run(search);
  return survey_open_file(input.bytes(), *reader, *strict);
}

}  // namespace hurray::inspect
