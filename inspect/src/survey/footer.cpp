#include "survey/footer.hpp"

#include "hurray/io/file_records.hpp"
#include "survey/descriptors.hpp"

namespace hurray::inspect {
namespace {

// Each try computes a checksum, and data can hold any number of would-be trailers.
constexpr int kMostTrailersTried = 16;

// Finds where the last entry of a section ends: what follows it is reported as unknown.
class SectionEnd final : public Listener {
 public:
  void on_field(const Field& field) override {
    if (!field.name.ends_with("_unknown")) end = field.offset + field.size;
  }

  std::uint64_t end = 0;
};

bool read_index_at(ByteSpan input, std::uint64_t offset, const FileHeader& header, Footer& footer) {
  const Region region{offset, footer.trailer.index_length};
  if (region.end() > footer.trailer_region.offset) return false;
  const ByteSpan bytes = bytes_at(input, region);
  std::vector<IndexEntry> entries;
  if (!parse_file_index({bytes, offset}, header.version_minor, {}, entries)) return false;
  // The header's flag may be what is damaged, so any checksum that is there has to hold.
  const std::uint32_t stored = footer.trailer.index_crc32c;
  const bool has_checksum = stored != 0 || (header.flags & kHasIndexCrc32c) != 0;
  if (has_checksum && crc32c(bytes) != stored) return false;
  footer.index_region = region;
  footer.entries = std::move(entries);
  footer.shift = static_cast<std::int64_t>(offset - footer.trailer.index_offset);
  return true;
}

}  // namespace

std::optional<Footer> footer_at(ByteSpan input, std::uint64_t start, const FileHeader& header,
                                std::uint64_t offset) {
  Footer footer{.trailer_region = {offset, kFileTrailerSize}};
  if (!footer.trailer_region.lies_in(input)) return std::nullopt;
  const Status parsed =
      parse_file_trailer({bytes_at(input, footer.trailer_region), offset}, footer.trailer);
  if (!parsed && parsed.error().kind() == ErrorKind::InvalidMagic) return std::nullopt;
  // A descriptor's magic is the same, and has padding or data before it.
  const std::uint64_t length = footer.trailer.index_length;
  if (length < sizeof(std::uint64_t) || length > std::min(offset, Limits{}.index_size)) {
    return std::nullopt;
  }
  footer.verified = read_index_at(input, start + footer.trailer.index_offset, header, footer) ||
                    read_index_at(input, offset - length, header, footer);
  // A tensor may hold a whole Hurray file, and another file may have been appended.
  const auto origin = static_cast<std::uint64_t>(footer.shift);
  const bool is_anothers = footer.verified && origin != start &&
                           as_text(bytes_at(input, {origin, kFileMagic.size()})) == kFileMagic;
  return is_anothers ? std::nullopt : std::optional(std::move(footer));
}

std::optional<Footer> find_footer(ByteSpan input, std::uint64_t start, const FileHeader& header) {
  const std::size_t first = input.size() - std::min(input.size(), kFooterSearch);
  const std::string_view tail = as_text(input).substr(first);
  std::vector<std::uint64_t> ends;
  for (std::size_t at = tail.find(kMagic); at != std::string::npos;
       at = tail.find(kMagic, at + 1)) {
    const std::uint64_t end = first + at + kMagic.size();
    if (end >= kFileTrailerSize) ends.push_back(end);
  }
  std::optional<Footer> at_the_end;
  for (int tried = 0; !ends.empty() && tried < kMostTrailersTried; ends.pop_back()) {
    std::optional<Footer> footer = footer_at(input, start, header, ends.back() - kFileTrailerSize);
    if (!footer) continue;
    if (footer->verified) return footer;
    if (ends.back() == input.size()) at_the_end = std::move(footer);
    ++tried;
  }
  return at_the_end;
}

Region region_of(const IndexEntry& entry, ByteSpan input) {
  constexpr std::uint64_t kBeforeName = 2;
  constexpr std::uint64_t kAfterName = 32;
  const auto name = static_cast<std::uint64_t>(entry.name.data() - as_text(input).data());
  return {name - kBeforeName, kBeforeName + entry.name.size() + kAfterName};
}

KvReading read_kv(ByteSpan input, Region region, const FileHeader& header) {
  const bool open_ended = region.size == kOpenEnded;
  const ByteSpan bytes = bytes_at(input, {region.offset, std::min(region.size, Limits{}.kv_size)});
  KvReading reading{region};
  SectionEnd last;
  reading.status = parse_file_kv({bytes, region.offset, open_ended ? &last : nullptr},
                                 open_ended ? kAnyLaterVersion : header.version_minor, reading.kv);
  if (open_ended && reading.status) reading.region.size = last.end - region.offset;
  return reading;
}

void keep_kv(KvReading reading, bool is_whole, Survey& survey) {
  if (!is_whole && !reading.kv.empty()) reading.kv.pop_back();
  survey.kv = std::move(reading.kv);
  survey.kv_region = reading.region;
  survey.kv_is_whole = is_whole;
}

}  // namespace hurray::inspect
